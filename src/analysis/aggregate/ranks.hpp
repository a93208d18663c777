// A profile's processes side by side.
#pragma once

#include <gpuprof/diagnostic.hpp>
#include <gpuprof/statistics.hpp>

#include "core/capture/capture.hpp"

namespace gpuprof::analysis {

struct RankComparison {
  std::vector<RankStats> rows;
  std::vector<Spread>
      spread;  // the totals first, then by the time between the slowest and the mean
  std::optional<std::size_t> straggler;
  std::size_t deciding = 0;  // the row of `spread` that names the straggler
  std::vector<Diagnostic> diagnostics;
};

/// Builds one process's timeline at a time, to bound the memory.
RankComparison compare_ranks(const core::Captures& windows, bool demangled);

}  // namespace gpuprof::analysis
