#pragma once

#include <atomic>
#include <string_view>

namespace gpuprof::core {

/// How a backend tells whoever records the whole process what the program is doing. Without such a
/// recording, the pointers are null.
struct ProcessListener {
  /// The program is starting this backend's vendor API, or is annotating for the first time.
  static inline std::atomic<void (*)(std::string_view backend) noexcept> on_use{nullptr};
  /// The program has called the vendor's own profiler start or stop.
  static inline std::atomic<void (*)(bool start) noexcept> on_profiler_call{nullptr};

  /// The process is exiting, and a vendor's library is about to shut down.
  static inline std::atomic<void (*)()> on_exit{nullptr};

  /// A vendor's driver may be starting, and must then be neither called nor waited for.
  static inline std::atomic<int> notifications_in_progress{0};

  static void notify_use(std::string_view backend) {
    const auto listener = on_use.load();
    if (listener == nullptr) return;
    ++notifications_in_progress;
    listener(backend);
    --notifications_in_progress;
  }
};

}  // namespace gpuprof::core
