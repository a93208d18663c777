#include "analysis/critical_path/path_totals.hpp"

#include <algorithm>
#include <array>

#include "analysis/critical_path/what_if.hpp"

namespace gpuprof::critical_path {
namespace {

constexpr std::size_t kernels_with_gain = 5;

std::vector<ScopeTime> by_scope(const Timeline& timeline, const std::vector<std::int64_t>& own) {
  std::vector<std::int64_t> total = own;
  for (auto path = static_cast<Index>(total.size() - 1); path != analysis::root_path; --path) {
    const Index parent = timeline.paths[path].parent;
    if (parent != analysis::root_path) total[parent] += total[path];
  }
  std::vector<ScopeTime> rows;
  for (Index path = 0; path < total.size(); ++path) {
    if (total[path] != 0) rows.push_back({timeline.path_names(path), own[path], total[path]});
  }
  std::ranges::stable_sort(rows, std::greater(), &ScopeTime::total_ns);
  return rows;
}

/// What a step's time counts towards.
Bound bound_of(const Graph& graph, const Step& step) {
  switch (step.cause) {
    case Cause::host: return Bound::host;
    case Cause::kernel: return Bound::kernel;
    case Cause::copy: return Bound::copy;
    case Cause::untraced: return Bound::unknown;
    default: break;
  }
  const Timeline& timeline = graph.timeline;
  if (step.operation != no_index) {
    const ActivityKind kind = timeline.kind_of(timeline.operations[step.operation]);
    // A fill moves nothing over a bus, and is launched like a kernel.
    const bool is_launched =
        kind == ActivityKind::kernel || kind == ActivityKind::other || kind == ActivityKind::fill;
    return is_launched ? Bound::launch : Bound::copy;
  }
  if (!graph.roles[step.call].only_waits) return Bound::host;
  // A long wait with no known cause must be for work that the profile lacks.
  constexpr std::int64_t idle_wait_ns = 100'000;
  return step.length() <= idle_wait_ns ? Bound::launch : Bound::unknown;
}

Bound verdict_of(const std::vector<BoundTime>& ranked, std::int64_t window_ns) {
  if (ranked.empty()) return Bound::unknown;
  const std::int64_t most_ns = ranked.front().total_ns;
  const bool second_is_close = ranked.size() > 1 && ranked[1].total_ns > most_ns - most_ns / 5;
  return most_ns < window_ns / 2 || second_is_close ? Bound::mixed : ranked.front().bound;
}

}  // namespace

PathTotals totals_of(const Graph& graph, std::span<const Step> steps, bool demangled) {
  const Timeline& timeline = graph.timeline;
  PathTotals totals;
  std::array<CauseTime, static_cast<std::size_t>(Cause::untraced) + 1> causes;
  std::unordered_map<std::uint64_t, std::size_t> rows;
  std::vector<std::int64_t> own(timeline.paths.size());
  std::array<std::int64_t, raw(Bound::mixed)> by_bound{};
  for (const Step& step : steps) {
    const Index name = name_of(timeline, step, demangled);
    const auto [entry, added] =
        rows.try_emplace(std::uint64_t{name} << 8 | raw(step.cause), totals.by_name.size());
    if (added) totals.by_name.push_back({step.cause, text_of(timeline, step.cause, name)});
    for (CauseTime* row : {&causes[raw(step.cause)], &totals.by_name[entry->second]}) {
      row->kind = step.cause;
      row->total_ns += step.length();
      ++row->count;
    }
    own[step.span != no_index ? timeline.spans[step.span].path : analysis::root_path] +=
        step.length();
    by_bound[raw(bound_of(graph, step))] += step.length();
    if (step.cause == Cause::untraced && step.operation != no_index &&
        timeline.operations[step.operation].call != no_index)
      totals.held_up_ns += step.length();
    totals.window_ns += step.length();
    totals.inferred_steps += step.inferred ? 1 : 0;
  }
  for (CauseTime& row : causes) {
    row.name = to_string(row.kind);
    if (row.count != 0) totals.by_cause.push_back(row);
  }
  std::ranges::stable_sort(totals.by_cause, std::greater(), &CauseTime::total_ns);
  std::ranges::stable_sort(totals.by_name, std::greater(), &CauseTime::total_ns);
  totals.by_scope = by_scope(timeline, own);
  for (std::size_t bound = 0; bound < by_bound.size(); ++bound) {
    if (by_bound[bound] != 0)
      totals.by_bound.push_back({static_cast<Bound>(bound), by_bound[bound]});
  }
  std::ranges::stable_sort(totals.by_bound, std::greater(), &BoundTime::total_ns);
  totals.bound = verdict_of(totals.by_bound, totals.window_ns);
  const bool all_untimed =
      !timeline.operations.empty() &&
      std::ranges::none_of(timeline.operations, [](const auto& one) { return one.kept(); });
  // Counter replay would look like a slow launch.
  if (all_untimed || timeline.facts.has(Fact::no_start_times) ||
      timeline.facts.has(Fact::kernels_replayed))
    totals.bound = Bound::unknown;
  return totals;
}

std::vector<KernelSlack> kernel_slack(const Graph& graph, const Selection& selection,
                                      std::span<const Step> steps, bool demangled) {
  const Timeline& timeline = graph.timeline;
  struct Kernel {
    Index name;
    KernelSlack row;
    std::vector<std::int64_t> slacks;
  };
  std::vector<std::int64_t> on_path(timeline.operations.size());
  for (const Step& step : steps) {
    if (step.cause == Cause::kernel) on_path[step.operation] += step.length();
  }

  std::vector<Kernel> kernels;
  std::unordered_map<Index, std::size_t> positions;
  std::vector<std::int64_t> slack = slack_of_nodes(graph);
  for (Index index = 0; index < timeline.operations.size(); ++index) {
    const analysis::DeviceOperation& operation = timeline.operations[index];
    if (!operation.kept() || timeline.kind_of(operation) != ActivityKind::kernel ||
        (!selection.holds_event(operation) && on_path[index] == 0))
      continue;
    const Index name = timeline.configs[operation.config].shown_name(demangled);
    const auto [entry, added] = positions.try_emplace(name, kernels.size());
    if (added) kernels.push_back({name, {timeline.names[name]}, {}});
    Kernel& kernel = kernels[entry->second];
    ++kernel.row.calls;
    kernel.row.total_ns = analysis::saturating_add(kernel.row.total_ns, operation.length());
    kernel.row.on_path_ns += on_path[index];
    kernel.slacks.push_back(std::min(slack[graph.operation_node[index] + 1], timeline.duration_ns));
  }
  slack = std::vector<std::int64_t>();
  std::ranges::stable_sort(kernels, std::greater(), [](const Kernel& kernel) {
    return std::pair(kernel.row.on_path_ns, kernel.row.total_ns);
  });

  std::vector<KernelSlack> rows;
  WhatIfModel model(graph, selection);
  for (Kernel& kernel : kernels) {
    kernel.row.min_slack_ns = std::ranges::min(kernel.slacks);
    kernel.row.median_slack_ns = median_of(kernel.slacks);
    if (rows.size() < kernels_with_gain) {
      Changes halved;
      for (const analysis::LaunchConfig& config : timeline.configs)
        halved.config_scale.push_back(config.shown_name(demangled) == kernel.name ? 0.5 : 1);
      kernel.row.gain_if_halved_ns = kernel.row.on_path_ns == 0 && selection.is_whole()
                                         ? 0
                                         : selection.length() - model.predict(halved);
    }
    rows.push_back(std::move(kernel.row));
  }
  return rows;
}

Segment value_of(const Timeline& timeline, const Step& step, bool demangled) {
  Segment segment{step.cause, text_of(timeline, step.cause, name_of(timeline, step, demangled)),
                  step.start, step.length(), scope_of(timeline, step.span)};
  segment.inferred = step.inferred;
  if (step.call != no_index) {
    segment.correlation = timeline.calls[step.call].correlation;
  } else if (step.operation != no_index) {
    const analysis::DeviceOperation& operation = timeline.operations[step.operation];
    const analysis::Queue& queue = timeline.queues[operation.queue];
    segment.correlation = operation.correlation;
    segment.device = timeline.devices[queue.device].index;
    segment.stream = queue.stream;
  }
  return segment;
}

}  // namespace gpuprof::critical_path
