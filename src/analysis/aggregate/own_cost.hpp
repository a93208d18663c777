// The overhead model: what recording cost the program, estimated from the number of events.
#pragma once

#include "analysis/timeline/timeline.hpp"

namespace gpuprof::analysis {

struct OwnCost {
  std::int64_t ns = 0;          // of host time, over all threads
  bool is_lower_bound = false;  // a driver's share is not known
};

OwnCost own_cost_of(const Totals& totals, const DeclaredFacts& facts,
                    const std::vector<Device>& devices);

/// Empty for another tool's trace.
inline std::optional<OwnCost> own_cost_of(const Timeline& timeline) {
  if (timeline.facts.has(Fact::imported)) return std::nullopt;
  return own_cost_of(timeline.totals, timeline.facts, timeline.devices);
}

}  // namespace gpuprof::analysis
