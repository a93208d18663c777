#pragma once

#include <gpuprof/abi.hpp>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace gpuprof {

/// Hardware counters, on NVIDIA devices through CUDA. docs/counters.md says what is unsafe.
struct GPUPROF_ABI CounterOptions {
  /// Metrics or named sets to read over each kernel. Kernels then run one at a time, may be
  /// replayed, and have no traced times.
  std::vector<std::string> metrics = {};

  /// Only the kernels with one of these names, in which * is any text. Empty means all.
  std::vector<std::string> kernels = {};

  /// Only this many launches of each kernel in a window; 0 for all.
  std::uint64_t max_launches = 0;

  /// Refuses metrics that would run a kernel more than once.
  bool single_pass = false;

  /// Metrics or sets, such as "activity", to sample on the whole device beside the trace. The
  /// hardware serves these or `metrics`, and not both.
  std::vector<std::string> sampled = {};

  /// From 10 us to 1 s.
  std::chrono::microseconds sample_interval{200};

  /// Samples where in each kernel the warps are, beside the trace, for Profile::source. It excludes
  /// `metrics` and `sampled`. The capture then holds the paths of the kernels' source files.
  bool pc_sampling = false;

  /// Each multiprocessor samples one warp every 2 to the power of this many cycles; from 5 to 31.
  std::uint64_t pc_sampling_period = 14;
};

/// Which of the program's CUDA and HIP calls are recorded.
enum class ApiCalls {
  /// All, except that a getter (a call that only reads state, such as cudaGetDevice) is recorded
  /// only for its first 1,000 calls in a window.
  adaptive,
  all,
};

/// Which frames are recorded at each launch, copy, wait and allocation. See docs/stacks.md.
enum class Stacks { off, python, native, all };

/// How a window records.
struct GPUPROF_ABI Options {
  /// "cuda", "opencl", "rocm", "external", or "none" for scopes alone. Empty means all that work.
  std::vector<std::string> backends;

  /// How long profile_stop waits for the window's device work.
  std::chrono::milliseconds stop_timeout{10'000};

  /// Bound of the recording buffer, from 64 KiB to 4 GiB. Past it, records are dropped and counted.
  std::size_t buffer_bytes = std::size_t{64} << 20;

  /// Past this size the capture goes to an unlinked file in TMPDIR.
  std::size_t memory_bytes = std::size_t{64} << 20;

  /// Record only the OpenCL events that are passed to gpuprof::track.
  bool opencl_tracked_only = false;

  /// Writes the capture to this file while recording, so that it survives a crash. The name may
  /// hold %p, %h and %q{VARIABLE}. An existing file is replaced.
  std::string stream_to;

  /// If not zero, a flight recorder: the profile holds only this much of the past, and no more
  /// than memory_bytes of it.
  std::chrono::milliseconds keep_last{0};

  /// The profile holds totals and no single events, so its size does not grow with time.
  bool summary_only = false;

  /// Whether gpuprof may detach from CUDA by itself after this window, where that is safe.
  bool auto_detach = true;

  /// The grace period before that, in which another window starts cheaply.
  std::chrono::milliseconds detach_after{1000};

  /// Whether the program's NVTX and roctx ranges become scopes.
  bool nvtx = true;

  /// Whether migrations of CUDA's managed memory are recorded.
  bool unified_memory = true;

  CounterOptions counters = {};

  /// Frameworks make many getter calls for each kernel, so `all` slows them much more.
  ApiCalls api_calls = ApiCalls::adaptive;

  /// With stacks, a capture also holds the paths of the program's files and its functions' names.
  Stacks stacks = Stacks::off;

  /// On ROCm, also records HSA's calls, queues and packets, and the work of programs that use HSA
  /// without HIP. Start a window or call `prepare` with it before the program first uses the GPU.
  bool hsa = false;
};

/// What a call did. True if it opened a window or, for prepare and detach, did its work.
struct Status {
  enum class Code {
    ok = 0,
    degraded = 1,         ///< Recording, but without a backend that was asked for or is in use.
    already_started = 2,  ///< The window that was open goes on.
    failed = 3,           ///< Nothing is recorded.
  };
  Code code = Code::ok;
  std::string message;  ///< Cause and fix, unless `ok`.

  explicit operator bool() const noexcept { return code == Code::ok || code == Code::degraded; }
};

}  // namespace gpuprof
