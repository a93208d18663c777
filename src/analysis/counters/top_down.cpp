// docs/counters.md has the formulas.
#include <numeric>

#include "analysis/counters/analyses.hpp"
#include "core/device/metric_names.hpp"

namespace gpuprof::counters {
namespace {

namespace metric = core::metric;

struct Leaf {
  std::array<std::string_view, 3> path;  // its unused end is empty
  const char* explanation;

  std::size_t depth() const { return path.size() - std::ranges::count(path, ""); }
  std::string_view name() const { return path[depth() - 1]; }
};

// Depth first.
constexpr std::array leaves{
    Leaf{{"retiring"},
         "The schedulers issue useful instructions in these slots, so only fewer instructions make "
         "it faster."},
    Leaf{{"lost", "divergence"},
         "Threads of a warp take different branches or have no work, so instructions run with idle "
         "lanes."},
    Leaf{{"lost", "predication"},
         "Instructions are issued for lanes whose predicate is false, as short branches compile "
         "to."},
    Leaf{{"lost", "replay"}, "Instructions have to be issued more than once."},
    Leaf{{"front_end", "fetch", "no_instruction"},
         "Warps wait for their next instruction, because the kernel is very short or its code "
         "outgrows the instruction cache."},
    Leaf{{"front_end", "fetch", "branch_resolving"},
         "Warps wait for the targets of branches, so unrolling or fewer branches would help."},
    Leaf{{"front_end", "synchronisation", "barrier"},
         "Warps wait at a barrier for others of their block, whose work is uneven."},
    Leaf{{"front_end", "synchronisation", "membar"},
         "Warps wait at memory fences for their earlier accesses to finish."},
    Leaf{{"front_end", "synchronisation", "sleeping"},
         "Warps sleep, as they do in __nanosleep or while they poll."},
    Leaf{{"front_end", "dispatch", "dispatch_stall"},
         "Instructions are ready, and the dispatcher holds them back over conflicts."},
    Leaf{{"front_end", "dispatch", "misc"},
         "Warps stall for causes that the hardware does not name."},
    Leaf{{"back_end", "memory", "long_scoreboard"},
         "Warps wait for data from global or local memory, so it needs less traffic or more loads "
         "in flight."},
    Leaf{{"back_end", "memory", "short_scoreboard"},
         "Warps wait for shared memory or a special function, often because of bank conflicts."},
    Leaf{{"back_end", "memory", "lg_throttle"},
         "The queue of global and local accesses is full, so fewer and wider ones would help."},
    Leaf{{"back_end", "memory", "mio_throttle"},
         "The queue for shared memory and special functions is full, so fewer and wider accesses "
         "would help."},
    Leaf{{"back_end", "memory", "tex_throttle"}, "The queue of the texture unit is full."},
    Leaf{{"back_end", "memory", "imc_miss"},
         "Warps wait for constants, such as the kernel's arguments, which matters in very short "
         "kernels."},
    Leaf{{"back_end", "memory", "drain"}, "Warps have ended, and wait for their last stores."},
    Leaf{{"back_end", "core", "tensor_pipe"},
         "Warps wait for the tensor cores. Near the tensor roof, only less matrix work or a "
         "narrower "
         "type helps. Far below it, the kernel uses older matrix instructions, as libraries do for "
         "misaligned shapes."},
    Leaf{{"back_end", "core", "math_pipe_throttle"},
         "An arithmetic pipeline is full, so it needs fewer instructions of that type."},
    Leaf{{"back_end", "core", "wait"},
         "Instructions wait for the results of earlier arithmetic, so it needs independent work or "
         "more warps."},
    Leaf{{"back_end", "core", "gmma"},
         "Warps wait for matrix instructions while the tensor cores are idle."}};

constexpr std::size_t place_of(std::string_view name) {
  std::size_t place = 0;
  while (std::ranges::count(leaves.at(place).path, name) == 0) ++place;
  return place;
}

struct Slots {
  std::array<double, leaves.size()> of{};
  double elapsed = 0;
  bool knows_elapsed = true;

