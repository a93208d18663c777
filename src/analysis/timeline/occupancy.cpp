#include "analysis/timeline/occupancy.hpp"

#include <algorithm>

namespace gpuprof::analysis {
namespace {

// These hold for NVIDIA's GPUs since Volta, and for AMD's CDNA 2 and later.
constexpr std::uint64_t partitions = 4;     // each with its own registers
constexpr std::uint64_t register_step = 8;  // for each thread

constexpr std::uint64_t most_plausible = std::uint64_t{1} << 28;  // anything more is damage

std::uint64_t rounded_up(std::uint64_t value, std::uint64_t step) {
  return (value + step - 1) / step * step;
}

}  // namespace

std::optional<Occupancy> occupancy_of(const core::LaunchConfigDef& kernel, const UnitLimits& unit) {
  const std::uint64_t registers = kernel.registers.value_or(0);
  const std::uint64_t fixed = kernel.static_shared_bytes.value_or(0);
  const std::uint64_t dynamic = kernel.dynamic_shared_bytes.value_or(0);
  if (!kernel.block || volume(*kernel.block) < 1 || volume(*kernel.block) > most_plausible ||
      unit.warp_size == 0 || unit.threads < unit.warp_size ||
      std::max({registers, fixed, dynamic, unit.threads, unit.reserved_shared_bytes}) >
          most_plausible)
    return std::nullopt;
  const std::uint64_t warps =
      rounded_up(static_cast<std::uint64_t>(volume(*kernel.block)), unit.warp_size) /
      unit.warp_size;
  const std::uint64_t most_warps = unit.threads / unit.warp_size;

  Occupancy found{most_warps / warps};
  const auto limit = [&](Occupancy::Limit by, std::uint64_t blocks) {
    if (blocks < found.blocks) found = {blocks, 0, by};
  };
  if (unit.blocks != 0) limit(Occupancy::Limit::blocks, unit.blocks);
  if (unit.registers != 0 && registers != 0) {
    const std::uint64_t per_warp = rounded_up(registers, register_step) * unit.warp_size;
    limit(Occupancy::Limit::registers, unit.registers / partitions / per_warp * partitions / warps);
  }
  if (const std::uint64_t shared = fixed + dynamic + unit.reserved_shared_bytes;
      unit.shared_bytes != 0 && shared != 0) {
    // From Ampere on, GPUs reserve shared memory for each block, and allocate it in smaller steps.
    limit(Occupancy::Limit::shared_memory,
          unit.shared_bytes / rounded_up(shared, unit.reserved_shared_bytes != 0 ? 128 : 256));
  }
  if (found.blocks == 0) return std::nullopt;  // it ran, so some figure is wrong
  found.share = static_cast<double>(found.blocks * warps) / static_cast<double>(most_warps);
  return found;
}

}  // namespace gpuprof::analysis
