#pragma once

#include "analysis/counters/grouping.hpp"

namespace gpuprof::counters {

/// The issue-slot breakdown of the launches that have the counters of the set "top_down".
KernelsAndScopes<SlotBreakdown> top_down_of(const Launched& launched);

}  // namespace gpuprof::counters
