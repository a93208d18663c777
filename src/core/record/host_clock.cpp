#include "core/record/host_clock.hpp"

#include <algorithm>
#include <fstream>
#include <string>
#include <thread>

#include "core/inject/environment.hpp"

namespace gpuprof::core {
namespace {

std::uint64_t ticks_per_second = 1'000'000'000;

// The kernel withdraws a counter that it finds to drift or to differ between cores.
bool kernel_trusts_counter() {
#if defined(__x86_64__)
  std::ifstream sources("/sys/devices/system/clocksource/clocksource0/available_clocksource");
  for (std::string name; sources >> name;) {
    if (name == "tsc") return true;
  }
  return false;
#else
  return true;  // the architecture promises one constant-rate counter for all cores
#endif
}

}  // namespace

void HostClock::calibrate() {
  [[maybe_unused]] static const bool done = [] {
    uses_counter = value_of("GPUPROF_CLOCK") != "monotonic" && kernel_trusts_counter();
    if (!uses_counter) return true;
    // A rough rate, which each window's pairs refine. A longer base line might span a suspend.
    const auto read = [] { return stamp_since(0, counter()); };
    const ClockPair first = measure_pair(ClockId::host, read);
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    const ClockPair second = measure_pair(ClockId::host, read);
    ticks_per_second =
        static_cast<std::uint64_t>(1e9 * static_cast<double>(raw(second.stamp) - raw(first.stamp)) /
                                   static_cast<double>(second.monotonic_ns - first.monotonic_ns));
    return true;
  }();
}

Stamp HostClock::before(Stamp time, std::chrono::nanoseconds length) {
  const double ticks =
      1e-9 * static_cast<double>(length.count()) * static_cast<double>(ticks_per_second);
  return Stamp{raw(time) - static_cast<std::int64_t>(std::min(ticks, 1e18))};
}

ClockDef HostClock::restart() {
  origin.store(ticks(), std::memory_order_relaxed);
  return {ClockId::host, SourceId::core, uses_counter ? "cycle counter" : "monotonic",
          ticks_per_second};
}

}  // namespace gpuprof::core
