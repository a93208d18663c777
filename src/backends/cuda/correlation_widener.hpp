#pragma once

#include <atomic>
#include <cstdlib>

#include "core/capture/ids.hpp"

namespace gpuprof::cuda {

/// Makes CUPTI's 32-bit correlation ids, which wrap after hours, 64-bit by nearest distance. For
/// any thread.
class CorrelationWidener {
 public:
  core::Correlation widen(std::uint32_t id) {
    if (id == 0) return core::Correlation::none;
    const std::int64_t recent = recent_.load(std::memory_order_relaxed);
    std::int64_t wide = recent + static_cast<std::int32_t>(id - static_cast<std::uint32_t>(recent));
    if (wide < 0) wide += std::int64_t{1} << 32;
    // Any id nearby will do, and storing each would make the calling threads contend.
    if (std::abs(wide - recent) > 1 << 20) recent_.store(wide, std::memory_order_relaxed);
    return static_cast<core::Correlation>(wide);
  }

  void reset() { recent_ = 0; }

 private:
  std::atomic<std::int64_t> recent_{0};
};

}  // namespace gpuprof::cuda
