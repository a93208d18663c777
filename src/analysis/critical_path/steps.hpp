// The steps of a program that repeats itself, and its steady state.
#pragma once

#include "analysis/critical_path/path_totals.hpp"

namespace gpuprof::critical_path {

struct StepAnalysis {
  std::string scope;  // empty if none repeats
  /// No scope spans a step, so each reaches from the end of one pass to the end of the next.
  bool scope_ends_step = false;
  std::vector<StepStats> rows;
  std::vector<Period> periods;  // one for each row
  std::vector<Index> spans;     // the same
  std::optional<std::int64_t> median_ns;
};

/// The passes through the options' scope or, without one, through the scope that repeats.
StepAnalysis find_steps(const Graph& graph, const ReportOptions& options);

/// What the slowest step and the slowest outlier spent more time on than the median step.
std::vector<StepDifference> explain_slow_steps(const Graph& graph, const StepAnalysis& steps,
                                               bool demangled);

struct Phases {
  SteadyState state;
  Selection steady;
  Selection start_up;
  PathTotals steady_totals;
};

/// Empty unless the whole profile is selected, has steady steps, and spends much time outside them.
std::optional<Phases> find_phases(const Graph& graph, const Selection& selection, bool demangled);

}  // namespace gpuprof::critical_path
