#pragma once

#include "backends/backend.hpp"

namespace gpuprof::cuda {

/// CUPTI has one set of callbacks for a process, so only one of these may be attached at a time.
std::unique_ptr<core::Backend> make_backend();

}  // namespace gpuprof::cuda
