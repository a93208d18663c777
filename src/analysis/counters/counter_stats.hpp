#pragma once

#include "analysis/counters/grouping.hpp"

namespace gpuprof::counters {

KernelsAndScopes<CounterStats> counter_stats(const Launched& launched);

/// In order of time. A kernel without times is listed at its launch.
std::vector<CounterSample> samples_of(const Launched& launched);

}  // namespace gpuprof::counters
