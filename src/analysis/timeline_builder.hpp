#pragma once

#include "analysis/timeline.hpp"
#include "core/capture.hpp"

namespace gpuprof::analysis {

/// Joins operations to their calls, and calls to their scopes. Accepts any bytes.
Timeline build_timeline(const core::Captures& windows);

}  // namespace gpuprof::analysis
