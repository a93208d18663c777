#pragma once

#include <atomic>

#include "core/record/life_cycle.hpp"

namespace gpuprof::core {

/// How a backend notifies the recording of the whole process of what the program is doing. Without
/// such a recording, the pointers are null.
struct ProcessListener {
  /// The program is starting this vendor's API or, with `none`, is using gpuprof itself.
  static inline std::atomic<void (*)(Vendor vendor) noexcept> on_use{nullptr};
  /// The program has called the vendor's own profiler start or stop.
  static inline std::atomic<void (*)(bool start) noexcept> on_profiler_call{nullptr};

  /// While this is not 0, a vendor's driver may be starting, and must not be called or waited for.
  static inline std::atomic<int> notifications_in_progress{0};

  static bool installed() { return on_profiler_call.load() != nullptr; }

  static void notify_use(Vendor vendor) {
    const auto listener = on_use.load();
    if (listener == nullptr) return;
    ++notifications_in_progress;
    listener(vendor);
    --notifications_in_progress;
  }
};

}  // namespace gpuprof::core
