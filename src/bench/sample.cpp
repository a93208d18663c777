#include "bench/sample.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "analysis/aggregate/sample_stats.hpp"

namespace gpuprof::bench {
namespace {

std::vector<KernelTimings> kernels_in(const Samples& samples, double evaluations) {
  struct Found {
    std::uint64_t calls = 0;
    std::vector<double> times;
  };
  std::map<std::pair<std::string, ActivityKind>, Found> by_name;
  for (const Sample& sample : samples) {
    for (const auto& [key, kernel] : sample.kernels) {
      Found& found = by_name[key];
      found.calls += kernel.calls;
      found.times.push_back(mean_ns(kernel.total_ns, kernel.calls));
    }
  }
  std::vector<KernelTimings> rows;
  for (auto& [key, found] : by_name) {
    rows.push_back({key.first, key.second, static_cast<double>(found.calls) / evaluations,
                    analysis::describe(std::move(found.times))});
  }
  std::ranges::stable_sort(rows, std::greater{},
                           [](const KernelTimings& row) { return row.calls * row.time.mean_ns; });
  return rows;
}

std::uint64_t launches_in(const Sample& sample) {
  std::uint64_t launches = 0;
  for (const auto& [key, kernel] : sample.kernels)
    launches += key.second == ActivityKind::kernel ? kernel.calls : 0;
  return launches;
}

std::optional<Rate> rate_of(double work, const Timings& time) {
  if (work == 0 || time.min_ns <= 0) return std::nullopt;
  return Rate{work * 1e9 / time.min_ns, work * 1e9 / time.median_ns};
}

}  // namespace

double mean_ns(double total_ns, std::uint64_t count) {
  return std::round(1000 * total_ns / static_cast<double>(count)) / 1000;
}

std::vector<double> times_in(const Samples& samples, double Sample::*time) {
  std::vector<double> times(samples.size());
  std::ranges::transform(samples, times.begin(), time);
  return times;
}

void summarise(const Samples& samples, const BenchmarkOptions& options, BenchmarkResult& result) {
  result.samples = samples.size();
  const auto evaluations = static_cast<double>(samples.size() * result.evaluations_per_sample);
  result.device_time = analysis::describe(times_in(samples, &Sample::device_ns));
  result.wall_time = analysis::describe(times_in(samples, &Sample::wall_ns));
  result.host_time = analysis::describe(times_in(samples, &Sample::host_ns));
  result.kernels = kernels_in(samples, evaluations);

  const auto each = [&](auto&& count_in, double* unevenness = nullptr) -> std::optional<double> {
    std::vector<double> counts;
    for (const Sample& sample : samples) {
      const std::optional<std::uint64_t> count = std::invoke(count_in, sample);
      if (!count) return std::nullopt;
      counts.push_back(static_cast<double>(*count));
    }
    if (unevenness != nullptr) *unevenness = std::ranges::max(counts) - std::ranges::min(counts);
    return std::accumulate(counts.begin(), counts.end(), 0.0) / evaluations;
  };
  result.launches = each(launches_in, &result.unevenness.launches);
  result.copied_bytes = each(&Sample::copied_bytes, &result.unevenness.copied_bytes);
  result.synchronisations = each(&Sample::synchronisations, &result.unevenness.synchronisations);
  result.allocations = each(&Sample::allocations);
  if (result.allocations) result.allocated_bytes = each(&Sample::allocated_bytes);

  CoreTime cores;
  std::uint64_t metered = 0;
  std::uint64_t needing = 0;
  for (const Sample& sample : samples) {
    if (!sample.core_time) continue;
    cores = {cores.ran_ns + sample.core_time->ran_ns,
             cores.waited_ns + sample.core_time->waited_ns};
    metered += result.evaluations_per_sample;
    needing += sample.core_time->needs_cores ? result.evaluations_per_sample : 0;
  }
  if (metered != 0)
    result.core_time = {mean_ns(cores.ran_ns, metered), mean_ns(cores.waited_ns, metered),
                        4 * needing > metered};

  result.flops_per_second = rate_of(options.flops, *result.device_time);
  result.bytes_per_second = rate_of(options.bytes, *result.device_time);
  result.items_per_second = rate_of(options.items, *result.device_time);
}

}  // namespace gpuprof::bench
