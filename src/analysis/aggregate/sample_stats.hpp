// Statistics of samples that are few enough to keep.
#pragma once

#include <gpuprof/benchmark_result.hpp>

#include <span>

namespace gpuprof::analysis {

/// Needs at least one sample, in order. Interpolates linearly, as NumPy and R do by default.
double quantile(std::span<const double> sorted, double share);

/// Needs at least one sample.
double median_of(std::vector<double> samples);

/// The largest k for which the kth smallest and the kth largest of `count` samples enclose the true
/// median with this confidence. 0 if not even the extremes do.
std::size_t median_bound_rank(std::size_t count, double confidence);

/// Needs at least one sample.
Timings describe(std::vector<double> samples);

}  // namespace gpuprof::analysis
