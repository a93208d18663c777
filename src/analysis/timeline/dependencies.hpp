#pragma once

#include <functional>

#include "analysis/timeline/timeline.hpp"

namespace gpuprof::analysis {

/// The outermost call with an id, or no_index.
using FindCall = std::function<Index(core::SourceId, core::Correlation)>;

/// Matches one window's waits with its signals, and adds the dependencies to the timeline.
void add_dependencies(Timeline& timeline, std::vector<core::Signal> signals,
                      const std::vector<core::Wait>& waits, const FindCall& find_call);

}  // namespace gpuprof::analysis
