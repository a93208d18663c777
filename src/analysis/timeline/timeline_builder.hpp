#pragma once

#include <gpuprof/report.hpp>

#include <functional>

#include "analysis/timeline/losses.hpp"

namespace gpuprof::analysis {

/// Joins operations to their calls, and calls to their scopes. Accepts any bytes.
Timeline build_timeline(const core::Captures& windows,
                        Attribution attribution = Attribution::thread);

/// The same for one part of a window, without totals or waits. Its losses are added to `losses`.
Timeline build_part(const core::Capture& capture, Losses& losses);

/// The same with waits. Unless the capture has a shift, its first event is placed at `start_ns`.
Timeline build_part(const core::Capture& capture, Losses& losses, Attribution attribution,
                    std::int64_t start_ns);

/// The outermost call with an id, or no_index.
using FindCall = std::function<Index(core::SourceId, core::Correlation)>;

/// Matches one window's waits with its signals, and adds the dependencies to the timeline.
void add_dependencies(Timeline& timeline, std::vector<core::Signal> signals,
                      const std::vector<core::Wait>& waits, const FindCall& find_call);

}  // namespace gpuprof::analysis
