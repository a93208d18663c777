#pragma once

#include "analysis/losses.hpp"
#include "analysis/timeline.hpp"
#include "core/capture.hpp"

namespace gpuprof::analysis {

/// Joins operations to their calls, and calls to their scopes. Accepts any bytes.
Timeline build_timeline(const core::Captures& windows);

/// The same for one part of a window. Its completeness and diagnostics are left in `losses`.
Timeline build_part(const core::Capture& capture, Losses& losses);

}  // namespace gpuprof::analysis
