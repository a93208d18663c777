// How long a benchmark warms up, and how long it samples.
#include <algorithm>
#include <cmath>

#include "analysis/aggregate/sample_stats.hpp"
#include "bench/sample.hpp"
#include "report/render/table.hpp"

namespace gpuprof::bench {
namespace {

using namespace std::chrono_literals;

// A sample this long hides the launch latency at its start, and averages over the timer's ticks.
constexpr double sample_ns = 500'000;
constexpr std::uint64_t max_chosen_evaluations = 1000;
// A sample's records must fit the buffer, and the samples the memory.
constexpr std::uint64_t max_evaluations = 100'000;
constexpr std::uint64_t max_samples = 1'000'000;
constexpr std::size_t min_warmup_samples = 6;

/// The cap keeps "for ever" from overflowing the clock.
Duration bounded(std::chrono::milliseconds time) {
  return std::min<std::chrono::milliseconds>(time, 87600h);
}

/// If the user raised a minimum and left its maximum at the default, raises the maximum to match.
BenchmarkOptions with_limits_raised(BenchmarkOptions options) {
  const BenchmarkOptions usual;
  if (options.max_warmup == usual.max_warmup)
    options.max_warmup = std::max(options.max_warmup, options.min_warmup);
  if (options.max_time == usual.max_time)
    options.max_time = std::max(options.max_time, options.min_time);
  if (options.max_samples == usual.max_samples)
    options.max_samples = std::clamp(options.min_samples, options.max_samples, max_samples);
  if (options.min_time > usual.min_time && options.max_samples == usual.max_samples)
    options.max_samples = max_samples;
  return options;
}

bool needs_single_evaluations(const BenchmarkOptions& options) {
  return options.setup || options.cold_cache;
}

/// Keeps the current number unless it is far off, so that samples stay comparable.
std::uint64_t evaluations_for(const Samples& latest, std::uint64_t current,
                              const BenchmarkOptions& options) {
  if (options.evaluations_per_sample != 0) return options.evaluations_per_sample;
  if (needs_single_evaluations(options)) return 1;
  const double wall = std::max(analysis::median_of(times_in(latest, &Sample::wall_ns)), 1.0);
  const auto wanted =
      std::min(static_cast<std::uint64_t>(std::ceil(sample_ns / wall)), max_chosen_evaluations);
  return wanted > 2 * current || 2 * wanted < current ? wanted : current;
}

/// Compares the last third of at least two times with an earlier third. Returns the change between
/// their medians if it is more than `tolerance`, and more than their scatter explains.
std::optional<double> shift_in(const std::vector<double>& times, bool from_start,
                               double tolerance) {
  const auto third = static_cast<std::ptrdiff_t>(std::max<std::size_t>(times.size() / 3, 1));
  const auto begin = from_start ? times.begin() : times.end() - 2 * third;
  const Timings before = analysis::describe({begin, begin + third});
  const Timings after = analysis::describe({times.end() - third, times.end()});
  if (before.median_ns <= 0) return std::nullopt;
  const double change = after.median_ns / before.median_ns - 1;
  const bool apart = after.p75_ns < before.p25_ns || before.p75_ns < after.p25_ns;
  return apart && std::abs(change) > tolerance ? std::optional(change) : std::nullopt;
}

/// Compilation on the host shows only in the wall time, which is noisier.
bool is_steady(const Samples& samples) {
  return samples.size() < 2 ||
         (!shift_in(times_in(samples, &Sample::device_ns), false, 0.02) &&
          shift_in(times_in(samples, &Sample::wall_ns), false, 0.2).value_or(0) >= 0);
}

std::optional<double> noise_of(const Timings& time) {
  if (!time.interval_ns || time.median_ns <= 0) return std::nullopt;
  return (time.interval_ns->second - time.interval_ns->first) / 2 / time.median_ns;
}

std::string percent(double share) {
  return report::with_decimals(100 * share, 2) + "%";
}

void require_work(const Samples& samples, const BenchmarkOptions& options) {
  if (std::ranges::any_of(samples, [](const Sample& sample) { return !sample.kernels.empty(); }))
    return;
  throw Failure{Status::nothing_launched,
                "The callable launched nothing on " +
                    (options.device.empty() ? "any device" : options.device) +
                    ", as far as gpuprof saw. If it should have, run `gpuprof doctor`."};
}

void warn(BenchmarkResult& result, const char* code, std::string message, const char* fix) {
  result.diagnostics.push_back({code, Severity::warning, "core", std::move(message), fix});
}

/// Returns the evaluations for each sample.
std::uint64_t warm_up(Source& source, const BenchmarkOptions& options, const Progress& progress,
                      BenchmarkResult& result) {
  progress("first call");
  const Samples first = source.take(1, 1, {});
  result.warmup_evaluations = 1;
  if (options.max_warmup == 0ms) return evaluations_for(first, 1, options);

  // The first call may have been nothing but compilation, so it does not choose the number.
  std::uint64_t evaluations = std::max<std::uint64_t>(options.evaluations_per_sample, 1);
  const Duration start = source.now();
  for (Samples history;;) {
    progress("warming up");
    Samples batch = source.take(evaluations, history.empty() ? min_warmup_samples : 50, 10ms);
    result.warmup_evaluations += batch.size() * evaluations;
    const std::uint64_t wanted = evaluations_for(batch, evaluations, options);
    std::ranges::move(batch, std::back_inserter(history));

    const Duration spent = source.now() - start;
    const bool ready = wanted == evaluations && history.size() >= min_warmup_samples &&
                       spent >= bounded(options.min_warmup) && is_steady(history);
    if (ready || spent >= bounded(options.max_warmup)) {
      require_work(history, options);
      if (!is_steady(history)) {
        warn(result, "not_settled", "Times were still changing when the warm-up ended.",
             "Raise BenchmarkOptions::max_warmup.");
      }
      return wanted;
    }
    if (std::exchange(evaluations, wanted) != wanted) history.clear();
  }
}

Samples sample(Source& source, std::uint64_t evaluations, const BenchmarkOptions& options,
               const Progress& progress) {
  Samples samples;
  const Duration start = source.now();
  for (Duration spent{};;) {
    Samples batch = source.take(evaluations, options.max_samples - samples.size(),
                                std::min<Duration>(50ms, bounded(options.max_time) - spent));
    std::ranges::move(batch, std::back_inserter(samples));
    spent = source.now() - start;
    const Timings time = analysis::describe(times_in(samples, &Sample::device_ns));
    const std::optional<double> noise = noise_of(time);
    const bool enough = samples.size() >= options.min_samples &&
                        spent >= bounded(options.min_time) && noise &&
                        *noise <= options.noise_target;
    if (enough || samples.size() >= options.max_samples || spent >= bounded(options.max_time))
      return samples;
    progress(report::counted(samples.size(), "sample") + ", " + report::time_text(time.median_ns) +
             (noise ? " ± " + percent(*noise) : ""));
  }
}

void warn_if_unreliable(const BenchmarkOptions& options, BenchmarkResult& result) {
  const Timings& time = *result.device_time;
  const std::optional<double> noise = noise_of(time);
  if (!noise || *noise > options.noise_target ||
      result.samples < std::min(options.min_samples, options.max_samples)) {
    warn(result, "noisy",
         "Sampling ended at its limit, after " + report::counted(result.samples, "sample") +
             (noise ? ", with the median known to ±" + percent(*noise) + "." : "."),
         "Raise BenchmarkOptions::max_time or max_samples, or use a quieter machine.");
  }
  if (const auto shift =
          result.samples >= 12 ? shift_in(time.samples_ns, true, 0.02) : std::nullopt) {
    warn(result, "drifting",
         "The last samples were " + percent(std::abs(*shift)) +
             (*shift > 0 ? " slower" : " faster") +
             " than the first, so the interval is too narrow.",
         "Raise BenchmarkOptions::min_warmup, lock the clocks, or reset the data in a set-up.");
  }
  if (result.core_time && result.core_time->waited_ns > 0.25 * result.core_time->ran_ns) {
    warn(result, "busy_host",
         "The device is the CPU, and its threads often had to wait for a core.",
         "Stop other programs, or give the driver fewer threads.");
  }
}

}  // namespace

std::string options_error(const BenchmarkOptions& options) {
  for (const double figure : {options.flops, options.bytes, options.items, options.noise_target}) {
    if (!std::isfinite(figure) || figure < 0)
      return "flops, bytes, items and noise_target must be finite, and not negative";
  }
  if (options.precision > Resource::l1 || is_memory(options.precision))
    return "precision must be a kind of arithmetic";
  if (std::min({options.min_warmup, options.max_warmup, options.min_time, options.max_time}) < 0ms)
    return "min_warmup, max_warmup, min_time and max_time must not be negative";
  if (options.timeout && *options.timeout <= 0ms) return "timeout must be positive";
  if (!options.timeout && options.recording.stop_timeout <= 0ms)
    return "recording.stop_timeout must be positive, unless timeout is set";
  if (options.max_samples == 0 || options.max_samples > max_samples)
    return "max_samples must be from 1 to 1,000,000";
  if (options.evaluations_per_sample > max_evaluations)
    return "evaluations_per_sample must be at most 100,000";
  if (options.evaluations_per_sample > 1 && needs_single_evaluations(options))
    return "evaluations_per_sample must be 0 or 1 with a set-up or a cold cache";
  if (options.repetitions == 0) return "repetitions must be at least 1";
  const Options& recording = options.recording;
  if (recording.summary_only || recording.keep_last != 0ms || !recording.stream_to.empty())
    return "recording must keep its events: leave summary_only, keep_last and stream_to alone";
  return {};
}

void measure(Source& source, const BenchmarkOptions& options, const Progress& progress,
             BenchmarkResult& result) {
  const BenchmarkOptions raised = with_limits_raised(options);
  const std::uint64_t evaluations = warm_up(source, raised, progress, result);
  const Samples samples = sample(source, evaluations, raised, progress);
  require_work(samples, raised);
  result.evaluations_per_sample = evaluations;
  summarise(samples, raised, result);
  warn_if_unreliable(raised, result);
}

}  // namespace gpuprof::bench
