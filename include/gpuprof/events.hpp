// Single events as plain values. Times count from the start of the profile; what is not known is
// an empty optional.
#pragma once

#include <gpuprof/ceilings.hpp>
#include <gpuprof/kinds.hpp>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace gpuprof {

/// Scope names from the outermost inwards. Empty for work in no scope.
using ScopePath = std::vector<std::string>;

/// One operation on a device: a kernel, a copy, a fill and so on.
struct Activity {
  std::string name;  ///< Demangled for a kernel; otherwise like "[CUDA memcpy HtoD]".
  ActivityKind kind = ActivityKind::other;
  std::string backend;
  Timing timing = Timing::kept;
  std::optional<std::int64_t> start_ns;
  std::optional<std::int64_t> duration_ns;

  std::uint64_t device = 0;  ///< As `gpuprof doctor` numbers them.
  std::string device_name;
  std::uint64_t context = 0;
  std::uint64_t stream = 0;       ///< A CUDA stream or an OpenCL queue.
  std::uint64_t correlation = 0;  ///< Shared with the ApiCall that launched it.
  ScopePath scope;

  std::optional<Dim3> grid;         ///< Blocks, or OpenCL work-groups.
  std::optional<Dim3> block;        ///< Threads of a block, or OpenCL's local size.
  std::optional<Dim3> global_size;  ///< OpenCL work-items.
  std::optional<std::uint64_t> registers;
  std::optional<std::uint64_t> static_shared_bytes;
  std::optional<std::uint64_t> dynamic_shared_bytes;
  std::optional<std::uint64_t> local_memory_bytes;  ///< OpenCL: per work-group, with arguments.

  std::optional<std::uint64_t> bytes;
  MemoryKind source_memory = MemoryKind::unknown;
  MemoryKind destination_memory = MemoryKind::unknown;
  std::optional<std::uint64_t> source_device;  ///< Of a peer copy.
  std::optional<std::uint64_t> destination_device;

  /// Of a graph's node: the scope in which it was captured or added, if that was inside a window.
  std::optional<ScopePath> captured_in;

  /// Hardware counters by name. A kernel that was replayed for them has no times.
  std::map<std::string, double> counters = {};
  /// Part of `scope` is that of another thread, for which the launching thread is taken to work.
  bool scope_inferred = false;
};

/// Memory that was allocated inside a window.
struct Allocation {
  std::string backend;
  MemoryKind memory = MemoryKind::unknown;
  std::optional<std::uint64_t> device;  ///< Empty for host memory, and for an OpenCL context's.
  std::uint64_t bytes = 0;
  std::int64_t start_ns = 0;
  std::optional<std::int64_t> freed_ns;  ///< Empty if it outlived its window.
  ScopePath scope;
};

/// One call of a vendor's API on the host.
struct ApiCall {
  std::string name;
  std::string backend;
  Timing timing = Timing::kept;
  std::optional<std::int64_t> start_ns;
  std::optional<std::int64_t> duration_ns;
  std::uint64_t thread = 0;  ///< The system's thread id.
  std::string thread_name;
  std::uint64_t correlation = 0;
  std::optional<std::int64_t> result;  ///< The vendor's status code.
  ScopePath scope;
};

/// One pass through a scope or range.
struct ScopeCall {
  ScopePath path;
  std::optional<std::int64_t> start_ns;
  std::optional<std::int64_t> duration_ns;
  std::uint64_t thread = 0;  ///< On which it began.
  std::string thread_name;
  bool cut = false;  ///< Still open at profile_stop, or older than a flight recorder's past.
  /// What a framework put after this call's name: "#5" of ProfilerStep#5, or an operator's shapes.
  std::string detail = {};
};

/// One dependency: the host, or a stream, waited for something.
struct Wait {
  WaitKind kind = WaitKind::other;
  std::string backend;
  std::uint64_t correlation = 0;        ///< Of the call that asked for the wait.
  std::optional<std::uint64_t> stream;  ///< That waits, or that the host waits for.
  /// The call that recorded the awaited event, and its stream, if that was inside the window.
  std::optional<std::uint64_t> awaited_correlation;
  std::optional<std::uint64_t> awaited_stream;
};

/// What one compute unit (an SM or a CU) holds at a time. Theoretical occupancy follows from it.
struct UnitLimits {
  std::uint64_t warp_size = 0;  ///< Each of these is 0 where it is not known.
  std::uint64_t threads = 0;
  std::uint64_t blocks = 0;
  std::uint64_t registers = 0;
  std::uint64_t shared_bytes = 0;
  std::uint64_t reserved_shared_bytes = 0;  ///< What the driver adds to each block's.
};

struct Device {
  std::string backend;
  std::uint64_t index = 0;
  std::string name;
  std::string driver;
  std::optional<std::uint64_t> compute_units;
  std::optional<std::uint64_t> memory_bytes;
  std::optional<bool> is_cpu = std::nullopt;  ///< Whether it runs on the host's own cores.
  UnitLimits unit_limits = {};
  std::vector<Ceiling> ceilings = {};  ///< Those that were known where it ran.
};

/// A clock that stamped records, and how well it is placed on the profile's time line.
struct Clock {
  std::string backend;
  std::string name;
  std::optional<std::int64_t> uncertainty_ns;
};

}  // namespace gpuprof
