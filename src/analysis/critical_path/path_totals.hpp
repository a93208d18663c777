// The critical path added up, and what it says bounds the run.
#pragma once

#include "analysis/critical_path/walk.hpp"

namespace gpuprof::critical_path {

struct BoundTime {
  Bound bound;
  std::int64_t total_ns;
};

struct PathTotals {
  std::int64_t window_ns = 0;
  Bound bound = Bound::unknown;
  std::vector<BoundTime> by_bound;  // the largest first
  std::int64_t held_up_ns = 0;      // in which launched work did not start, for no recorded reason
  std::int64_t inferred_steps = 0;
  std::vector<CauseTime> by_cause;
  std::vector<CauseTime> by_name;
  std::vector<ScopeTime> by_scope;
};

PathTotals totals_of(const Graph& graph, std::span<const Step> steps, bool demangled);

/// The kernels that were launched in the selection or lie on its path, the longest on it first.
std::vector<KernelSlack> kernel_slack(const Graph& graph, const Selection& selection,
                                      std::span<const Step> steps, bool demangled);

Segment value_of(const Timeline& timeline, const Step& step, bool demangled);

}  // namespace gpuprof::critical_path
