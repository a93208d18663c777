#include "export/html/explanation.hpp"

#include "analysis/advice/advice.hpp"
#include "export/model/model.hpp"
#include "report/views/cause_tables.hpp"

namespace gpuprof::exporting {
namespace {

void move_and_clip(std::vector<critical_path::Step>& steps, const Process& process,
                   Interval wanted) {
  auto window = process.windows.begin();
  for (critical_path::Step& step : steps) {
    while (window + 1 != process.windows.end() && step.start >= window->end - window->moved_by)
      ++window;
    // Windows of only totals take up time in a process's reports, but not on the common timeline.
    if (window->moved_by != 0 && (step.start + window->moved_by < window->start ||
                                  step.end + window->moved_by > window->end))
      step.end = step.start;
    step.start = std::max(step.start + window->moved_by, wanted.start);
    step.end = std::min(step.end + window->moved_by, wanted.end);
  }
  std::erase_if(steps, [](const critical_path::Step& step) { return step.start >= step.end; });
}

/// From the times of a process's own reports to the common timeline.
Interval moved(Interval time, const Process& process) {
  const auto later =
      std::ranges::upper_bound(process.windows, time.start, {},
                               [](const Placement& one) { return one.start - one.moved_by; });
  const std::int64_t offset = (later == process.windows.begin() ? later : later - 1)->moved_by;
  return {time.start + offset, time.end + offset};
}

void add_program_steps(const Process& process, const critical_path::Graph& graph,
                       const ReportOptions& options, Explanation& made) {
  // An excerpt's steps would be numbered from its own start, and not from the run's.
  if (process.timeline.is_excerpt) return;
  critical_path::StepAnalysis found = critical_path::find_steps(graph, options);
  if (found.rows.empty()) return;
  for (std::size_t step = 0; step < found.rows.size(); ++step)
    made.program_steps.push_back(
        {moved({found.rows[step].start_ns, found.periods[step].end}, process), found.rows[step]});
  made.step_list = critical_path::list_steps(graph, std::move(found), options.demangle);
  made.step_list.for_each_batch = {};
}

}  // namespace

Explanation explain(const Process& process, const ReportOptions& options, Interval wanted) {
  const Timeline& timeline = process.timeline;
  const critical_path::Graph graph = critical_path::build_graph(timeline);
  const critical_path::Selection selection = critical_path::select(graph, options);
  std::vector<critical_path::Step> steps = critical_path::critical_path(graph, selection);
  Explanation made;
  const bool is_cut = wanted.start != 0 || wanted.end != analysis::time_limit;
  if (!is_cut) made.totals = critical_path::totals_of(graph, steps, options.demangle);
  move_and_clip(steps, process, wanted);
  if (is_cut) made.totals = critical_path::totals_of(graph, steps, options.demangle);
  made.call_on_path.resize(timeline.calls.size());
  made.operation_on_path.resize(timeline.operations.size());
  made.steps.reserve(steps.size());
  for (const critical_path::Step& step : steps) {
    made.steps.push_back(
        {step, step.cause, critical_path::name_of(timeline, step, options.demangle),
         step.span != no_index ? timeline.spans[step.span].path : analysis::root_path});
    if (step.cause == Cause::api_call && step.call != no_index) made.call_on_path[step.call] = true;
    if ((step.cause == Cause::kernel || step.cause == Cause::copy) && step.operation != no_index)
      made.operation_on_path[step.operation] = true;
  }

  made.selected_ns = selection.length();
  made.loads = critical_path::find_gaps(graph, selection, options.demangle).devices;
  if (!is_cut) made.phases = critical_path::find_phases(graph, selection, options.demangle);
  if (made.phases) {
    const SteadyState& state = made.phases->state;
    made.steady_state = moved({state.start_ns, state.start_ns + state.duration_ns}, process);
  }
  add_program_steps(process, graph, options, made);
  made.findings = advice::findings_in(graph, selection, made.phases, options);
  const counters::Launched launched(timeline, options);
  made.roofline = counters::roofline_of(launched, options.ceilings);
  made.slots = counters::top_down_of(launched).kernels;
  made.lacks = report::cause_diagnostics(timeline);
  return made;
}

}  // namespace gpuprof::exporting
