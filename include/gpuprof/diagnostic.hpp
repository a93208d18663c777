// What a profile lacks, and why.
#pragma once

#include <gpuprof/abi.hpp>
#include <gpuprof/events.hpp>

#include <cstdint>
#include <string>
#include <vector>

namespace gpuprof {

/// `warning` and `error` mean that something is missing from the profile; `info` does not.
enum class Severity : std::uint8_t { info = 0, warning = 1, error = 2 };

struct Diagnostic {
  std::string code;  ///< Stable; docs/diagnostics.md lists them.
  Severity severity = Severity::info;
  std::string backend;  ///< "cuda", "opencl", or "core".
  std::string message;
  std::string fix;
};

/// Every scope, API call and device operation is in exactly one of these classes.
struct Completeness {
  std::uint64_t kept = 0;     ///< Recorded with its times.
  std::uint64_t dropped = 0;  ///< Lost; only counted.
  std::uint64_t invalid = 0;  ///< Listed, but it failed or its times are impossible.
  std::uint64_t untimed = 0;  ///< Listed, but its queue gives no times.
  std::uint64_t pending = 0;  ///< Unfinished when profile_stop gave up waiting.
};

/// What a backend can do on this machine.
struct GPUPROF_ABI BackendInfo {
  std::string name;
  bool available = false;
  std::string version;  ///< Of the vendor's libraries, in words.
  std::vector<Device> devices;
  std::vector<Diagnostic> diagnostics;  ///< Cause and fix of whatever is missing.
};

}  // namespace gpuprof
