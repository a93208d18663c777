#pragma once

#include <type_traits>

namespace gpuprof::inline base {

/// The number behind a strong id or any other enumeration.
template <class Enum>
constexpr std::underlying_type_t<Enum> raw(Enum value) {
  return static_cast<std::underlying_type_t<Enum>>(value);
}

}  // namespace gpuprof::inline base
