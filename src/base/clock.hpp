#pragma once

#include <cstdint>
#include <ctime>

namespace gpuprof::inline base {

inline std::int64_t read_clock_ns(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return now.tv_sec * std::int64_t{1'000'000'000} + now.tv_nsec;
}

inline std::int64_t monotonic_ns() {
  return read_clock_ns(CLOCK_MONOTONIC);
}

}  // namespace gpuprof::inline base
