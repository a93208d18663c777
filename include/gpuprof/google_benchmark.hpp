// Gives a Google Benchmark case device time and counters:
//   void saxpy(benchmark::State& state) { gpuprof::measure(state, [&] { launch(); }); }
//   BENCHMARK(saxpy)->UseManualTime();
#pragma once

#include <gpuprof/gpuprof.hpp>

#include <benchmark/benchmark.h>

#include <algorithm>
#include <tuple>

namespace gpuprof {
namespace detail {

inline void set_counters(::benchmark::State& state, const BenchmarkResult& result) {
  const auto set = [&](const char* name, std::optional<double> value) {
    if (value)
      state.counters[name] = ::benchmark::Counter(*value, ::benchmark::Counter::kAvgThreads);
  };
  set("device_median_ns", result.device_time->median_ns);
  set("device_p25_ns", result.device_time->p25_ns);
  set("device_p75_ns", result.device_time->p75_ns);
  set("device_samples", static_cast<double>(result.samples));
  set("wall_median_ns", result.wall_time->median_ns);
  set("host_median_ns", result.host_time->median_ns);
  set("launches", result.launches);
  set("copied_bytes", result.copied_bytes);
  set("synchronisations", result.synchronisations);
  set("allocations", result.allocations);
  if (result.unevenness.launches != 0) set("uneven_launches", result.unevenness.launches);
  if (result.unevenness.copied_bytes != 0)
    set("uneven_copied_bytes", result.unevenness.copied_bytes);
  if (result.unevenness.synchronisations != 0)
    set("uneven_synchronisations", result.unevenness.synchronisations);
  if (result.core_time) {
    set("core_ran_ns", result.core_time->ran_ns);
    set("core_waited_ns", result.core_time->waited_ns);
    set("needs_cores", result.core_time->needs_cores ? 1 : 0);
  }
  if (result.flops_per_second) set("flops_per_second", result.flops_per_second->at_median);
  if (result.bytes_per_second) set("bytes_per_second", result.bytes_per_second->at_median);
  if (result.items_per_second) set("items_per_second", result.items_per_second->at_median);

  // `gpuprof diff` reads this.
  const Device& device = result.devices.front();
  state.SetLabel((device.is_cpu.value_or(true) ? "CPU: " : "GPU: ") + device.name + "; " +
                 device.driver);
}

}  // namespace detail

/// Takes the place of the case's loop, on one thread. Google Benchmark decides how many times the
/// callable runs, so the options that end the sampling are not used. A failure becomes its error.
template <class Callable>
BenchmarkResult measure(::benchmark::State& state, Callable&& callable,
                        BenchmarkOptions options = {}) {
  // Shared by two runs, of which either may leave a call behind.
  const auto held = std::make_shared<std::tuple<Callable>>(std::forward<Callable>(callable));
  const auto run = [&](std::uint64_t samples) {
    options.min_samples = options.max_samples = samples;
    options.max_time = std::chrono::milliseconds::max();
    return gpuprof::benchmark(
        "Google Benchmark", [held] { static_cast<void>(std::get<0>(*held)()); }, options);
  };

  BenchmarkResult result = run(1);  // the warm-up stays out of the case's own times
  const auto wanted = static_cast<std::uint64_t>(state.max_iterations);
  // Enough samples for `gpuprof diff`, if there are that many iterations.
  const std::uint64_t evaluations = std::max<std::uint64_t>(
      std::min<std::uint64_t>(result.evaluations_per_sample, wanted / 30), 1);
  const std::uint64_t samples =
      std::min<std::uint64_t>((wanted + evaluations - 1) / evaluations, 1'000'000);
  // Exactly as asked: repetitions whose counts differ make Google Benchmark abort.
  const auto iterations = state.max_iterations;
  options.evaluations_per_sample = evaluations;
  options.max_warmup = {};
  while (result && state.KeepRunningBatch(iterations)) {
    result = run(samples);
    if (result)
      state.SetIterationTime(result.device_time->mean_ns * 1e-9 * static_cast<double>(iterations));
  }

  if (result) {
    detail::set_counters(state, result);
  } else {
    std::string message = result.message;
    for (const Diagnostic& diagnostic : result.diagnostics) message += ' ' + diagnostic.message;
    state.SkipWithError(message.c_str());
  }
  return result;
}

}  // namespace gpuprof