  void add(const Slots& more) {
    std::ranges::transform(of, more.of, of.begin(), std::plus());
    elapsed += more.elapsed;
    knows_elapsed = knows_elapsed && more.knows_elapsed;
  }
};

std::optional<Slots> slots_of(const Launched& launched, const DeviceOperation& operation) {
  bool complete = true;
  const auto optional = [&](const std::string& name) {
    const auto value = launched.counter(operation, launched.timeline.names.find(name));
    return value >= 0 ? value : std::nullopt;
  };
  const auto needed = [&](const std::string& name) {
    const std::optional<double> value = optional(name);
    complete = complete && value;
    return value.value_or(0);
  };
  // The counters come from different passes, so each is clamped to the one before it.
  constexpr double lanes = 32;
  const double all = needed(metric::active_cycles);
  const double issued = std::min(needed(metric::issued), all);
  const double executed = std::min(needed(metric::executed), issued);
  const double active = std::min(needed(metric::active_lanes) / lanes, executed);
  const double enabled = std::min(needed(metric::enabled_lanes) / lanes, active);
  Slots slots;
  slots.of[place_of("retiring")] = enabled;
  slots.of[place_of("predication")] = active - enabled;
  slots.of[place_of("divergence")] = executed - active;
  slots.of[place_of("replay")] = issued - executed;

  // Most warps of a matrix kernel stall by design, so stall reasons only count while the tensor
  // cores are idle.
  const double tensor_share = std::min(optional(metric::tensor_active).value_or(0) / 100, 1.0);
  slots.of[place_of("tensor_pipe")] = (all - issued) * tensor_share;
  const double stalled = (all - issued) * (1 - tensor_share);
  std::array<double, metric::stall_reasons.size()> warps{};
  std::ranges::transform(metric::stall_reasons, warps.begin(), [&](std::string_view reason) {
    const bool on_every_chip = reason != "gmma" && reason != "imc_miss";
    return on_every_chip ? needed(metric::stalled(reason))
                         : optional(metric::stalled(reason)).value_or(0);
  });
  const double all_warps = std::accumulate(warps.begin(), warps.end(), 0.0);
  if (all_warps > 0) {
    for (std::size_t index = 0; index < warps.size(); ++index)
      slots.of[place_of(metric::stall_reasons[index])] = stalled * (warps[index] / all_warps);
  } else {
    slots.of[place_of("misc")] = stalled;
  }

  const std::optional<double> elapsed = optional(metric::elapsed_cycles);
  slots.elapsed = std::max(elapsed.value_or(0), all);
  slots.knows_elapsed = elapsed.has_value();
  return complete && all >= 1 ? std::optional(slots) : std::nullopt;
}

void fill_in(SlotBreakdown& row, const Slots& slots) {
  row.slots = std::accumulate(slots.of.begin(), slots.of.end(), 0.0);
  if (slots.knows_elapsed) row.active = row.slots / slots.elapsed;
  for (std::size_t index = 0; index < leaves.size(); ++index) {
    const Leaf& leaf = leaves[index];
    for (std::size_t depth = 1; depth <= leaf.depth(); ++depth) {
      std::vector<std::string> path(leaf.path.begin(), leaf.path.begin() + depth);
      auto node = std::ranges::find(row.nodes, path, &SlotShare::path);
      if (node == row.nodes.end())
        node = row.nodes.insert(node, {std::move(path), 0, depth == leaf.depth()});
      node->share += slots.of[index] / row.slots;
    }
  }
  const Leaf& dominant = leaves[std::ranges::max_element(slots.of) - slots.of.begin()];
  row.dominant = dominant.name();
  row.explanation = dominant.explanation;
}

}  // namespace

KernelsAndScopes<SlotBreakdown> top_down_of(const Launched& launched) {
  Grouping<Slots> grouping(launched);
  launched.for_each([&](const DeviceOperation& operation) {
    if (operation.counters == no_index) return;
    if (const std::optional<Slots> slots = slots_of(launched, operation))
      grouping.add_to_both(operation, 0, [&](Slots& sum) { sum.add(*slots); });
  });
  return grouping.rows<SlotBreakdown>(
      [](SlotBreakdown& row, const Slots& slots, std::uint64_t, Index) { fill_in(row, slots); });
}

const char* explanation_of_stall(std::string_view reason) {
  const auto* leaf = std::ranges::find(leaves, reason, &Leaf::name);
  return leaf != leaves.end() ? leaf->explanation : nullptr;
}

}  // namespace gpuprof::counters
