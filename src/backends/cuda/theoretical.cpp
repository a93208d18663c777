#include "backends/cuda/ceilings.hpp"

#include <algorithm>

#include "core/device/ceilings.hpp"

namespace gpuprof::cuda {
namespace {

/// FLOPs of one SM in a cycle.
struct Widths {
  std::uint64_t capability;
  double fp32;
  double tensor;  // dense FP16; 0 where products of one capability differ
};

constexpr std::array<Widths, 18> widths{{{50, 256, 0},
                                         {52, 256, 0},
                                         {53, 256, 0},
                                         {60, 128, 0},
                                         {61, 256, 0},
                                         {62, 256, 0},
                                         {70, 128, 1024},
                                         {72, 128, 0},
                                         {75, 128, 0},
                                         {80, 128, 2048},
                                         {86, 256, 0},
                                         {87, 256, 0},
                                         {89, 256, 0},
                                         {90, 256, 4096},
                                         {100, 256, 8192},
                                         {103, 256, 8192},
                                         {120, 256, 0},
                                         {121, 256, 0}}};

}  // namespace

std::vector<Ceiling> theoretical_ceilings(const Specification& device) {
  std::vector<Ceiling> ceilings;
  const auto add = [&](Resource resource, double rate) {
    if (core::is_rate(rate)) core::ceiling_of(ceilings, resource).theoretical = rate;
  };
  // Data moves on both edges of the clock.
  add(Resource::dram, 2e3 * static_cast<double>(device.memory_clock_khz * device.bus_bits) / 8);
  const auto* known = std::ranges::find(widths, device.capability, &Widths::capability);
  if (known == widths.end()) return ceilings;
  const double cycles = 1e3 * static_cast<double>(device.clock_khz * device.units);
  add(Resource::fp32, cycles * known->fp32);
  if (device.fp32_for_each_fp64 != 0)
    add(Resource::fp64, cycles * known->fp32 / static_cast<double>(device.fp32_for_each_fp64));
  add(Resource::tensor, cycles * known->tensor);
  return ceilings;
}

}  // namespace gpuprof::cuda
