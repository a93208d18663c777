#pragma once

#include <gpuprof/statistics.hpp>

#include <optional>
#include <vector>

namespace gpuprof::analysis {

/// Empty for no samples.
std::optional<Durations> describe_durations(std::vector<std::int64_t> samples);

}  // namespace gpuprof::analysis
