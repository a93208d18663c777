#pragma once

#include <gpuprof/ceilings.hpp>

#include <vector>

namespace gpuprof::cuda {

/// A device's attributes, from the driver. 0 means unknown.
struct Specification {
  std::uint64_t capability = 0;  // 90 for 9.0
  std::uint64_t units = 0;
  std::uint64_t clock_khz = 0;
  std::uint64_t memory_clock_khz = 0;
  std::uint64_t bus_bits = 0;
  std::uint64_t fp32_for_each_fp64 = 0;
};

/// The ceilings at the highest clocks. An unknown chip gets only that of its memory.
std::vector<Ceiling> theoretical_ceilings(const Specification& device);

}  // namespace gpuprof::cuda
