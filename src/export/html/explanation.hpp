// What the page says about a process, beyond its events.
#pragma once

#include "analysis/counters/analyses.hpp"
#include "analysis/critical_path/loads.hpp"
#include "analysis/critical_path/step_list.hpp"

namespace gpuprof::exporting {

struct Process;

struct PathStep : analysis::Interval {
  Cause cause;
  analysis::Index name;  // as critical_path::name_of
  analysis::Index path;
};

/// One step of the program, from its start on the host to the end of its device work.
struct PlacedStep : analysis::Interval {
  StepStats row;
};

struct Explanation {
  // These cover the chosen time range, and their times are on the common timeline.
  std::vector<PathStep> steps;
  critical_path::PathTotals totals;
  std::vector<bool> call_on_path;
  std::vector<bool> operation_on_path;

  // These cover the chosen scope, whatever the time range.
  std::int64_t selected_ns = 0;
  std::vector<Load> loads;
  std::optional<critical_path::Phases> phases;
  analysis::Interval steady_state;        // on the common timeline, if there are phases
  std::vector<PlacedStep> program_steps;  // likewise
  critical_path::StepList step_list;      // without its rows
  std::vector<Finding> findings;
  counters::RooflineAnalysis roofline;
  std::vector<SlotBreakdown> slots;
  std::vector<Diagnostic> lacks;
};

/// Call this after place_side_by_side, and before move_events.
Explanation explain(const Process& process, const ReportOptions& options,
                    analysis::Interval wanted);

}  // namespace gpuprof::exporting
