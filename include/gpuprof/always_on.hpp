// Profiling that can stay on in production. docs/always-on.md is the guide.
#pragma once

#include <gpuprof/options.hpp>
#include <gpuprof/profile.hpp>

namespace gpuprof {

struct GPUPROF_ABI AlwaysOnOptions {
  /// The share of the run for which gpuprof may be active, from 0.0001 to 0.5.
  double budget = 0.01;

  /// About how long each window lasts, from 1 ms to 10 s. With quiet points, it is whole steps.
  std::chrono::milliseconds window{10};

  /// Windows keep only totals, so stream_to, keep_last and counters are refused.
  Options recording = {};
};

/// From now on, records a short window now and then. Call it as early as gpuprof::prepare.
/// The program's own windows still work, and go first.
GPUPROF_API Status always_on_start(const AlwaysOnOptions& options = {}) noexcept;

/// Marks the end of a step, at which no other thread is using CUDA. From the first call on, windows
/// begin and end only here. A CUDA program with several threads gets no window without it.
GPUPROF_API void quiet_point() noexcept;

/// The finished windows so far, whose estimate() is for the run up to now. The mode goes on.
GPUPROF_API Profile always_on_snapshot() noexcept;

/// The same, and ends the mode. If the program marks quiet points, call it at one.
GPUPROF_API Profile always_on_stop() noexcept;

}  // namespace gpuprof
