// Follows NCCL's calls through the payloads of its NVTX ranges, and ties them to their kernels.
//
// NCCL's profiler plug-in would give the same. But a process has only one, it must be chosen before
// the first communicator, and it adds host functions to graphs.
#pragma once

#include <span>
#include <string>

#include "backends/nvtx/nvtx_abi.hpp"
#include "core/record/sink.hpp"

namespace gpuprof::nvtx {

/// It also works outside windows, so that sequence numbers agree between ranks whose windows
/// differ.
class NcclCalls {
 public:
  // For NVTX calls in NCCL's domain.
  static void on_schema(const Schema& schema) noexcept;
  static void on_push(std::string_view name, std::span<const Payload> payloads) noexcept;
  static void on_pop(std::span<const Payload> payloads) noexcept;

  /// Whether this thread is inside a call of NCCL that launches the kernels of some collectives.
  static bool is_launching() noexcept { return is_launching_; }

  // Call these only then, for each of NCCL's kernels.
  static void on_launch(core::Sink sink, core::Correlation correlation) noexcept;
  /// Returns the encoded records of the collectives that a new graph node serves.
  static std::string on_graph_node();

  static void abandon_after_fork() noexcept;

 private:
  [[gnu::tls_model("initial-exec")]] static inline constinit thread_local bool is_launching_ =
      false;
};

}  // namespace gpuprof::nvtx
