// A launch-bound program under always-on mode: how much it slows, and how near the estimates are to
// a full trace of the same steps. Usage: cuda_always_on_benchmark [SECONDS [BUDGET]]
// With "coverage [RUNS]", it counts how often the stated errors of many short runs hold the truth.
#include <gpuprof/gpuprof.hpp>

#include <cmath>
#include <numeric>
#include <random>

#include "cuda_device.cuh"
#include "measure.hpp"

template <int Cycles>
__global__ void spin() {
  for (const long long start = clock64(); clock64() - start < Cycles;) {
  }
}

namespace {

using example::check;
using example::expect;
using measure::Samples;

constexpr std::array kernels{spin<3000>, spin<2000>, spin<1000>, spin<500>, spin<100>};
constexpr std::array kernel_names{"<3000>", "<2000>", "<1000>", "<500>", "<100>"};
using ByKernel = std::array<double, kernels.size()>;

/// 200 short kernels in a random mix, which `drift` tilts. Adds them to the counts.
void launch_mix(unsigned seed, double drift, cudaStream_t stream, ByKernel& launches) {
  std::minstd_rand random(seed * 2654435761U | 1U);
  std::discrete_distribution<std::size_t> choose{2 + drift, 2 - drift / 2, 2, 2, 2};
  GPUPROF_SCOPE("step");
  for (int launch = 0; launch < 200; ++launch) {
    const std::size_t kernel = choose(random);
    check(cudaLaunchKernel(kernels.at(kernel), 1, 1, nullptr, 0, stream));
    ++launches.at(kernel);
  }
  check(cudaStreamSynchronize(stream));
}

/// Step `number` is always the same, and the mix drifts over the run.
void step(unsigned number, cudaStream_t stream) {
  ByKernel launches{};
  launch_mix(number, std::sin(number / 20'000.0), stream, launches);
}

/// Each step's nanoseconds, with all that gpuprof does between them.
Samples run_for(double seconds, bool marked, cudaStream_t stream) {
  Samples steps;
  steps.reserve(1 << 20);
  double total = 0;
  while (total < 1e9 * seconds) {
    steps.push_back(measure::ns_each(1, [&] {
      step(static_cast<unsigned>(steps.size()), stream);
      if (marked) gpuprof::quiet_point();
    }));
    total += steps.back();
  }
  return steps;
}

double mean_of(const Samples& steps) {
  return std::accumulate(steps.begin(), steps.end(), 0.0) / static_cast<double>(steps.size());
}

/// The time over what it would be if every step took the median of the 500 around it. A launch's
/// cost wanders by several percent over seconds, and this leaves that out.
double excess_of(const Samples& steps) {
  Samples usual;
  for (auto first = steps.begin(); first != steps.end();) {
    const auto last = first + std::min<std::ptrdiff_t>(500, steps.end() - first);
    usual.insert(usual.end(), last - first, measure::quantile({first, last}, 0.5));
    first = last;
  }
  return mean_of(steps) / mean_of(usual);
}

void print_steps(const char* title, const Samples& steps) {
  std::printf("%-28s %8zu %10.1f %10.1f %9.4f\n", title, steps.size(), mean_of(steps) / 1e3,
              measure::quantile(steps, 0.5) / 1e3, excess_of(steps));
}

/// The estimate's run had `scale` times as many steps as the full trace.
void print_beside(const gpuprof::Estimate& estimate, const gpuprof::Summary& full, double scale) {
  double total = 0;
  for (const auto& row : full.gpu_activities) total += static_cast<double>(row.time->total_ns);
  const gpuprof::Sampling& sampling = estimate.sampling.value();
  std::printf(
      "%lu windows, active for %.2f%%\n  Share: estimate, full trace    Time: estimate over full "
      "trace\n",
      sampling.windows,
      100.0 * static_cast<double>(sampling.active_ns) / static_cast<double>(sampling.run_ns));
  for (const gpuprof::Estimated& one : estimate.gpu_activities) {
    const auto row = std::find_if(full.gpu_activities.begin(), full.gpu_activities.end(),
                                  [&](const auto& other) { return other.name == one.name; });
    expect(row != full.gpu_activities.end(), "the same kernels in both");
    const auto ns = static_cast<double>(row->time->total_ns);
    std::printf("  %5.2f%% +- %4.2f   %5.2f%%        %5.3f +- %5.3f   %s\n", 100 * one.share->value,
                100 * one.share->error.value_or(NAN), 100 * ns / total,
                one.gpu_ns.value / ns / scale, one.gpu_ns.error.value_or(NAN) / ns / scale,
                one.name.c_str());
  }
}

void compare(double seconds, const gpuprof::AlwaysOnOptions& options) {
  example::require_cuda_device();
  const example::Stream stream = example::make_stream();
  gpuprof::Options no_device;
  no_device.backends = {"none"};
  gpuprof::prepare(no_device);  // so that gpuprof's threads are not pinned too
  measure::pin();
  run_for(1, false, stream.get());

  std::printf("%-28s %8s %10s %10s %9s\n", "", "Steps", "Mean, us", "Median", "Excess");
  std::vector<std::pair<gpuprof::Estimate, std::size_t>> runs;
  for (const bool marked : {true, false}) {
    print_steps("unprofiled", run_for(seconds / 6, false, stream.get()));
    expect(static_cast<bool>(gpuprof::always_on_start(options)), "always-on mode to start");
    const Samples steps = run_for(seconds, marked, stream.get());
    const gpuprof::Profile profile = gpuprof::always_on_stop();
    expect(profile.complete(), "a complete profile:\n" + profile.estimate().text());
    print_steps(marked ? "always on, at quiet points" : "always on, timed", steps);
    runs.emplace_back(profile.estimate(), steps.size());
  }
  const Samples unprofiled = run_for(seconds / 6, false, stream.get());
  print_steps("unprofiled", unprofiled);

  gpuprof::Options totals;
  totals.summary_only = true;
  gpuprof::profile_start(totals);
  Samples traced;
  while (traced.size() < runs[0].second) {
    traced.push_back(
        measure::ns_each(1, [&] { step(static_cast<unsigned>(traced.size()), stream.get()); }));
  }
  const gpuprof::Profile full = gpuprof::profile_stop();
  expect(full.complete(), "a complete trace");
  print_steps("a full trace", traced);
  const auto steps = static_cast<double>(traced.size());
  std::printf("It added %.0f us to a step, and its report says %.0f.\n",
              (mean_of(traced) - mean_of(unprofiled)) / 1e3,
              static_cast<double>(full.own_cost_ns().value()) / steps / 1e3);
  for (const auto& [estimate, count] : runs) {
    std::printf("\n%s: ", estimate.sampling->steps != 0 ? "At quiet points" : "Timed");
    print_beside(estimate, full.summary(), static_cast<double>(count) / steps);
  }
}

std::size_t kernel_named(const std::string& name) {
  const auto is_in_name = [&](const char* part) { return name.find(part) != std::string::npos; };
  return std::find_if(kernel_names.begin(), kernel_names.end(), is_in_name) - kernel_names.begin();
}

/// How many estimates of one quantity held the truth, and their relative errors.
struct Coverage {
  int held = 0;
  Samples stated;
  Samples actual;

  void add(const gpuprof::Approximate& estimate, double truth) {
    held += std::abs(estimate.value - truth) <= estimate.error.value_or(0) ? 1 : 0;
    stated.push_back(estimate.error.value_or(0) / truth);
    actual.push_back(std::abs(estimate.value - truth) / truth);
  }
  void print(const char* mode, const char* quantity) const {
    std::printf("%-14s %-7s %4d of %-4zu %11.1f%% %11.1f%%\n", mode, quantity, held, stated.size(),
                100 * measure::quantile(stated, 0.5), 100 * measure::quantile(actual, 0.5));
  }
};

/// The true counts are the program's own, and the true time of each kernel comes from a full trace.
void measure_coverage(unsigned runs) {
  example::require_cuda_device();
  const example::Stream stream = example::make_stream();
  constexpr unsigned steps = 1500;
  ByKernel mean_ns{};
  const gpuprof::Summary full = gpuprof::profile([&] {
                                  for (unsigned n = 0; n < 300; ++n) step(n, stream.get());
                                }).summary();
  for (const auto& row : full.gpu_activities)
    mean_ns.at(kernel_named(row.name)) = row.time->mean_ns;
  expect(static_cast<bool>(gpuprof::detach()), "a detach");

  std::printf("%-22s %12s %12s %12s\n", "", "Within error", "Stated error", "True error");
  for (const bool marked : {true, false}) {
    std::array<Coverage, 3> found;
    std::uint64_t windows = 0;
    for (unsigned run = 0; run < runs; ++run) {
      ByKernel launches{};
      expect(static_cast<bool>(gpuprof::always_on_start({0.5})), "always-on mode to start");
      if (marked) gpuprof::quiet_point();
      for (unsigned n = 0; n < steps; ++n) {
        launch_mix(run * steps + n, std::sin(run + 3.0 * n / steps), stream.get(), launches);
        if (marked) gpuprof::quiet_point();
      }
      const gpuprof::Estimate estimate = gpuprof::always_on_stop().estimate();
      expect(estimate.gpu_activities.size() == kernels.size(), "an estimate for each kernel");
      windows += estimate.sampling.value().windows;
      const double total =
          std::inner_product(launches.begin(), launches.end(), mean_ns.begin(), 0.0);
      for (const gpuprof::Estimated& one : estimate.gpu_activities) {
        const std::size_t kernel = kernel_named(one.name);
        found[0].add(one.calls, launches.at(kernel));
        found[1].add(one.gpu_ns, launches.at(kernel) * mean_ns.at(kernel));
        found[2].add(one.share.value(), launches.at(kernel) * mean_ns.at(kernel) / total);
      }
    }
    const char* mode = marked ? "Quiet points" : "Timed";
    found[0].print(mode, "calls");
    found[1].print(mode, "time");
    found[2].print(mode, "share");
    std::printf("%.1f windows in a run\n", static_cast<double>(windows) / runs);
  }
}

}  // namespace

int main(int argc, char** argv) {
  return example::exit_status_of([&] {
    std::setvbuf(stdout, nullptr, _IOLBF, 0);
    if (argc > 1 && std::string(argv[1]) == "coverage")
      return measure_coverage(argc > 2 ? static_cast<unsigned>(std::stoul(argv[2])) : 20);
    gpuprof::AlwaysOnOptions options;
    if (argc > 2) options.budget = std::stod(argv[2]);
    compare(argc > 1 ? std::stod(argv[1]) : 45, options);
  });
}
