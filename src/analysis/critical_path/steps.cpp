#include "analysis/critical_path/steps.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "analysis/critical_path/filter.hpp"
#include "analysis/critical_path/step_scope.hpp"

namespace gpuprof::critical_path {
namespace {

/// The steps' intervals on the host, in order.
std::vector<Period> host_periods(const Graph& graph, const StepAnalysis& steps) {
  const Timeline& timeline = graph.timeline;
  std::vector<Period> periods;
  for (const Index index : steps.spans) {
    Interval time = timeline.spans[index];
    if (steps.scope_ends_step) {
      const auto next_window =
          std::ranges::upper_bound(timeline.windows, index, {}, &analysis::WindowStarts::span);
      time.start = std::clamp(periods.empty() ? 0 : periods.back().end,
                              timeline.spans[(next_window - 1)->span].start, time.end);
    }
    periods.push_back({time, node_at(graph, index, time.end)});
  }
  return periods;
}

void measure_steps(const Graph& graph, const Selection& selection, StepAnalysis& steps) {
  const Timeline& timeline = graph.timeline;
  const std::vector<Period> on_host = steps.periods = host_periods(graph, steps);
  std::vector<std::size_t> step_of_pass(steps.spans.size());
  for (std::size_t step = 0; step < steps.spans.size(); ++step)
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
      period = {{period.start, operation.end}, graph.operation_node[index] + 1};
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

std::vector<std::int64_t> steady_durations(const std::vector<StepStats>& rows) {
  std::vector<std::int64_t> durations;
  for (const StepStats& row : rows) {
    if (!row.warm_up) durations.push_back(row.duration_ns);
  }
  return durations;
}

/// A step is unusual if it is a quarter over the median, and well outside the steps' own scatter.
void mark_unusual(StepAnalysis& steps) {
  std::vector<std::int64_t> values = steady_durations(steps.rows);
  const std::int64_t median = median_of(values);
  for (std::int64_t& value : values) value = std::abs(value - median);
  // Six median deviations are four standard deviations of a normal distribution.
  const double margin =
      std::max(static_cast<double>(median) / 4, 6 * static_cast<double>(median_of(values)));
  bool warming_up = true;
  for (StepStats& row : steps.rows) {
    const bool is_slow =
        steps.rows.size() >= min_steps && static_cast<double>(row.duration_ns - median) > margin;
    row.warm_up = warming_up = warming_up && is_slow;
    row.outlier = is_slow && !warming_up;
  }
}

/// Keeps the steps that are on the host or on the device at some moment of `wanted`.
void keep_steps_in(Interval wanted, StepAnalysis& steps) {
  KeptItems kept(steps.rows.size());
  for (std::size_t step = 0; step < steps.rows.size(); ++step) {
    const StepStats& row = steps.rows[step];
    kept.stays[step] = overlaps(steps.periods[step], wanted) ||
                       overlaps({row.start_ns, row.start_ns + row.host_ns}, wanted);
  }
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
  measure_steps(graph, selection, steps);
  mark_unusual(steps);
  keep_steps_in(wanted_time(options.start_ns, options.end_ns, timeline.duration_ns), steps);
  if (const auto usual = analysis::Distribution(steady_durations(steps.rows)).describe())
    steps.median_ns = usual->median_ns;
  return steps;
}

std::vector<StepDifference> explain_slow_steps(const Graph& graph, const StepAnalysis& steps,
                                               bool demangled) {
  constexpr std::size_t most_differences = 4;
  const std::vector<StepStats>& rows = steps.rows;
  if (rows.size() < 2 || !steps.median_ns) return {};
  const auto median = std::ranges::min_element(
      rows, {}, [&](const StepStats& row) { return std::abs(row.duration_ns - *steps.median_ns); });
  StepBreakdown usual(graph, steps, median - rows.begin(), demangled);
  const auto slowest = std::ranges::max_element(rows, {}, &StepStats::duration_ns);
  const auto outlier = std::ranges::max_element(
      rows, {}, [](const StepStats& row) { return row.outlier ? row.duration_ns : -1; });

  std::vector<StepDifference> all;
  for (const auto row : outlier->outlier&& outlier != slowest ? std::vector{slowest, outlier}
                                                              : std::vector{slowest}) {
    const std::int64_t excess_ns = row->duration_ns - median->duration_ns;
    std::vector<StepDifference> found;
    for (const auto& [key, part] :
         StepBreakdown(graph, steps, row - rows.begin(), demangled).parts) {
      const std::int64_t usual_ns = usual.parts[key].total_ns;
      if (excess_ns == 0 || part.total_ns - usual_ns <= excess_ns / 20) continue;
      Segment example = value_of(graph.timeline, part.longest, demangled);
      found.push_back({row->index, key.first, std::move(example.name), std::move(example.scope),
                       part.total_ns, usual_ns});
    }
    std::ranges::stable_sort(found, std::greater(),
                             [](const StepDifference& one) { return one.time_ns - one.usual_ns; });
    found.resize(std::min(found.size(), most_differences));
    std::ranges::move(found, std::back_inserter(all));
  }
  return all;
}

std::optional<Phases> find_phases(const Graph& graph, const Selection& selection, bool demangled) {
  const Timeline& timeline = graph.timeline;
  if (!selection.is_whole() ||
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
