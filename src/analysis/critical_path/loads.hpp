// How busy each device and queue was.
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

}  // namespace gpuprof::critical_path
