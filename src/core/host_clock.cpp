#include "core/host_clock.hpp"

#include <cstdlib>
#include <fstream>
#include <string>

namespace gpuprof::core {
namespace {

constexpr std::uint64_t nanoseconds_per_second = 1'000'000'000;

ClockPair first_pair;  // the far end of the base line over which the rate is estimated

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
    const char* choice = secure_getenv("GPUPROF_CLOCK");
    const bool refused = choice != nullptr && std::string_view(choice) == "monotonic";
    uses_counter = !refused && kernel_trusts_counter();
    first_pair = measure_pair(ClockId::host, [] { return stamp_since(0, ticks()); });
    return true;
  }();
}

ClockDef HostClock::restart() {
  origin.store(ticks(), std::memory_order_relaxed);
  if (!uses_counter) return {ClockId::host, SourceId::core, "monotonic", nanoseconds_per_second};

  const ClockPair pair = measure_pair(ClockId::host, [] { return stamp_since(0, ticks()); });
  const double rate = static_cast<double>(raw(pair.stamp) - raw(first_pair.stamp)) /
                      static_cast<double>(pair.monotonic_ns - first_pair.monotonic_ns + 1);
  return {ClockId::host, SourceId::core, "cycle counter",
          static_cast<std::uint64_t>(rate > 0 ? rate * nanoseconds_per_second : 0)};
}

}  // namespace gpuprof::core
