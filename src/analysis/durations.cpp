#include "analysis/durations.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/arithmetic.hpp"

namespace gpuprof::analysis {
namespace {

/// Linear between the closest ranks, as in NumPy and R by default; halves round up.
std::int64_t percentile(const std::vector<std::int64_t>& sorted, std::size_t percent) {
  const std::size_t rank = (sorted.size() - 1) * percent / 100;
  const auto hundredths = static_cast<std::int64_t>((sorted.size() - 1) * percent % 100);
  if (hundredths == 0) return sorted[rank];
  const std::int64_t step = sorted[rank + 1] - sorted[rank];
  return sorted[rank] + step / 100 * hundredths + (step % 100 * hundredths + 50) / 100;
}

}  // namespace

std::optional<Durations> describe_durations(std::vector<std::int64_t> samples) {
  if (samples.empty()) return std::nullopt;
  std::ranges::sort(samples);

  Durations result;
  result.count = samples.size();
  for (const std::int64_t sample : samples)
    result.total_ns = saturating_add(result.total_ns, sample);
  result.min_ns = samples.front();
  result.max_ns = samples.back();
  result.mean_ns = result.total_ns / static_cast<std::int64_t>(samples.size());
  result.median_ns = percentile(samples, 50);
  result.p25_ns = percentile(samples, 25);
  result.p75_ns = percentile(samples, 75);
  result.p90_ns = percentile(samples, 90);
  result.p95_ns = percentile(samples, 95);
  result.p99_ns = percentile(samples, 99);

  if (samples.size() > 1) {
    const auto count = static_cast<double>(samples.size());
    const double mean = static_cast<double>(result.total_ns) / count;
    double squares = 0;
    for (const std::int64_t sample : samples) {
      const double deviation = static_cast<double>(sample) - mean;
      squares += deviation * deviation;
    }
    result.stddev_ns = std::llround(std::sqrt(squares / (count - 1)));
  }
  return result;
}

}  // namespace gpuprof::analysis
