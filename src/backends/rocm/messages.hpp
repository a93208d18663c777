// The hook's messages to the correlation tracker, from the program's and the runtime's threads.
#pragma once

#include <variant>

#include "backends/rocm/hip_library.hpp"
#include "backends/rocm/layout.hpp"
#include "core/capture/records.hpp"

namespace gpuprof::rocm {

struct Stream {
  int device = 0;
  void* handle = nullptr;    // null for a default stream
  std::uint32_t thread = 0;  // whose per-thread default stream it is

  auto operator<=>(const Stream&) const = default;
};

/// A call that uses a stream has begun.
struct Entered {
  std::uint64_t correlation = 0;
  Role role = Role::other;
  Stream stream;
  std::uint64_t event = 0;
  core::LaunchConfigDef config;  // as far as the arguments say
  core::MaybeCount bytes;
};

/// A call that launches work has returned.
struct Returned {
  std::uint64_t correlation = 0;
  std::uint64_t commands = 0;  // for which records will come; a graph counts as one
  std::string kernel;
  core::MaybeCount registers;
  core::MaybeCount static_shared_bytes;
};

/// The runtime's record of a command. It may come before its call has returned.
struct Finished {
  std::uint64_t correlation = 0;
  std::uint32_t command = 0;  // in OpenCL's codes, which the runtime uses inside
  bool is_kernel = false;
  std::uint64_t start_ns = 0;
  std::uint64_t end_ns = 0;
  std::uint32_t node = 0;
  std::uint64_t queue = 0;
  std::string kernel;
  std::uint64_t bytes = 0;
};

/// The result of flushing one stream.
struct Flushed {
  std::uint32_t ticket = 0;
  bool done = false;  // or else it must be tried again
};

struct Message {
  core::WindowId window{};
  std::variant<Entered, Returned, Finished, Flushed> content;
};

}  // namespace gpuprof::rocm
