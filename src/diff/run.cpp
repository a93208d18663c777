#include "diff/run.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "analysis/aggregate/sample_stats.hpp"

namespace gpuprof::diffing {
namespace {

using Type = DiffRow::Type;

/// Collects a run's rows, merging the samples of rows with the same path.
class Gathered {
 public:
  Row& add(Row row, const std::vector<double>& samples_ns) {
    const auto [entry, added] = places_.try_emplace({row.type, row.path}, rows_.size());
    if (added) {
      rows_.emplace_back(std::move(row), std::vector<double>{});
    } else {
      Row& first = rows_[entry->second].first;
      first.evaluations += row.evaluations;
      for (const auto count : {&Row::launches, &Row::bytes, &Row::synchronisations})
        first.*count = std::max(first.*count, row.*count);
    }
    auto& [kept, samples] = rows_[entry->second];
    samples.insert(samples.end(), samples_ns.begin(), samples_ns.end());
    return kept;
  }

  std::vector<Row> take() {
    std::vector<Row> rows;
    for (auto& [row, samples] : rows_) rows.emplace_back(std::move(row)).set_times(samples);
    return rows;
  }

 private:
  std::map<std::pair<Type, std::vector<std::string>>, std::size_t> places_;
  std::vector<std::pair<Row, std::vector<double>>> rows_;
};

}  // namespace

std::optional<Range> range_of(std::vector<double> samples) {
  if (samples.size() < min_samples) return std::nullopt;
  std::ranges::sort(samples);
  if (samples.size() < enough_samples) {
    const double ratio = std::max(samples.back(), 1.0) / std::max(samples.front(), 1.0);
    const double factor = std::pow(ratio, enough_samples - samples.size());
    return Range{samples.front() / factor, samples.back() * factor};
  }
  const std::size_t rank =
      std::max<std::size_t>(analysis::median_bound_rank(samples.size(), 0.99), 1);
  return Range{std::min(samples[rank - 1], analysis::quantile(samples, 0.25)),
               std::max(samples[samples.size() - rank], analysis::quantile(samples, 0.75))};
}

std::vector<double> thinned(std::vector<double> samples) {
  constexpr std::size_t kept = 100;
  std::ranges::sort(samples);
  if (samples.size() <= kept) return samples;
  std::vector<double> quantiles(kept);
  for (std::size_t at = 0; at < kept; ++at)
    quantiles[at] = samples[(2 * at + 1) * samples.size() / (2 * kept)];
  return quantiles;
}

void Row::set_times(const std::vector<double>& samples_ns) {
  samples = samples_ns.size();
  if (samples == 0) return;
  median_ns = analysis::median_of(samples_ns);
  mean_ns =
      std::accumulate(samples_ns.begin(), samples_ns.end(), 0.0) / static_cast<double>(samples);
  quantiles_ns = thinned(samples_ns);
  range = range_of(samples_ns);
  if (samples >= min_for_quartiles) {
    std::vector<double> sorted = samples_ns;
    std::ranges::sort(sorted);
    quickest_ns = {analysis::quantile(sorted, 0.03), analysis::quantile(sorted, 0.14),
                   analysis::quantile(sorted, 0.28)};
  }
  fingerprint = std::hash<std::string_view>{}(
      {reinterpret_cast<const char*>(samples_ns.data()), samples_ns.size() * sizeof(double)});
}

Row& Row::add_host_row() {
  return host.emplace_back(Row{.type = type, .needs_cores = needs_cores, .cores = cores});
}

void add_device(std::vector<Device>& devices, const Device& device) {
  const auto same = [&](const Device& known) {
    return known.name == device.name && known.driver == device.driver;
  };
  if (std::ranges::none_of(devices, same)) devices.push_back(device);
}

Run run_of(std::span<const BenchmarkResult> results) {
  Run run{.is_benchmark = true};
  Gathered rows;
  std::map<std::string, std::vector<double>> host_samples;
  for (const BenchmarkResult& result : results) {
    if (result.status == BenchmarkResult::Status::skipped) continue;
    const auto evaluations =
        static_cast<double>(result.samples) * static_cast<double>(result.evaluations_per_sample);
    const bool needs_cores = result.core_time.value_or(CoreTime{}).needs_cores;
    Row& row = rows.add({.type = Type::benchmark,
                         .path = {result.name},
                         .name = result.name,
                         .needs_cores = needs_cores,
                         .cores = result.core_time,
                         .launches = result.launches,
                         .bytes = result.copied_bytes,
                         .synchronisations = result.synchronisations,
                         .unevenness = result.unevenness,
                         .evaluations = evaluations},
                        result.device_time.value_or(Timings{}).samples_ns);
    if (result.host_time)
      std::ranges::copy(result.host_time->samples_ns,
                        std::back_inserter(host_samples[result.name]));
    if (!result) row.failure = result.message.empty() ? "No cause was given." : result.message;
    for (const KernelTimings& kernel : result.kernels) {
      const bool is_kernel = kernel.kind == ActivityKind::kernel;
      rows.add({.type = is_kernel ? Type::kernel : Type::transfer,
                .path = {result.name, kernel.name},
                .name = result.name + ": " + kernel.name,
                .kernel_name = is_kernel ? kernel.name : "",
                .tally = Tally{.calls = kernel.calls,
                               .step = "evaluation",
                               .steps = 1,
                               .is_of_evaluation = true},
                .needs_cores = needs_cores,
                .cores = result.core_time,
                .launches = is_kernel ? std::optional(kernel.calls) : std::nullopt,
                .unevenness = result.unevenness,
                .evaluations = evaluations},
               kernel.time.samples_ns);
    }
    for (const Device& device : result.devices) add_device(run.devices, device);
    for (Diagnostic diagnostic : result.diagnostics) {
      if (diagnostic.code != "throttled") continue;
      diagnostic.message = result.name + ": " + diagnostic.message;
      run.diagnostics.push_back(std::move(diagnostic));
    }
  }
  run.rows = rows.take();
  for (Row& row : run.rows) {
    if (row.type != Type::benchmark) continue;
    row.total_ns[{}] = row.median_ns.value_or(0);
    if (const auto& samples = host_samples[row.name]; !samples.empty())
      row.add_host_row().set_times(samples);
  }
  return run;
}

}  // namespace gpuprof::diffing
