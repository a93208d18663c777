#pragma once

#include <string>

#include "backends/opencl/queues.hpp"
#include "core/record/sink.hpp"

namespace gpuprof::opencl {

/// One enqueued command, from its hook to its record.
struct Command {
  Command() {}  // NOLINT(modernize-use-equals-default): or `new` would zero all of it first
  Command(const Command&) = delete;
  Command& operator=(const Command&) = delete;
  ~Command() {
    if (event != nullptr) cl->clReleaseEvent(event);
  }

  /// Sets the kind, and the memories that it implies.
  void set(ActivityKind kind, core::MaybeCount size = {}) {
    using enum MemoryKind;
    config.kind = kind;
    bytes = size;
    const auto between = [&](MemoryKind source, MemoryKind destination) {
      config.source_memory = source;
      config.destination_memory = destination;
    };
    switch (kind) {
      case ActivityKind::copy_htod: return between(host, device);
      case ActivityKind::copy_dtoh: return between(device, host);
      case ActivityKind::copy_dtod: return between(device, device);
      case ActivityKind::copy_htoa: return between(host, array);
      case ActivityKind::copy_atoh: return between(array, host);
      case ActivityKind::copy_atoa: return between(array, array);
      case ActivityKind::copy_atod: return between(array, device);
      case ActivityKind::copy_dtoa: return between(device, array);
      default: return;
    }
  }

  core::WindowId window{};
  core::Correlation correlation{};
  const Dispatch* cl = nullptr;
  cl_event event = nullptr;  // our own reference; null on a queue that gives no times
  QueueFacts queue;
  std::string name;
  core::LaunchConfigDef config;
  core::MaybeCount bytes;
  bool blocking = false;
  bool handed_over = false;
  bool ended_before_call = false;
  Command* next = nullptr;  // in the collector's inbox
};

/// Fills in the name and the local memory of a command that has its window and queue. Never blocks.
/// The answers are cached, since each query takes the driver's lock.
void describe_kernel(Command& command, cl_kernel kernel);

/// Call before any kernel is released, or its local memory changes.
void invalidate_kernel_cache() noexcept;

}  // namespace gpuprof::opencl
