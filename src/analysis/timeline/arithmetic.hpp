// Sums that a hostile file cannot overflow.
#pragma once

#include <cstdint>
#include <limits>

#include "core/capture/ids.hpp"

namespace gpuprof::analysis {

using core::time_limit;

template <class T>
constexpr T saturating_add(T a, T b) {
  T sum{};
  if (!__builtin_add_overflow(a, b, &sum)) return sum;
  return b > 0 ? std::numeric_limits<T>::max() : std::numeric_limits<T>::min();
}

}  // namespace gpuprof::analysis
