// Sums that a hostile file cannot overflow.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>

#include "core/capture/ids.hpp"

namespace gpuprof::analysis {

using core::time_limit;

template <class T>
constexpr T saturating_add(T a, T b) {
  T sum{};
  if (!__builtin_add_overflow(a, b, &sum)) return sum;
  return b > 0 ? std::numeric_limits<T>::max() : std::numeric_limits<T>::min();
}

/// The sum, which is unknown if a part is.
inline std::optional<std::uint64_t> add_known(std::optional<std::uint64_t> a,
                                              std::optional<std::uint64_t> b) {
  return a && b ? std::optional(saturating_add(*a, *b)) : std::nullopt;
}

}  // namespace gpuprof::analysis
