// How busy each device and queue was, and the cause of each idle gap.
#pragma once

#include "analysis/critical_path/selection.hpp"

namespace gpuprof::critical_path {

/// A time without work, and the operation that ended it or no_index.
struct Idle : Interval {
  Index period = 0;
  Index next = no_index;
  bool outside = false;
};

struct DeviceLoad {
  Index device = 0;
  Load whole;
  std::vector<Load> queues;
  std::vector<Idle> idle;
};

/// The load of each device that ran anything in the selection. A period in which a device ran
/// nothing is left out of its figures, since the period may belong to another process.
std::vector<DeviceLoad> loads_of(const Graph& graph, const Selection& selection);

/// For each operation: whether its device ran a kernel beside it for at least half of its time.
std::vector<bool> beside_kernels(const Timeline& timeline);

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
