#pragma once

#include "analysis/timeline/losses.hpp"
#include "analysis/timeline/timeline.hpp"
#include "core/capture/capture.hpp"

namespace gpuprof::analysis {

/// Joins operations to their calls, and calls to their scopes. Accepts any bytes.
Timeline build_timeline(const core::Captures& windows);

/// The same for one part of a window, without totals or waits. Its losses are added to `losses`.
Timeline build_part(const core::Capture& capture, Losses& losses);

}  // namespace gpuprof::analysis
