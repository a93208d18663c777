#include <map>

#include "analysis/advice/evidence.hpp"
#include "analysis/timeline/occupancy.hpp"
#include "base/pattern.hpp"
#include "core/device/kernel_names.hpp"

namespace gpuprof::advice {
namespace {

using analysis::Occupancy;
using analysis::occupancy_of;
using analysis::volume;

constexpr std::int64_t tiny_ns = 20'000;
constexpr double low_occupancy = 0.25;
constexpr double enough_occupancy = 0.5;
constexpr double narrowest_warp = 32;

std::optional<double> threads_of(const core::LaunchConfigDef& config) {
  if (config.grid && config.block) return volume(*config.grid) * volume(*config.block);
  return config.global_size ? std::optional(volume(*config.global_size)) : std::nullopt;
}

/// The share of the device that the launch can use, if that is known to be half or less.
std::optional<double> grid_share(const core::LaunchConfigDef& config, const Device& device) {
  const std::optional<double> threads = threads_of(config);
  const std::optional<double> blocks = config.grid ? volume(*config.grid) : threads;
  if (!blocks || *blocks < 1) return std::nullopt;
  const auto units = static_cast<double>(device.compute_units.value_or(0));
  if (*blocks * 2 <= units) return *blocks / units;
  if (threads && *threads < narrowest_warp) return *threads / narrowest_warp;
  return std::nullopt;
}

std::string grid_text(const core::LaunchConfigDef& config, const Device& device) {
  const std::string launch =
      config.grid && config.block ? counted(volume(*config.grid), "block") + " of " +
                                        counted(volume(*config.block), "thread")
      : config.grid ? counted(volume(*config.grid), "block")
                    : counted(volume(config.global_size.value_or(Dim3{})), "work-item");
  return device.compute_units
             ? launch + ", on a device with " + counted(*device.compute_units, "compute unit")
             : launch;
}

void report_grid(const Evidence& evidence, const Candidate& small, std::vector<Finding>& findings) {
  small.report(
      evidence, "small_grid", "A grid too small for the device",
      short_name(small.name(evidence)) + " runs " + counted(small.count, "time") +
          " with no kernel beside it and as little as " +
          grid_text(evidence.config_of(small.worst), evidence.device_of(small.worst)) + ".",
      evidence.dialect.word(
          {.any = "Give each launch more of the work: one thread for each element, and several "
                  "blocks for each unit. Or run independent launches on separate streams.",
           .opencl =
               "Give each launch more of the work: one work-item for each element, and several "
               "work-groups for each unit. Or run independent launches on separate queues.",
           .pytorch = "Use a larger batch, or batch these operations into one. torch.compile can "
                      "fuse them with their neighbours.",
           .jax = "Use a larger batch, or batch these operations with jax.vmap."}),
      findings);
}

void report_occupancy(const Evidence& evidence, const Candidate& low,
                      std::vector<Finding>& findings) {
  const core::LaunchConfigDef& config = evidence.config_of(low.worst);
  const Occupancy found =
      occupancy_of(config, evidence.device_of(low.worst).unit_limits).value_or(Occupancy{});
  std::string limit = "its blocks of " + counted(volume(config.block.value_or(Dim3{})), "thread");
  const char* fix = "Use blocks of 128 to 256 threads.";
  if (found.limit == Occupancy::Limit::registers) {
    limit = counted(config.registers, "register") + " for each thread";
    fix =
        "Use fewer registers: split the kernel, or bound it with __launch_bounds__ and check that "
        "it does not spill.";
  } else if (found.limit == Occupancy::Limit::shared_memory) {
    limit = bytes_text(config.static_shared_bytes.value_or(0) +
                       config.dynamic_shared_bytes.value_or(0)) +
            " of shared memory for each block";
    fix =
        "Use less shared memory for each thread: smaller tiles, or more threads for the same tile.";
  }
  low.report(evidence, "low_occupancy", "Low theoretical occupancy",
             short_name(low.name(evidence)) + " can fill " + with_decimals(100 * found.share, 1) +
                 "% of a compute unit's warps, with " + counted(found.blocks, "block") +
                 " at a time, because of " + limit + ".",
             std::string(fix) + " It helps only if the kernel waits on latency.", findings);
}

}  // namespace

void check_kernels(const Evidence& evidence, std::vector<Finding>& findings) {
  const analysis::Timeline& timeline = evidence.timeline;
  std::vector<bool> exempt;
  std::vector<bool> tuned;
  for (const analysis::LaunchConfig& config : timeline.configs) {
    // Communication kernels wait for the network, and use few compute units on purpose.
    exempt.push_back(core::communicates(timeline.names[config.name]));
    // A framework's users do not choose its kernels' blocks or registers either.
    tuned.push_back(core::is_tuned_library(timeline.names[config.name]) ||
                    has_any(timeline.names[config.name], {"at::native::"}));
  }
  Candidate tiny;
  std::map<Index, Candidate> small_grids;
  std::map<Index, Candidate> low;
  evidence.for_each_operation([&](Index index, const DeviceOperation& operation) {
    const core::LaunchConfigDef& config = evidence.config_of(index);
    if (config.kind != ActivityKind::kernel) return;
    if (operation.length() <= tiny_ns)
      tiny.add_operation(evidence, index, evidence.overhead_ns[index]);
    if (exempt[operation.config] || evidence.beside_kernel[index]) return;
    const Device& device = evidence.device_of(index);
    const std::int64_t running = evidence.running_ns[index];
    if (const std::optional<double> share = grid_share(config, device)) {
      // One larger launch would also save the overhead of all but the first of these. That counts
      // only if the kernel is on the critical path, or if the program launches for single elements.
      Candidate& small = small_grids[evidence.name_of(index)];
      const bool has_few_threads =
          !tuned[operation.config] && threads_of(config).value_or(narrowest_warp) < narrowest_warp;
      const bool saves_launch = small.count != 0 && (running != 0 || has_few_threads);
      small.add_operation(
          evidence, index,
          part_of(running, 1 - *share) + (saves_launch ? evidence.overhead_ns[index] : 0));
    } else if (const auto found = occupancy_of(config, device.unit_limits);
               found && found->share <= low_occupancy && !tuned[operation.config]) {
      low[evidence.name_of(index)].add_operation(
          evidence, index, part_of(running, 1 - found->share / enough_occupancy));
    }
  });

  if (tiny.count >= many && tiny.stake_ns > tiny.total_ns / 2) {
    const auto each = [&](std::int64_t time) {
      return time_text(time / static_cast<std::int64_t>(tiny.count));
    };
    const Index call = timeline.operations[tiny.worst].call;
    const bool in_graph = call != no_index && evidence.graph.roles[call].launches_graph;
    tiny.report(
        evidence, "launch_bound", "Tiny kernels that cost as much to launch as to run",
        counted(tiny.count, "kernel") + " run for " + each(tiny.total_ns) +
            " on average, and launching each adds " + each(tiny.stake_ns) +
            " to the critical path. Most is for " + short_name(tiny.name(evidence)) + ".",
        evidence.dialect.word(
            in_graph
                ? Wording{"Fuse them, or give each more work."}
                : Wording{.any = "Fuse them, or give each more work.",
                          .cuda = "Fuse them, give each more work, or replay them as a CUDA graph.",
                          .hip = "Fuse them, give each more work, or replay them as a HIP graph.",
                          .pytorch = "Replay them as a CUDA graph, with "
                                     "torch.compile(mode=\"reduce-overhead\") or torch.cuda.graph, "
                                     "or use a larger batch.",
                          .jax = "Put more of the step inside one jax.jit, and loops inside "
                                 "jax.lax.scan."}) +
            " Tracing adds to a launch's cost, so expect to gain less than this.",
        findings);
  }
  for (const auto& [name, small] : small_grids) report_grid(evidence, small, findings);
  for (const auto& [name, one] : low) report_occupancy(evidence, one, findings);
}

}  // namespace gpuprof::advice
