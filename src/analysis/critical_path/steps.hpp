// The steps of a program that repeats itself, and its steady state.
#pragma once

#include <cmath>

#include "analysis/critical_path/path_totals.hpp"

namespace gpuprof::critical_path {

struct StepAnalysis {
  std::string scope;  // empty if none repeats
  /// No scope spans a step, so each reaches from the end of one pass to the end of the next.
  bool scope_ends_step = false;
  std::vector<StepStats> rows;
  std::vector<Period> periods;  // one for each row
  std::vector<Index> spans;     // the same
};

/// The passes through the options' scope or, without one, through the scope that repeats.
StepAnalysis find_steps(const Graph& graph, const ReportOptions& options);

/// Fills in the rows and periods of `steps.spans`. Without a graph, the periods have no nodes.
void measure_steps(const Timeline& timeline, const Graph* graph, const Selection& selection,
                   StepAnalysis& steps);

/// Marks the steps that are a quarter over the median, and well outside the steps' own scatter.
class SlowStepRule {
 public:
  using Visit = std::function<void(const std::vector<StepStats>&)>;
  /// `for_each_batch` passes all steps on, and is called twice.
  explicit SlowStepRule(const std::function<void(const Visit&)>& for_each_batch);

  /// Give it the steps in order.
  void mark(StepStats& row);

 private:
  double limit_ns_ = HUGE_VAL;
  bool warming_up_ = true;
};

/// Whether a step is on the host or on the device at some moment of `wanted`.
bool step_overlaps(const StepStats& row, std::int64_t end_ns, Interval wanted);

/// What one step spent more time on than the step that is nearest to the median.
std::vector<StepDifference> explain_step(const Graph& graph, const StepAnalysis& steps,
                                         std::size_t position, std::int64_t median_ns,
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
