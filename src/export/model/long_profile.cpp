// The export model of a profile that is too long to be read whole.
#include <gpuprof/error.hpp>

#include "analysis/aggregate/streaming_aggregator.hpp"
#include "analysis/critical_path/excerpts.hpp"
#include "analysis/timeline/memory_budget.hpp"
#include "export/model/model.hpp"

namespace gpuprof::exporting {
namespace {

/// A process that has its windows' places and its source, and nothing else.
Process outline_of(const analysis::ProcessIdentity& identity, analysis::PartSource source) {
  Process process{identity};
  analysis::read_in_parts(source, [&](analysis::Part& part) {
    if (part.is_first) {
      const Timeline& timeline = part.timeline();
      process.windows.push_back({timeline.spans.front(), 0, timeline.windows.front().monotonic_ns,
                                 analysis::wall_offset_of(*source.windows[part.window])});
    }
    if (!part.horizon_ns)
      process.timeline.duration_ns = process.windows.back().end = part.timeline().duration_ns;
    return analysis::PartAction::drop;
  });
  process.source = std::move(source);
  return process;
}

/// Returns the end of the last window.
std::int64_t place_outlines(const analysis::Processes& by_process, const ExportModel& model,
                            std::vector<Process>& outlines) {
  for (const auto& [identity, own] : by_process)
    outlines.push_back(outline_of(identity, {own, model.options.attribution, "reading"}));
  const std::int64_t duration_ns = place_side_by_side(outlines, model.job);
  for (Process& process : outlines) {
    for (Placement& window : process.windows) {
      window.moved_by = 0;  // its parts are read at their places
      process.source->starts_ns.push_back(window.start);
    }
  }
  return duration_ns;
}

/// False if the excerpts do not fit into `max_bytes`. An outline may lack its windows.
bool add_excerpts(const std::vector<Process>& outlines, const critical_path::Choice& choice,
                  std::uint64_t max_bytes, ExportModel& model) {
  std::vector<Process> processes;
  std::optional<std::string> refusal;
  for (const Process& outline : outlines) {
    std::optional<critical_path::Excerpt> excerpt;
    try {
      excerpt = critical_path::excerpt_of(*outline.source, choice, max_bytes);
    } catch (const critical_path::NotThere& error) {
      refusal = error.what();
      continue;
    }
    if (!excerpt) return false;
    if (excerpt->stretches.empty()) continue;
    max_bytes -= std::min(max_bytes, core::size_of(excerpt->stretches));
    Process& process = processes.emplace_back(
        process_of(outline.identity, excerpt->stretches, std::move(excerpt->timeline)));
    for (std::size_t index = 0; index < process.windows.size() && !outline.windows.empty(); ++index)
      process.windows[index].wall_offset_ns =
          outline.windows[excerpt->windows[index]].wall_offset_ns;
    model.extent.end = std::max(model.extent.end, process.timeline.duration_ns);
  }
  if (processes.empty())
    throw Error(refusal.value_or("no event lies in the time and scope that were chosen"));
  model.processes = std::move(processes);
  return true;
}

void add_totals(Process& process, ExportModel& model) {
  analysis::ProcessTotals totals;
  for (const auto& window : process.source->windows)
    totals.add(analysis::aggregate_of(*window, true));
  process.timeline = analysis::build_timeline(totals.captures());
  process.source->stage = nullptr;  // the writer has its own progress line
  model.events += process.timeline.completeness.kept;
}

}  // namespace

bool model_in_parts(const core::Captures& windows, Depth depth, ExportModel& model) {
  const auto choice = critical_path::Choice::of(model.options);
  const bool needs_all_at_once = depth == Depth::explained;
  if (needs_all_at_once && choice.is_whole()) return false;
  const analysis::Processes by_process = analysis::by_process(windows);
  const Attribution attribution = model.options.attribution;
  std::vector<Process> outlines;
  std::optional<std::int64_t> duration_ns;
  if (by_process.size() == 1) {
    outlines.push_back({.identity = by_process.begin()->first,
                        .source = analysis::PartSource{windows, attribution, "reading"}});
  } else {
    duration_ns = place_outlines(by_process, model, outlines);
    critical_path::wanted_time(choice.time.start, std::nullopt, *duration_ns);
  }
  if ((needs_all_at_once || choice.is_local()) &&
      add_excerpts(outlines, choice,
                   needs_all_at_once ? analysis::whole_run_bytes() : analysis::long_run_bytes(),
                   model))
    return true;
  if (needs_all_at_once) return false;

  if (!duration_ns) {
    outlines.clear();
    duration_ns = place_outlines(by_process, model, outlines);
  }
  for (Process& process : outlines) add_totals(process, model);
  model.processes = std::move(outlines);
  model.extent = {choice.time.start, std::clamp(*duration_ns, choice.time.start, choice.time.end)};
  return true;
}

std::optional<std::uint64_t> Process::id_of(Index span) const {
  if (part == nullptr) return span;
  return part->span_ids[span] != critical_path::ChosenPart::no_id
             ? std::optional(part->span_ids[span])
             : std::nullopt;
}

void ExportModel::for_each_part(const Process& process,
                                const std::function<void(const Process&)>& visit) const {
  if (!process.source) return visit(process);
  const auto choice = critical_path::Choice::of(options);
  LaneEnds lane_ends;
  HeldMemory held;
  const auto visit_part = [&](critical_path::ChosenPart& chosen) {
    Process own{
        process.identity, std::move(chosen.timeline), {process.windows[chosen.part.window]}};
    std::vector<analysis::Span>& spans = own.timeline.spans;
    for (const auto& [span, start_ns] : chosen.first_starts_ns) spans[span].start = start_ns;
    for (Index index = 0; index < spans.size(); ++index) {
      spans[index].carried = spans[index].carried && !spans[index].resumed;
      if (chosen.span_ids[index] == critical_path::ChosenPart::no_id) spans[index].continues = true;
    }
    own.series = series_of(own.timeline, held);
    if (!chosen.horizon_ns) held = {};
    own.part = &chosen;
    own.lane_ends = &lane_ends;
    has_given_events_ = has_given_events_ || spans.size() > 1 || !own.timeline.calls.empty() ||
                        !own.timeline.operations.empty();
    visit(own);
    return true;
  };
  try {
    critical_path::for_each_chosen_part(*process.source, choice, visit_part);
  } catch (const critical_path::NotThere&) {
    if (&process == &processes.back() && !has_given_events_) throw;
  }
}

}  // namespace gpuprof::exporting
