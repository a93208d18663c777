#include "analysis/critical_path/steps.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "analysis/critical_path/filter.hpp"
#include "analysis/critical_path/step_scope.hpp"

namespace gpuprof::critical_path {
namespace {

/// The steps' intervals on the host, in order.
std::vector<Period> host_periods(const Timeline& timeline, const Graph* graph,
                                 const StepAnalysis& steps) {
  std::vector<Period> periods;
  for (const Index index : steps.spans) {
    Interval time = timeline.spans[index];
    if (steps.scope_ends_step) {
      const auto next_window =
          std::ranges::upper_bound(timeline.windows, index, {}, &analysis::WindowStarts::span);
      time.start = std::clamp(periods.empty() ? 0 : periods.back().end,
                              timeline.spans[(next_window - 1)->span].start, time.end);
    }
    periods.push_back({time, graph != nullptr ? node_at(*graph, index, time.end) : no_index});
  }
  return periods;
}

void keep_steps_in(Interval wanted, StepAnalysis& steps) {
  KeptItems kept(steps.rows.size());
  for (std::size_t step = 0; step < steps.rows.size(); ++step)
    kept.stays[step] = step_overlaps(steps.rows[step], steps.periods[step].end, wanted);
  kept.compact(steps.rows);
  kept.compact(steps.periods);
  kept.compact(steps.spans);
}

/// One step's critical path, added up by cause and name.
class StepBreakdown {
 public:
  using Key = std::pair<Cause, Index>;
  struct Part {
    std::int64_t total_ns = 0;
    Step longest;
  };

  StepBreakdown(const Graph& graph, const StepAnalysis& steps, std::size_t position,
                bool demangled) {
    std::vector<Step> path;
    Walker(graph).walk(steps.periods[position], path);
    for (const Step& segment : path) {
      // The steps' own scopes may differ in name, by a number.
      const bool is_own_code =
          segment.cause == Cause::host && segment.span == steps.spans[position];
      Part& part = parts[{
          segment.cause, is_own_code ? no_index - 1 : name_of(graph.timeline, segment, demangled)}];
      part.total_ns += segment.length();
      if (segment.length() > part.longest.length()) part.longest = segment;
    }
  }

