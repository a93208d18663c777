// A benchmark's hardware counters, and its share of the device's peak.
#include <cmath>

#include "analysis/counters/analyses.hpp"
#include "bench/caller.hpp"
#include "bench/window_samples.hpp"

namespace gpuprof::bench {
namespace {

void place(const counters::Amounts& amounts, bool declared, BenchmarkResult& result) {
  if (result.devices.size() != 1 || !result.device_time) return;
  const Device& device = result.devices.front();
  RooflinePoint point;
  point.backend = device.backend;
  point.device = device.index;
  point.calls = static_cast<std::uint64_t>(std::llround(result.launches.value_or(0)));
  point.time_ns = std::llround(result.device_time->median_ns);
  point.declared = declared;
  counters::place_under_roofs(point, amounts, result.device_time->median_ns, device);
  result.roofline = std::move(point);
}

/// The FLOPs and bytes of one evaluation, from the roofline row that covers every sampled kernel.
std::optional<counters::Amounts> amounts_in(const counters::Launched& launched, bool declared,
                                            std::uint64_t evaluations) {
  for (const RooflinePoint& point : counters::roofline_of(launched, {}).scopes) {
    if (point.scope.size() != 1 || point.declared != declared || point.calls_left_out != 0)
      continue;
    counters::Amounts amounts;
    for (const Demand& demand : point.demands)
      amounts[raw(demand.resource)] = demand.amount / static_cast<double>(evaluations);
    return amounts;
  }
  return std::nullopt;
}

counters::Launched launched_in_samples(const analysis::Timeline& timeline) {
  return {timeline, {.scope = std::string(sample_scope)}};
}

}  // namespace

void add_counters(const analysis::Timeline& timeline, BenchmarkResult& result) {
  const counters::Launched launched = launched_in_samples(timeline);
  // An unavailable row, of launches that a filter left out, must not replace a known one.
  const auto put = [](std::optional<double>& known, std::optional<double> value) {
    if (value) known = value;
  };
  const auto stats = counters::counter_stats(launched);
  for (const CounterStats& row : stats.kernels) {
    const auto kernel = std::ranges::find(result.kernels, row.name, &KernelTimings::name);
    if (kernel != result.kernels.end()) put(kernel->counters[row.metric], row.mean);
  }
  for (const CounterStats& row : stats.scopes) {
    if (row.scope.size() == 1 && row.calls_left_out == 0 && result.devices.size() == 1)
      put(result.counters[row.metric], row.total ? row.total : row.mean);
  }
  if (const auto amounts = amounts_in(launched, false, 1)) place(*amounts, false, result);
}

std::optional<counters::Amounts> declared_in(const analysis::Timeline& timeline,
                                             std::uint64_t evaluations) {
  if (timeline.work.empty()) return std::nullopt;
  return amounts_in(launched_in_samples(timeline), true, evaluations);
}

void add_declared_share(const BenchmarkOptions& options,
                        const std::optional<counters::Amounts>& by_callable,
                        BenchmarkResult& result) {
  if (options.flops > 0 || options.bytes > 0) {
    place(counters::declared_amounts(options.flops, options.bytes, options.precision), true,
          result);
  } else if (by_callable) {
    place(*by_callable, true, result);
  }
}

}  // namespace gpuprof::bench
