// Sums that a hostile file cannot overflow.
#pragma once

#include <cstdint>
#include <limits>

namespace gpuprof::analysis {

/// No time on a time line is larger (73 years), so that a few of them can be added freely.
inline constexpr std::int64_t time_limit = std::int64_t{1} << 61;

template <class T>
constexpr T saturating_add(T a, T b) {
  T sum{};
  if (!__builtin_add_overflow(a, b, &sum)) return sum;
  return b > 0 ? std::numeric_limits<T>::max() : std::numeric_limits<T>::min();
}

}  // namespace gpuprof::analysis
