// Theoretical occupancy: how much of a compute unit a kernel's blocks can fill.
#pragma once

#include <gpuprof/events.hpp>

#include "core/capture/records.hpp"

namespace gpuprof::analysis {

struct Occupancy {
  enum class Limit { threads, blocks, registers, shared_memory };

  std::uint64_t blocks = 0;  // on one unit at a time
  double share = 0;          // of its warps
  Limit limit = Limit::threads;
};

/// Empty if the block size or the unit is unknown. A limit that is unknown is ignored.
std::optional<Occupancy> occupancy_of(const core::LaunchConfigDef& kernel, const UnitLimits& unit);

inline double volume(const Dim3& size) {
  return static_cast<double>(size.x) * static_cast<double>(size.y) * static_cast<double>(size.z);
}

}  // namespace gpuprof::analysis
