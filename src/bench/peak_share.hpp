// A benchmark's hardware counters, and its share of the device's peak.
#pragma once

#include <gpuprof/benchmark.hpp>

#include "analysis/counters/amounts.hpp"

namespace gpuprof::bench {

/// `timeline` must hold one evaluation, and `result` must already have its times and devices.
void add_counters(const analysis::Timeline& timeline, BenchmarkResult& result);

/// What GPUPROF_WORK declares for one of the window's evaluations. Empty unless that covers all
/// their kernels.
std::optional<counters::Amounts> declared_in(const analysis::Timeline& timeline,
                                             std::uint64_t evaluations);

/// Work declared in the options overrides the callable's. Does nothing without either, or on
/// several devices.
void add_declared_share(const BenchmarkOptions& options,
                        const std::optional<counters::Amounts>& by_callable,
                        BenchmarkResult& result);

}  // namespace gpuprof::bench
