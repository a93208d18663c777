// The file from `nsys export --type sqlite`.
#pragma once

#include "core/capture/capture.hpp"
#include "import/parsing/input.hpp"

namespace gpuprof::importing {

/// One window for each process.
core::Captures read_nsight(Input& input);

}  // namespace gpuprof::importing
