#pragma once

#include "core/backend.hpp"

namespace gpuprof::api {

/// The one list of backends.
core::Backends make_backends();

}  // namespace gpuprof::api
