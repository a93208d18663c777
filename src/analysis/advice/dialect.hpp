#pragma once

#include "analysis/timeline/timeline.hpp"

namespace gpuprof::advice {

/// One fix, in the terms of each API or framework that needs its own.
struct Wording {
  const char* any;
  const char* cuda = nullptr;
  const char* hip = nullptr;
  const char* opencl = nullptr;
  const char* pytorch = nullptr;
  const char* jax = nullptr;
};

/// What a program is written in, going by its backend and the names of its kernels and scopes.
class Dialect {
 public:
  explicit Dialect(const analysis::Timeline& timeline);

  /// The framework's wording, or else the backend's, or else the general one.
  std::string word(const Wording& wording) const;

 private:
  const char* Wording::*framework_ = nullptr;
  const char* Wording::*backend_ = nullptr;
};

}  // namespace gpuprof::advice
