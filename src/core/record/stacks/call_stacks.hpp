// What a backend calls around each API call, so that it gets a stack if the window asks for those.
#pragma once

#include <gpuprof/options.hpp>

#include "core/record/sink.hpp"

namespace gpuprof::core {

class CallStacks {
 public:
  /// Whether the function launches, copies, waits, allocates, frees or compiles.
  static bool is_wanted_for(std::string_view function) noexcept;

  /// Test this first: with stacks off, a call then costs one load.
  static bool are_on() noexcept { return are_on_.load(std::memory_order_relaxed); }

  /// Call these on the calling thread, before the call's start is stamped and after its end is.
  static void entering(Sink sink, Correlation correlation) noexcept;
  static void returning(Sink sink) noexcept;

  /// The calling thread's stack. None if it has none, or if `window` does not record stacks.
  static StackId current(WindowId window) noexcept;

  // Only the window calls these.
  static void open(WindowId window, Stacks wanted);
  static void sample_threads();
  static void close() noexcept;

 private:
  static inline std::atomic<bool> are_on_{false};
};

}  // namespace gpuprof::core
