#pragma once

#include <gpuprof/export.h>

#include <stdexcept>

namespace gpuprof {

/// Thrown by explicit file calls and look-ups, never by recording.
class GPUPROF_API Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace gpuprof