  std::map<Key, Part> parts;
};

}  // namespace

void measure_steps(const Timeline& timeline, const Graph* graph, const Selection& selection,
                   StepAnalysis& steps) {
  const std::vector<Period> on_host = steps.periods = host_periods(timeline, graph, steps);
  std::vector<std::size_t> step_of_pass(steps.spans.size());
  for (std::size_t step = 0; step < steps.spans.size() && !steps.scope_ends_step; ++step)
    step_of_pass[selection.pass_of[steps.spans[step]]] = step;
  const auto step_of = [&](const analysis::DeviceOperation& operation) -> std::size_t {
    if (!steps.scope_ends_step)
      return selection.holds(operation.span) ? step_of_pass[selection.pass_of[operation.span]]
                                             : on_host.size();
    const std::int64_t launched = launch_time_of(timeline, operation);
    const auto step = std::ranges::lower_bound(on_host, launched, {}, &Period::end);
    return step != on_host.end() && step->start <= launched ? step - on_host.begin()
                                                            : on_host.size();
  };

  std::vector<analysis::Work> work(on_host.size());
  std::vector<std::int64_t> held_until(on_host.size());  // by work from before the step
  const analysis::DeviceOperation* latest = nullptr;
  for (Index index = 0; index < timeline.operations.size(); ++index) {
    const analysis::DeviceOperation& operation = timeline.operations[index];
    const analysis::DeviceOperation* before = latest;
    if (latest == nullptr || operation.end > latest->end) latest = &operation;
    const std::size_t step = step_of(operation);
    if (step == on_host.size()) continue;
    if (work[step].operations == 0 && before != nullptr && before->end <= operation.start &&
        launch_time_of(timeline, *before) < on_host[step].start)
      held_until[step] = before->end;
    work[step].add(timeline, operation);
    if (Period& period = steps.periods[step]; operation.kept() && operation.end > period.end)
      period = {{period.start, operation.end},
                graph != nullptr ? graph->operation_node[index] + 1 : no_index};
  }

  // Where the host runs ahead of the device, each step would otherwise include those before it.
  std::map<Index, std::int64_t> previous_end;  // by thread
  for (std::size_t step = 0; step < on_host.size(); ++step) {
    const analysis::Span& span = timeline.spans[steps.spans[step]];
    Period& period = steps.periods[step];
    period.start =
        std::clamp(std::max(std::exchange(previous_end[span.thread], period.end), held_until[step]),
                   period.start, period.end);
    steps.rows.push_back({.index = step + 1,
                          .start_ns = on_host[step].start,
                          .duration_ns = period.length(),
                          .host_ns = on_host[step].length(),
                          .gpu_busy_ns = work[step].busy_ns,
                          .kernels = work[step].launches,
                          .detail = timeline.detail_of(span)});
  }
}

SlowStepRule::SlowStepRule(const std::function<void(const Visit&)>& for_each_batch) {
  const auto distances_from = [&](std::int64_t centre_ns) {
    analysis::Distribution all;
    for_each_batch([&](const std::vector<StepStats>& rows) {
      std::vector<std::int64_t> distances(rows.size());
      std::ranges::transform(rows, distances.begin(), [&](const StepStats& row) {
        return std::abs(row.duration_ns - centre_ns);
      });
      all.add_within_limit(std::move(distances));
    });
    return all.describe().value_or(Durations{});
  };
  const Durations usual = distances_from(0);
  if (usual.count < min_steps) return;
  const auto median = static_cast<double>(usual.median_ns);
  // Six median deviations are four standard deviations of a normal distribution.
  limit_ns_ = median + std::max(median / 4,
                                6 * static_cast<double>(distances_from(usual.median_ns).median_ns));
}

void SlowStepRule::mark(StepStats& row) {
  const bool is_slow = static_cast<double>(row.duration_ns) > limit_ns_;
  row.warm_up = warming_up_ = warming_up_ && is_slow;
  row.outlier = is_slow && !warming_up_;
}

bool step_overlaps(const StepStats& row, std::int64_t end_ns, Interval wanted) {
  return overlaps({end_ns - row.duration_ns, end_ns}, wanted) ||
         overlaps({row.start_ns, row.start_ns + row.host_ns}, wanted);
}

StepAnalysis find_steps(const Graph& graph, const ReportOptions& options) {
  const Timeline& timeline = graph.timeline;
  const StepScope scope =
      options.scope.empty() ? find_step_scope(timeline) : StepScope{options.scope};
  if (scope.name.empty()) return {};
  const Selection selection = options.scope.empty()
                                  ? select_spans(timeline, scope.spans)
                                  : select_passes(timeline, {.scope = options.scope});
  StepAnalysis steps{scope.name, scope.ends_step};
  steps.spans = selection.passes;
  std::ranges::stable_sort(steps.spans, {}, [&](Index span) { return timeline.spans[span].start; });
  measure_steps(timeline, &graph, selection, steps);
  SlowStepRule rule([&](const SlowStepRule::Visit& visit) { visit(steps.rows); });
  for (StepStats& row : steps.rows) rule.mark(row);
  keep_steps_in(wanted_time(options.start_ns, options.end_ns, timeline.duration_ns), steps);
  return steps;
}

std::vector<StepDifference> explain_step(const Graph& graph, const StepAnalysis& steps,
                                         std::size_t position, std::int64_t median_ns,
                                         bool demangled) {
  constexpr std::size_t most_differences = 4;
  const std::vector<StepStats>& rows = steps.rows;
  const auto median = std::ranges::min_element(
      rows, {}, [&](const StepStats& row) { return std::abs(row.duration_ns - median_ns); });
  const std::int64_t excess_ns = rows[position].duration_ns - median->duration_ns;
  if (excess_ns <= 0) return {};
  StepBreakdown usual(graph, steps, median - rows.begin(), demangled);
  std::vector<StepDifference> found;
  for (const auto& [key, part] : StepBreakdown(graph, steps, position, demangled).parts) {
    const std::int64_t usual_ns = usual.parts[key].total_ns;
    if (part.total_ns - usual_ns <= excess_ns / 20) continue;
    Segment example = value_of(graph.timeline, part.longest, demangled);
    found.push_back({rows[position].index, key.first, std::move(example.name),
                     std::move(example.scope), part.total_ns, usual_ns});
  }
  std::ranges::stable_sort(found, std::greater(),
                           [](const StepDifference& one) { return one.time_ns - one.usual_ns; });
  found.resize(std::min(found.size(), most_differences));
  return found;
}

std::optional<Phases> find_phases(const Graph& graph, const Selection& selection, bool demangled) {
  const Timeline& timeline = graph.timeline;
  if (!selection.is_whole() || timeline.is_excerpt ||
      std::ranges::none_of(timeline.operations, &analysis::DeviceOperation::kept) ||
      timeline.facts.has(Fact::kernels_replayed))
    return std::nullopt;
  const StepAnalysis steps = find_steps(graph, {});
  const auto warm_up =
      static_cast<std::size_t>(std::ranges::count(steps.rows, true, &StepStats::warm_up));
  if (steps.rows.size() < warm_up + min_steps) return std::nullopt;
  const Interval steady{steps.periods[warm_up].start,
                        std::ranges::max(steps.periods, {}, &Period::end).end};
  // Creating a context or compiling takes far longer, so anything shorter is part of the work.
  constexpr std::int64_t shortest_start_up_ns = 10'000'000;
  if (steady.length() <= 0 || timeline.duration_ns - steady.length() <
                                  std::max(timeline.duration_ns / 5, shortest_start_up_ns))
    return std::nullopt;

  Phases phases{{steps.scope, steps.rows.size() - warm_up, steady.start, steady.length()},
                select_times(graph, {steady})};
  std::vector<Interval> outside{{0, steady.start}, {steady.end, timeline.duration_ns}};
  std::erase_if(outside, [](Interval time) { return time.length() <= 0; });
  phases.start_up = select_times(graph, std::move(outside));
  phases.steady_totals = totals_of(graph, critical_path(graph, phases.steady), demangled);
  phases.state.bound = phases.steady_totals.bound;
  return phases;
}

}  // namespace gpuprof::critical_path
