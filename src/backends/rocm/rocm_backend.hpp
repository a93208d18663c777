#pragma once

#include "backends/backend.hpp"

namespace gpuprof::rocm {

std::unique_ptr<core::Backend> make_backend();

}  // namespace gpuprof::rocm
