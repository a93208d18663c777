// The rows of the summary: events added up by name, largest total first.
#pragma once

#include <gpuprof/statistics.hpp>

#include "analysis/timeline.hpp"

namespace gpuprof::analysis {

std::vector<ActivityStats> activity_totals(const Timeline& timeline, bool demangle);

/// For each path, the totals of the operations that were launched directly in it.
std::vector<std::vector<ActivityStats>> activity_totals_by_path(const Timeline& timeline,
                                                                bool demangle);

std::vector<ApiStats> api_totals(const Timeline& timeline);

/// Adds an operation's size to a sum, which becomes unknown if a transfer's size is.
void add_bytes(std::optional<std::uint64_t>& sum, const Timeline& timeline,
               const DeviceOperation& operation);

}  // namespace gpuprof::analysis
