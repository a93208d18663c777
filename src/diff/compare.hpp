#pragma once

#include "diff/run.hpp"

namespace gpuprof::diffing {

/// Throws Error if the options cannot be used.
void check_options(const DiffOptions& options);

/// Throws Error for a side without runs.
Diff compare(const std::vector<Run>& base, const std::vector<Run>& current,
             const DiffOptions& options);

}  // namespace gpuprof::diffing
