// CUPTI's continuous PC sampling in one context.
#pragma once

#include "backends/cuda/counters/pc_lines.hpp"
#include "backends/cuda/counters/profiler_api.hpp"

namespace gpuprof::cuda {

/// What has been collected from the hardware, and not yet written.
struct CollectedSamples {
  SampleCounts counts;
  // These count for the whole window.
  std::uint64_t kept = 0;
  std::uint64_t dropped = 0;
  std::uint64_t unattributed = 0;  // in code that CUPTI does not know
  bool has_overflowed = false;
};

/// Failures throw CounterError. For one thread at a time.
class SampledContext {
 public:
  SampledContext(const ProfilerApi& api, CUcontext context, std::uint32_t period)
      : api_(api), context_(context), period_(period) {}

  void start();
  /// Takes what CUPTI has decoded so far. It never waits for the device.
  void collect(CollectedSamples& into);
  /// Stops, takes the rest, and releases the hardware.
  void finish(CollectedSamples& into);
  /// Releases the hardware after a failure.
  void disable() noexcept;

 private:
  /// CUPTI fills in arrays that its client allocates.
  struct DataBuffer {
    void allocate(std::size_t reason_count);

    CUpti_PCSamplingData data{};
    std::vector<CUpti_PCSamplingPCData> counters;
    std::vector<CUpti_PCSamplingStallReason> reasons;
  };

  std::vector<std::uint32_t> list_stall_reasons();
  /// False if the hardware's buffer has overflowed.
  bool drain(CollectedSamples& into);
  void take(DataBuffer& buffer, CollectedSamples& into) const;

  const ProfilerApi& api_;
  CUcontext context_;
  std::uint32_t period_;
  bool is_enabled_ = false;
  std::map<std::uint32_t, std::string> stall_names_;
  DataBuffer configured_;  // CUPTI keeps this one, and leaves the last samples in it
  DataBuffer output_;
};

}  // namespace gpuprof::cuda
