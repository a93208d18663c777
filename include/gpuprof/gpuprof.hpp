// gpuprof's C++ API. docs/api.md is the guide.
#pragma once

#include <gpuprof/version.h>
#include <gpuprof/always_on.hpp>
#include <gpuprof/benchmark.hpp>
#include <gpuprof/diff.hpp>
#include <gpuprof/options.hpp>
#include <gpuprof/peaks.hpp>
#include <gpuprof/profile.hpp>
#include <gpuprof/range.hpp>
#include <gpuprof/scope.hpp>
#include <gpuprof/work.hpp>

#include <vector>

struct _cl_event;  // NOLINT(bugprone-reserved-identifier): cl_event, without OpenCL's headers

namespace gpuprof {

/// Optional, early in main: hooks go in now, and set-up cost stays out of the first window.
/// Under an OpenCL loader without layers, call it before creating queues.
GPUPROF_API Status prepare(const Options& options = {}) noexcept;

/// Opens a window. A process has one at a time.
GPUPROF_API Status profile_start(const Options& options = {}) noexcept;

/// Closes the window, waiting up to Options::stop_timeout for the work launched in it.
/// Without a window, returns a profile that holds only a diagnostic.
GPUPROF_API Profile profile_stop() noexcept;

/// What the open window holds so far; recording goes on. It waits up to `wait` for running work,
/// and leaves the rest pending. Without a window, returns a profile that holds only a diagnostic.
GPUPROF_API Profile
snapshot(std::chrono::milliseconds wait = std::chrono::milliseconds(100)) noexcept;

/// Detaches CUPTI, which returns launches to their unprofiled cost. Call it outside a window,
/// while no other thread is using CUDA. It waits for running kernels. The next window attaches
/// again.
GPUPROF_API Status detach() noexcept;

/// Whether a window that the program started is open.
inline bool profiling() noexcept {
  return (__atomic_load_n(&detail::recording_flag, __ATOMIC_RELAXED) & detail::in_own_window) != 0;
}

/// Hands over the event of an OpenCL command that gpuprof cannot see, right after its enqueue.
/// It belongs to the current scope, and the caller keeps its reference. The name is for kernels.
GPUPROF_API void track(_cl_event* event, std::string_view name = {}) noexcept;

/// Probes every backend, as `gpuprof doctor` does. This starts the vendors' drivers and attaches.
GPUPROF_API std::vector<BackendInfo> backends();

/// The version of the loaded library, as "major.minor.patch".
GPUPROF_API const char* version() noexcept;

namespace detail {
GPUPROF_API Profile refused_profile(const Status& status) noexcept;
}

/// Calls `step` once to warm up, then profiles a second call. If `step` throws, the window is
/// closed first. Inside another window, that one goes on and the result holds only a diagnostic.
template <class Callable>
Profile profile(Callable&& step, const Options& options = {}) {
  struct Window {
    bool open;
    ~Window() {
      if (open) profile_stop();
    }
  };
  prepare(options);
  step();
  const Status status = profile_start(options);
  Window window{static_cast<bool>(status)};
  step();
  window.open = false;
  return status ? profile_stop() : detail::refused_profile(status);
}

}  // namespace gpuprof
