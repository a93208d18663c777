#pragma once

#include <map>

#include "analysis/timeline/process_identity.hpp"

namespace gpuprof::analysis {

using Processes = std::map<ProcessIdentity, core::Captures>;

/// Each process's windows keep their order.
Processes by_process(const core::Captures& windows);

/// What to add to the window's CLOCK_MONOTONIC to get the time of day. Empty if it does not say.
std::optional<std::int64_t> wall_offset_of(const core::Capture& window);

}  // namespace gpuprof::analysis
