// The clock that stamps scopes, and readings that tie other clocks to CLOCK_MONOTONIC.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <limits>

#include "base/clock.hpp"
#include "core/capture/records.hpp"

namespace gpuprof::core {

class HostClock {
 public:
  /// Picks the cycle counter where it is reliable. Call before the first window.
  static void calibrate();

  /// Makes now the origin of stamps, and describes the clock.
  static ClockDef restart();

  static Stamp now() { return stamp_since(origin.load(std::memory_order_relaxed), ticks()); }

  /// Roughly the time this long before `time`.
  static Stamp before(Stamp time, std::chrono::nanoseconds length);

  /// If the clock is the cycle counter, stamp_since(*counter_origin(), counter()) is now().
  static std::optional<std::uint64_t> counter_origin() {
    return uses_counter ? std::optional(origin.load()) : std::nullopt;
  }

  static std::uint64_t counter() {
#if defined(__x86_64__)
    return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
    std::uint64_t count = 0;
    asm volatile("mrs %0, cntvct_el0" : "=r"(count));
    return count;
#else
#error "gpuprof supports x86-64 and aarch64"
#endif
  }

 private:
  static std::uint64_t ticks() {
    return uses_counter.load(std::memory_order_relaxed)
               ? counter()
               : static_cast<std::uint64_t>(monotonic_ns());
  }

  static inline std::atomic<bool> uses_counter{false};
  static inline std::atomic<std::uint64_t> origin{0};
};

/// Reads a clock between two monotonic readings, and keeps the tightest of several tries, so that
/// one preemption does not bend the mapping.
template <class Read>
ClockPair measure_pair(ClockId clock, Read&& read) {
  ClockPair best{clock, {}, 0, std::numeric_limits<std::int64_t>::max()};
  for (int attempt = 0; attempt < 5; ++attempt) {
    const std::int64_t before = monotonic_ns();
    const Stamp stamp = read();
    const std::int64_t half = (monotonic_ns() - before + 1) / 2;
    if (half < best.uncertainty_ns) best = {clock, stamp, before + half, half};
  }
  return best;
}

}  // namespace gpuprof::core
