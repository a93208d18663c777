// A CUDA device's ceilings: those that follow from its attributes, and the kernels that measure
// them. The kernels are PTX, so that the build needs no nvcc.
#pragma once

#include <gpuprof/ceilings.hpp>

#include <string>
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

/// Each kernel has the entry gpuprof_probe(u64 data, u32 rounds, u32 mask), for blocks of this
/// size.
inline constexpr unsigned probe_block = 256;

struct ArithmeticProbe {
  Resource resource;
  std::string ptx;
  double flops;  // of a block in a round
};

/// `capability` is 90 for 9.0.
std::vector<ArithmeticProbe> arithmetic_probes(std::uint64_t capability);

/// A block reads this many bytes in a round, and the grid then moves on. The address wraps by
/// `mask`, in units of 16 bytes.
inline constexpr unsigned probe_tile_bytes = probe_block * 4 * 16;
std::string reading_probe(bool through_l1);

}  // namespace gpuprof::cuda
