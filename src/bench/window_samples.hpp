#pragma once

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

}  // namespace gpuprof::bench
