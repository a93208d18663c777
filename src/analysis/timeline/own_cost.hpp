// What recording cost the program, estimated from the number of events.
#pragma once

#include "analysis/timeline/timeline.hpp"

namespace gpuprof::analysis {

struct OwnCost {
  std::int64_t ns = 0;    // of host time, over all threads
  bool is_least = false;  // a vendor's part is not known, or kernels were replayed
};

/// Empty for another tool's trace.
std::optional<OwnCost> own_cost_of(const Timeline& timeline);

OwnCost own_cost_of(const Totals& totals, const std::vector<Device>& devices);

}  // namespace gpuprof::analysis
