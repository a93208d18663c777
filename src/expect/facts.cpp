#include "expect/facts.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <span>

#include "analysis/timeline/work.hpp"
#include "base/pattern.hpp"
#include "core/device/kernel_names.hpp"
#include "report/views/notes.hpp"

namespace gpuprof::expect {
namespace {

using namespace analysis;

/// One call of the scope, or one window, as indexes into the timeline.
struct Pass {
  bool cut = false;
  std::vector<Index> operations;
  std::vector<Index> synchronisations;
  std::vector<Index> allocations;
};

std::vector<Pass> passes_through(const Timeline& timeline, const std::optional<ScopePath>& path) {
  std::vector<bool> wanted(timeline.paths.size());
  const ScopePath names = path.value_or(ScopePath{});
  for (Index index = 0; index < wanted.size(); ++index)
    wanted[index] =
        timeline.paths[index].depth == names.size() && timeline.path_names(index) == names;

  std::vector<Pass> passes;
  std::vector<Index> pass_of(timeline.spans.size(), no_index);
  const bool nested_too = !path || !path->empty();
  for (Index index = 0; index < pass_of.size(); ++index) {
    const Span& span = timeline.spans[index];
    if (wanted[span.path]) {
      pass_of[index] = add_to(passes, {span.path != root_path && (span.cut || span.carried)});
    } else if (nested_too && span.parent != no_index) {
      pass_of[index] = pass_of[span.parent];
    }
  }
  const auto put = [&](std::vector<Index> Pass::*list, Index span, Index event) {
    if (pass_of[span] != no_index) (passes[pass_of[span]].*list).push_back(event);
  };
  for (Index index = 0; index < timeline.operations.size(); ++index)
    put(&Pass::operations, timeline.operations[index].span, index);
  for (const Index call : synchronising_calls(timeline))
    put(&Pass::synchronisations, timeline.calls[call].span, call);
  for (Index index = 0; index < timeline.memory_events.size(); ++index) {
    const MemoryEvent& event = timeline.memory_events[index];
    if (allocates_on_device(event.record)) put(&Pass::allocations, event.span, index);
  }
  return passes;
}

/// Work that only lacks times is still listed in its scope. Any other loss may hide some work.
Gaps gaps_in(const Timeline& timeline, bool is_scope) {
  Gaps gaps;
  const auto note = [](std::string& gap, const std::string& why) {
    if (gap.empty()) gap = why;
  };
  const auto count = [](const auto& events, Timing timing) {
    return static_cast<std::uint64_t>(std::ranges::count(events, timing, &Timed::timing));
  };
  const bool pending_is_listed =
      timeline.completeness.pending <=
      count(timeline.operations, Timing::pending) + timeline.totals_only.window.pending;
  const bool calls_are_placed =
      !is_scope || count(timeline.calls, Timing::kept) == timeline.calls.size();

  for (const Diagnostic& diagnostic : timeline.diagnostics) {
    const std::string& code = diagnostic.code;
    if (diagnostic.severity == Severity::info &&
        !is_one_of(code, {"flight_recorder", "migrations_off"}))
      continue;
    if (is_one_of(code, {"queue_untimed", "command_untimed", "command_failed"}) ||
        (code == "invalid_times" && calls_are_placed) || (code == "pending" && pending_is_listed) ||
        (code == "scopes_misnested" && !is_scope))
      continue;
    const std::string why = report::describe(diagnostic);
    note(code.starts_with("migrations_") ? gaps.transfers : gaps.operations, why);
    if (is_scope && is_one_of(code, {"scopes_misnested", "links_dropped", "too_many_scopes"}))
      note(gaps.attribution, why);
  }
  if (timeline.spans.empty() || timeline.has_window_without_backend)
    note(gaps.operations, "No backend was recording.");
  // Only the kernels that the program passed to gpuprof::track are known.
  if (timeline.facts.has(core::Fact::tracked_only))
    gaps.transfers = gaps.calls = gaps.allocations = "Only tracked events were recorded.";
  if (!timeline.sees_all_calls()) note(gaps.calls, "The calls of some API are not recorded.");
  if (timeline.totals.window.knows_allocations == false)
    gaps.allocations = "A backend does not record allocations.";
  if (timeline.lacks_events())
    gaps.allocations = gaps.details = gaps.calls = "The profile kept only totals.";
  return gaps;
}

template <class Row>
class Grouped {
 public:
  explicit Grouped(std::vector<Row>& rows) : rows_(rows) {}

