#include "analysis/aggregate/sample_stats.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace gpuprof::analysis {

double quantile(std::span<const double> sorted, double share) {
  const double rank = share * static_cast<double>(sorted.size() - 1);
  const auto below = static_cast<std::size_t>(rank);
  return std::lerp(sorted[below], sorted[std::min(below + 1, sorted.size() - 1)],
                   rank - static_cast<double>(below));
}

double median_of(std::vector<double> samples) {
  std::ranges::sort(samples);
  return quantile(samples, 0.5);
}

// The number of samples below the median is binomial. Its terms are kept as logarithms, since
// the first one underflows from about a thousand samples on.
std::size_t median_bound_rank(std::size_t count, double confidence) {
  double term = -static_cast<double>(count) * std::numbers::ln2;
  double tail = 0;
  std::size_t rank = 0;
  for (; (tail += std::exp(term)) <= (1 - confidence) / 2; ++rank)
    term += std::log(static_cast<double>(count - rank) / static_cast<double>(rank + 1));
  return rank;
}

Timings describe(std::vector<double> samples) {
  std::vector<double> sorted = samples;
  std::ranges::sort(sorted);
  const auto count = static_cast<double>(sorted.size());
  Timings found{.samples_ns = std::move(samples),
                .min_ns = sorted.front(),
                .p25_ns = quantile(sorted, 0.25),
                .median_ns = quantile(sorted, 0.5),
                .p75_ns = quantile(sorted, 0.75),
                .max_ns = sorted.back(),
                .mean_ns = std::accumulate(sorted.begin(), sorted.end(), 0.0) / count};
  const double reach = 1.5 * (found.p75_ns - found.p25_ns);
  double squares = 0;
  for (const double sample : sorted) {
    squares += (sample - found.mean_ns) * (sample - found.mean_ns);
    found.low_outliers += sample < found.p25_ns - reach ? 1 : 0;
    found.high_outliers += sample > found.p75_ns + reach ? 1 : 0;
  }
  if (sorted.size() > 1) found.stddev_ns = std::sqrt(squares / (count - 1));
  if (const std::size_t rank = median_bound_rank(sorted.size(), 0.95))
    found.interval_ns = {sorted[rank - 1], sorted[sorted.size() - rank]};
  return found;
}

}  // namespace gpuprof::analysis
