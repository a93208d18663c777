// Confidence intervals for a change in time. docs/diff.md gives the rules and their error rates.
#include <algorithm>
#include <cmath>

#include "analysis/aggregate/sample_stats.hpp"
#include "diff/compare.hpp"

// Noise scales with the time, so distances here are logarithms of ratios.
namespace gpuprof::diffing {
namespace {

// One run cannot show the noise between runs, so we assume these for the difference of two runs.
constexpr double gpu_noise = 0.02;
constexpr double timer_tick_ns = 32;
constexpr double cpu_noise = 0.16;
constexpr double cpu_copy_noise = 1.0;  // other programs share the cache and the memory's bandwidth

// On a CPU, a kernel whose calls scatter by more than this is taken to be memory-bound, and its
// time varies several times as much between runs.
constexpr double steady_scatter = 0.05;
constexpr double scatter_factor = 4;

// The same two limits for a kernel's fastest calls, which were not preempted.
constexpr double steady_quick_scatter = 0.02;
constexpr double quick_scatter_factor = 12;

constexpr double busy_contention = 0.2;

// How much the CPU time of unchanged work varies on a busy machine.
constexpr double core_time_noise = 0.22;

double log_of(double ns) {
  return std::log(std::max(ns, 1.0));
}

struct Estimate {
  double centre = 0;
  double down = 0;
  double up = 0;
  double contention = 0;  // log(1 + run-queue time / running time) of the threads
  std::optional<double> core_time;
  std::optional<Range> quickest;
  std::optional<Range> bounds;  // of the medians of all runs, however their calls scatter
};

std::vector<const Row*> timed_rows(const Side& side) {
  std::vector<const Row*> rows = side.rows;
  std::erase_if(rows, [](const Row* row) { return !row->median_ns; });
  std::ranges::sort(rows, {}, [](const Row* row) { return *row->median_ns; });
  return rows;
}

std::vector<double> medians_of(const std::vector<const Row*>& rows) {
  std::vector<double> medians(rows.size());
  std::ranges::transform(rows, medians.begin(), [](const Row* row) { return *row->median_ns; });
  return medians;
}

/// Combines the scatter within each run with the scatter between runs.
std::optional<Estimate> on_gpu(const std::vector<const Row*>& rows,
                               std::optional<double> run_noise) {
  std::vector<double> downs;
  std::vector<double> ups;
  for (const Row* row : rows) {
    if (!row->range) continue;
    downs.push_back(log_of(*row->median_ns) - log_of(row->range->low));
    ups.push_back(log_of(row->range->high) - log_of(*row->median_ns));
  }
  if (downs.empty() && rows.size() < enough_samples) return std::nullopt;

  const std::vector<double> medians = medians_of(rows);
  const double median = analysis::quantile(medians, 0.5);
  const Range between =
      rows.size() >= enough_samples ? *range_of(medians) : Range{medians.front(), medians.back()};
  const double noise =
      run_noise.value_or(std::max(gpu_noise, 2 * timer_tick_ns / std::max(median, timer_tick_ns)));
  const auto reach = [&](const std::vector<double>& within, double to_end) {
    const double inner = within.empty() ? 0 : analysis::median_of(within);
    return std::hypot(std::hypot(inner, std::log1p(noise) / 2) / std::sqrt(rows.size()), to_end);
  };
  return Estimate{log_of(median), reach(downs, log_of(median) - log_of(between.low)),
                  reach(ups, log_of(between.high) - log_of(median))};
}

/// Other programs only ever add time, so the fastest run stands for all.
std::optional<Estimate> on_cpu(const std::vector<const Row*>& rows,
                               std::optional<double> run_noise) {
  const Row& fastest = *rows.front();
  const auto width = [](Range range) { return log_of(range.high) - log_of(range.low); };
  std::vector<double> scatters;
  for (const Row* row : rows) {
    if (row->range) scatters.push_back(width(*row->range));
  }
  if (scatters.empty() && rows.size() < enough_samples) return std::nullopt;
  const double scatter =
      scatters.empty() ? width(*range_of(medians_of(rows))) : analysis::median_of(scatters);
  // Consecutive runs share the state of the machine, so more of them help only a little.
  const double floor =
      !run_noise && fastest.type == DiffRow::Type::transfer
          ? std::log1p(cpu_copy_noise)
          : std::log1p(run_noise.value_or(cpu_noise)) / std::pow(rows.size(), 0.25);
  const double reach =
      std::max(floor, scatter) / 2 + scatter_factor * std::max(scatter - steady_scatter, 0.0);

  Estimate estimate{log_of(*fastest.median_ns), reach, reach};
  for (const Row* row : rows) {
    if (!row->range) continue;
    const Range own{log_of(row->range->low), log_of(row->range->high)};
    const Range known = estimate.bounds.value_or(own);
    estimate.bounds = {std::min(known.low, own.low), std::max(known.high, own.high)};
  }
  std::optional<double> contention;
  for (const Row* row : rows) {
    if (!row->cores || row->cores->ran_ns <= 0) continue;
    const double own =
        fastest.needs_cores ? std::log1p(row->cores->waited_ns / row->cores->ran_ns) : 0;
    contention = std::min(own, contention.value_or(own));
    estimate.core_time =
        std::min(log_of(row->cores->ran_ns), estimate.core_time.value_or(HUGE_VAL));
  }
  estimate.contention = contention.value_or(0);
  if (fastest.quickest_ns) {
    const auto [least, middle, most] = *fastest.quickest_ns;
    const double quick = width({least, most});
    const double margin = std::max(floor, quick) / 2 +
                          quick_scatter_factor * std::max(quick - steady_quick_scatter, 0.0);
    estimate.quickest = {log_of(middle) - margin, log_of(middle) + margin};
  }
  return estimate;
}

std::optional<Estimate> estimate_of(const Side& side, std::optional<double> run_noise) {
  const std::vector<const Row*> rows = timed_rows(side);
  if (rows.empty()) return std::nullopt;
  return side.on_cpu ? on_cpu(rows, run_noise) : on_gpu(rows, run_noise);
}

/// The least by which `slow` is slower than `fast`.
double least_growth(const Estimate& fast, const Estimate& slow) {
  const double seen = (slow.centre - slow.down) - (fast.centre + fast.up);
  // Contention counts twice, since a program that takes a core also evicts its cache.
  double discounted = seen - 2 * slow.contention;
  // Calls that scatter widely, such as waits for input, can still lie beyond any noise.
  if (fast.bounds && slow.bounds) {
    discounted = std::max(discounted, slow.bounds->low - fast.bounds->high -
                                          std::log1p(cpu_copy_noise) - 2 * slow.contention);
  }
  // On a machine that is not busy, waiting interrupts some calls, and spares the fastest.
  if (slow.contention <= busy_contention && fast.quickest && slow.quickest) {
    const double of_quickest = slow.quickest->low - fast.quickest->high - slow.contention / 2;
    discounted = std::max(discounted, std::min(of_quickest, slow.centre - fast.centre));
  }
  if (!fast.core_time || !slow.core_time || fast.contention < slow.contention / 2)
    return discounted;
  // When both sides ran under a similar load, waiting for cores cannot explain more CPU time.
  const double worked = *slow.core_time - *fast.core_time - std::log1p(core_time_noise);
  const bool interrupted = slow.contention > busy_contention && fast.quickest && slow.quickest;
  const double shown =
      interrupted ? std::max(seen, slow.quickest->low - fast.quickest->high) : seen;
  // The interval must hold the change that is reported.
  return std::max(discounted, std::min({shown, worked, slow.centre - fast.centre}));
}

std::optional<Change> modelled_change(const Side& base, const Side& current,
                                      std::optional<double> run_noise) {
  const std::optional<Estimate> before = estimate_of(base, run_noise);
  const std::optional<Estimate> after = estimate_of(current, run_noise);
  if (!before || !after) return std::nullopt;
  const auto ratio = [](double logarithm) {
    return std::exp(std::clamp(logarithm, -100.0, 100.0));
  };
  return Change{{ratio(least_growth(*before, *after)), ratio(-least_growth(*after, *before))},
                std::max(before->contention, after->contention) > busy_contention};
}

/// With five runs a side, the distance between the sides. With fewer, what every pair of runs
/// shows.
std::optional<Range> change_across_runs(const Side& base, const Side& current,
                                        std::optional<double> run_noise) {
  const std::vector<const Row*> before = timed_rows(base);
  const std::vector<const Row*> after = timed_rows(current);
  if (std::min(before.size(), after.size()) >= enough_samples) {
    // The extremes of five runs hold their median with a probability of 94%. More runs hold it as
    // surely without their outermost ones.
    const auto bounds = [](const std::vector<const Row*>& rows) {
      const std::size_t rank =
          std::max<std::size_t>(analysis::median_bound_rank(rows.size(), 0.9375), 1);
      return Range{std::max(*rows[rank - 1]->median_ns, 1.0),
                   std::max(*rows[rows.size() - rank]->median_ns, 1.0)};
    };
    return Range{bounds(after).low / bounds(before).high, bounds(after).high / bounds(before).low};
  }
  if (before.size() * after.size() == 1) return std::nullopt;
  Range all{HUGE_VAL, 0};
  for (const Row* one : before) {
    for (const Row* other : after) {
      const auto pair = modelled_change({{one}, base.on_cpu}, {{other}, current.on_cpu}, run_noise);
      if (!pair) return std::nullopt;
      all = {std::min(all.low, pair->ratio.low), std::max(all.high, pair->ratio.high)};
    }
  }
  return all;
}

}  // namespace

std::optional<double> median_ns(const Side& side) {
  const std::vector<double> medians = medians_of(timed_rows(side));
  if (medians.empty()) return std::nullopt;
  return side.on_cpu ? medians.front() : analysis::quantile(medians, 0.5);
}

std::optional<Change> change_between(const Side& base, const Side& current,
                                     std::optional<double> run_noise) {
  std::optional<Change> change = modelled_change(base, current, run_noise);
  if (!change) return std::nullopt;
  // More runs must never decide less, so what the runs show by themselves narrows the interval.
  if (const auto shown = change_across_runs(base, current, run_noise)) {
    const double centre =
        std::exp(log_of(median_ns(current).value()) - log_of(median_ns(base).value()));
    change->ratio = {std::max(change->ratio.low, std::min(shown->low, centre)),
                     std::min(change->ratio.high, std::max(shown->high, centre))};
  }
  return change;
}

}  // namespace gpuprof::diffing
