#pragma once

#include "backends/backend.hpp"

namespace gpuprof::api {

/// The one list of backends.
core::Backends make_backends();

}  // namespace gpuprof::api
