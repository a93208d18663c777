#pragma once

#include <gpuprof/abi.hpp>

#include <chrono>
#include <cstddef>
#include <string>
#include <vector>

namespace gpuprof {

/// How a window records.
struct GPUPROF_ABI Options {
  /// "cuda", "opencl", or "none" for scopes alone. Empty means whichever are usable.
  std::vector<std::string> backends;

  /// How long profile_stop waits for the window's device work.
  std::chrono::milliseconds stop_timeout{10'000};

  /// Bound of the recording buffer, from 64 KiB to 4 GiB. Past it, records are dropped and counted.
  std::size_t buffer_bytes = std::size_t{64} << 20;

  /// Past this size the capture goes to an unlinked file in TMPDIR.
  std::size_t memory_bytes = std::size_t{64} << 20;

  /// Record only the OpenCL events that are passed to gpuprof::track.
  bool opencl_tracked_only = false;
};

/// What profile_start did. True if this call opened a window.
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