  /// A new row has no calls, and is for the caller to describe.
  Row& at(const std::array<Index, 3>& key) {
    const auto [entry, added] = places_.try_emplace(key, rows_.size());
    return added ? rows_.emplace_back() : rows_[entry->second];
  }

 private:
  std::vector<Row>& rows_;
  std::map<std::array<Index, 3>, std::size_t> places_;
};

Facts facts_of(const Timeline& timeline, const Gaps& gaps, std::span<const Pass> passes) {
  Facts facts{.timeline = timeline, .gaps = gaps, .passes = passes.size()};
  Grouped operations(facts.operations);
  Grouped waits(facts.synchronisations);
  Grouped allocations(facts.allocations);
  for (const Pass& pass : passes) {
    if (pass.cut && facts.gaps.operations.empty())
      facts.gaps.operations = "A call of the scope was cut at the window's edge.";
    Work work;
    for (const Index index : pass.operations) {
      const DeviceOperation& operation = timeline.operations[index];
      const Index path = timeline.spans[operation.span].path;
      Launches& row = operations.at({operation.config, operation.queue, path});
      if (row.calls == 0) {
        const core::LaunchConfigDef& config = timeline.configs[operation.config].def;
        const Queue& queue = timeline.queues[operation.queue];
        row = {timeline.name_of(operation),
               config.kind,
               timeline.path_names(path),
               config.grid,
               config.block,
               std::tuple(queue.device, queue.context, queue.stream)};
      }
      ++row.calls;
      row.bytes = add_known(row.bytes, operation.bytes);
      row.total_ns = row.total_ns && operation.kept()
                         ? std::optional(saturating_add(*row.total_ns, operation.length()))
                         : std::nullopt;
      work.add(timeline, operation);
    }
    facts.all_timed = facts.all_timed && work.all_timed;
    if (work.operations != 0) facts.busy_ns.push_back(static_cast<double>(work.busy_ns));
    for (const Index index : pass.synchronisations) {
      const HostCall& call = timeline.calls[index];
      const Index path = timeline.spans[call.span].path;
      HostEvents& row = waits.at({call.name, path});
      if (row.calls == 0) row = {timeline.names[call.name], timeline.path_names(path)};
      ++row.calls;
    }
    for (const Index index : pass.allocations) {
      const MemoryEvent& event = timeline.memory_events[index];
      const Index path = timeline.spans[event.span].path;
      const std::uint64_t bytes = event.record.bytes;
      HostEvents& row =
          allocations.at({static_cast<Index>(bytes), static_cast<Index>(bytes >> 32), path});
      if (row.calls == 0) row = {std::to_string(bytes) + " bytes", timeline.path_names(path)};
      ++row.calls;
    }
  }
  return facts;
}

/// Windows that kept only totals still know their operations' names and counts.
void add_aggregated(const Totals& totals, const std::optional<ScopePath>& path, Facts& facts) {
  std::vector<ScopePath> paths(totals.scopes.size());
  for (Index index = Totals::outside; index < paths.size(); ++index) {
    const Totals::Scope& scope = totals.scopes[index];
    ScopePath& own = paths[index];
    if (index != Totals::outside) (own = paths[scope.parent]).push_back(totals.names[scope.name]);
    if (path && (path->empty() ? !own.empty()
                               : own.size() < path->size() ||
                                     !std::equal(path->begin(), path->end(), own.begin())))
      continue;
    if (path == own && scope.figures.cut != 0)
      facts.gaps.operations = "A call of the scope was cut at the window's edge.";
    for (const auto& [key, row] : scope.own) {
      const std::optional<Durations> time = row.time.describe();
      facts.operations.push_back({.name = core::demangle(totals.names[key.name]),
                                  .kind = key.kind,
                                  .scope = own,
                                  .calls = row.calls,
                                  .total_ns = time ? std::optional(time->total_ns) : std::nullopt,
                                  .bytes = row.bytes});
    }
  }
}

}  // namespace

Facts facts_about(const Timeline& timeline, const std::optional<ScopePath>& path) {
  const auto passes = std::make_shared<const std::vector<Pass>>(passes_through(timeline, path));
  const Gaps gaps = gaps_in(timeline, path.has_value());
  Facts facts = facts_of(timeline, gaps, *passes);
  add_aggregated(timeline.totals_only, path, facts);
  facts.of_pass = [&timeline, gaps, passes](std::size_t pass) {
    return facts_of(timeline, gaps, {&(*passes)[pass], 1});
  };
  return facts;
}

}  // namespace gpuprof::expect
