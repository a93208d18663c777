#include "export/model/model.hpp"

#include <gpuprof/error.hpp>

#include <algorithm>

#include "analysis/timeline/arithmetic.hpp"
#include "analysis/timeline/memory_budget.hpp"
#include "analysis/timeline/timeline_builder.hpp"
#include "report/render/table.hpp"

namespace gpuprof::exporting {
namespace {

/// Removes the processes that lack the scope, and returns the scope's calls in each of the others.
std::vector<critical_path::Selection> choose(std::vector<Process>& processes,
                                             const ReportOptions& options) {
  std::vector<Process> chosen;
  std::vector<critical_path::Selection> selections;
  std::optional<std::string> refusal;
  if (processes.empty()) critical_path::select_passes({}, options);
  for (Process& process : processes) {
    try {
      selections.push_back(critical_path::select_passes(process.timeline, options));
      chosen.push_back(std::move(process));
    } catch (const Error& error) {
      refusal = error.what();
    }
  }
  if (chosen.empty() && refusal) throw Error(*refusal);
  processes = std::move(chosen);
  return selections;
}

}  // namespace

Process process_of(const analysis::ProcessIdentity& identity, const core::Captures& windows,
                   Timeline events) {
  Process process{identity, std::move(events)};
  Timeline& timeline = process.timeline;
  for (std::size_t index = 0; index < windows.size(); ++index) {
    const analysis::WindowStarts& window = timeline.windows[index];
    process.windows.push_back({timeline.spans[window.span], 0, window.monotonic_ns,
                               analysis::wall_offset_of(*windows[index])});
  }
  if (timeline.lacks_events()) {
    std::vector<Diagnostic> added{{"summary_only", Severity::info, "core",
                                   "Windows that kept only totals have no events to show.",
                                   "Record without Options::summary_only."}};
    analysis::respell_options(added, timeline.origin());
    timeline.diagnostics.push_back(std::move(added.front()));
  }
  return process;
}

std::optional<std::int64_t> Placement::wall_ns() const {
  if (!wall_offset_ns) return std::nullopt;
  return std::clamp(analysis::saturating_add(monotonic_ns, *wall_offset_ns), -analysis::time_limit,
                    2 * analysis::time_limit);
}

std::string Process::title() const {
  std::string text = identity.program.empty() ? "process" : identity.program;
  if (identity.rank) text = "rank " + std::to_string(*identity.rank) + ": " + text;
  if (!identity.host.empty()) text += " on " + identity.host;
  if (identity.process != 0) text += " (pid " + std::to_string(identity.process) + ")";
  return text;
}

const Placement& Process::window_at(std::int64_t time) const {
  const auto later = std::ranges::upper_bound(windows, time, {}, &Placement::start);
  return later == windows.begin() ? *later : *(later - 1);
}

std::vector<Diagnostic> Process::losses() const {
  std::vector<Diagnostic> diagnostics = timeline.diagnostics;
  std::erase_if(diagnostics, [](const Diagnostic& one) {
    return one.severity == Severity::info && one.code != "summary_only" && one.code != "excerpt";
  });
  return diagnostics;
}

ExportModel model_of(const core::Captures& windows, const ExportOptions& options, Depth depth,
                     Progress& progress) {
  ExportModel model(options);
  if (depth == Depth::explained && collectives::has_communication(windows)) {
    progress.show("matching the collectives");
    model.job = collectives::analyse(windows);
  }
  std::int64_t duration_ns = 0;
  if (core::size_of(windows) > analysis::long_run_bytes() &&
      model_in_parts(windows, depth, model)) {
    if (!model.processes.empty() && model.processes.front().source) {
      progress.begin_writing(model.events);
      return model;
    }
    duration_ns = model.extent.end;
  } else {
    analysis::require_room(windows, depth == Depth::explained ? analysis::bytes_to_explain_event
                                                              : analysis::bytes_to_export_event);
    progress.show("joining the records");
    for (const auto& [identity, own] : analysis::by_process(windows))
      model.processes.push_back(
          process_of(identity, own, analysis::build_timeline(own, options.attribution)));
    duration_ns = place_side_by_side(model.processes, model.job);
  }
  const Interval wanted = critical_path::wanted_time(options.start_ns, options.end_ns, duration_ns);
  const bool is_filtered = options.start_ns || options.end_ns || !options.scope.empty();
  const ReportOptions about{.demangle = options.demangle,
                            .scope = options.scope,
                            .scope_call = options.scope_call,
                            .ceilings = options.ceilings};
  const std::vector<critical_path::Selection> selections = choose(model.processes, about);

  Interval shown{duration_ns, 0};
  for (std::size_t index = 0; index < selections.size(); ++index) {
    Process& process = model.processes[index];
    if (depth == Depth::explained) {
      progress.show("finding the critical path");
      process.explanation = explain(process, about, wanted);
    }
    move_events(process);
    // Counter tracks such as the memory in use depend on all events, so they precede the filter.
    HeldMemory held;
    process.series = series_of(process.timeline, held);
    const Interval own =
        is_filtered ? filter_events(process, selections[index], wanted) : Interval{0, duration_ns};
    shown = {std::min(shown.start, own.start), std::max(shown.end, own.end)};

    const Timeline& timeline = process.timeline;
    model.events += timeline.calls.size() + timeline.operations.size() +
                    std::ranges::count_if(timeline.spans, is_scope_call);
  }
  if (is_filtered && model.events == 0)
    throw Error("no event lies in the time and scope that were chosen");
  model.extent = {shown.start, std::max(shown.start, std::min(shown.end, duration_ns))};
  progress.begin_writing(model.events);
  return model;
}

}  // namespace gpuprof::exporting
