// How JSON and the C API spell a comparison's enumerators.
#pragma once

#include <gpuprof/diff.hpp>

#include <array>

namespace gpuprof::diffing {

inline std::string name_of(DiffRow::Type type) {
  return std::array{"total", "scope", "benchmark", "kernel", "transfer"}.at(
      static_cast<std::size_t>(type));
}

inline std::string name_of(DiffRow::Verdict verdict) {
  return std::array{"same", "faster", "slower", "cannot_tell", "new", "vanished"}.at(
      static_cast<std::size_t>(verdict));
}

inline std::string name_of(DiffRow::Gate gate) {
  return std::array{"passed", "cannot_tell", "failed"}.at(static_cast<std::size_t>(gate));
}

}  // namespace gpuprof::diffing
