// Each idle gap of each device, and its cause.
#pragma once

#include "analysis/critical_path/loads.hpp"
#include "analysis/critical_path/walk.hpp"

namespace gpuprof::critical_path {

struct Gap : Interval {
  Index device = 0;
  Index next = no_index;
  Index name = no_index;
  Index span = no_index;
  Cause cause = Cause::untraced;
  bool outside = false;
};

struct GapAnalysis {
  std::vector<Load> devices;
  std::vector<Load> queues;
  std::vector<CauseTime> by_cause;
  std::vector<Gap> gaps;
};

/// A gap's cause is what takes most of the critical path to the operation that ends it.
GapAnalysis find_gaps(const Graph& graph, const Selection& selection, bool demangled);

IdleGap value_of(const Timeline& timeline, const Gap& gap, bool demangled);

}  // namespace gpuprof::critical_path
