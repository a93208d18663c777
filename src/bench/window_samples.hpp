// What a benchmark reads from a recorded window: samples, counters and declared work.
#pragma once

#include "analysis/counters/amounts.hpp"
#include "analysis/timeline/timeline.hpp"
#include "bench/sample.hpp"

namespace gpuprof::bench {

/// A device as BenchmarkOptions::device names it, such as "cuda:0".
struct DeviceId {
  std::string backend;
  std::uint64_t index = 0;

  bool is(const Device& device) const { return device.backend == backend && device.index == index; }
};

struct WindowSamples {
  Samples samples;
  std::vector<Device> devices;  // that ran the samples' work
  bool left_out_work = false;   // work on devices other than the chosen one
};

/// A sample gets what any thread launched from the start of its scope until the Caller's next
/// scope, since a library may launch from threads of its own.
WindowSamples samples_in(const analysis::Timeline& timeline, std::uint64_t evaluations,
                         const std::optional<DeviceId>& only);

/// `timeline` must hold one evaluation, and `result` must already have its times and devices.
void add_counters(const analysis::Timeline& timeline, BenchmarkResult& result);

/// What GPUPROF_WORK declares for one of the window's evaluations. Empty unless that covers all
/// their kernels.
std::optional<counters::Amounts> declared_in(const analysis::Timeline& timeline,
                                             std::uint64_t evaluations);

/// Work declared in the options overrides the callable's. Does nothing without either, or on
/// several devices.
void add_declared_share(const BenchmarkOptions& options,
                        const std::optional<counters::Amounts>& by_callable,
                        BenchmarkResult& result);

}  // namespace gpuprof::bench
