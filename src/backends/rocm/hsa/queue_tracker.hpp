// Follows HSA's queues, and each packet and copy from its submission to its completion.
//
// It reads a queue's new packets just before their doorbell rings, and does not use ROCr's
// intercept queues, which cost much more and corrupt the heap in ROCm 7.2. Times come from a
// packet's completion signal. The only change to a packet is a signal for one that has none.
#pragma once

#include "backends/rocm/hsa/api_table.hpp"

namespace gpuprof::rocm::hsa {

/// Any thread may call these. One lock guards the state.
class QueueTracker {
 public:
  // From the runtime, and from the wrappers. Out of memory, these count a loss.

  static void runtime_starts() noexcept;
  static void runtime_ends() noexcept;
  static void add_queue(Queue* queue, Word agent, bool is_of_runtime) noexcept;
  static void add_kernel(Word symbol, Word kernel) noexcept;
  /// Returns whether the signal is a doorbell.
  static bool before_store(const Caller& caller, Word signal, Word value) noexcept;
  /// Returns the copy's signal if it is now followed, and otherwise 0.
  static Word before_copy(const Caller& caller, const Arguments& arguments) noexcept;
  static void copy_failed(Word signal) noexcept;
  /// For a copy or fill whose device work the runtime does not expose.
  static void before_unseen_work(const Caller& caller) noexcept;
  static void before_wait(const Caller& caller, Word signal) noexcept;
  static void before_signal_ends(Word signal) noexcept;
  static void before_queue_ends(const Queue* queue) noexcept;

  // From the backend.

  /// Device times are written on `clock`, in nanoseconds since `origin_ns`.
  static void open(core::Sink sink, core::ClockId clock, std::uint64_t origin_ns);
  /// Writes what has finished.
  static void poll();
  /// Whether a kernel or copy of a call after `from`, and up to `to`, is unfinished.
  static bool has_outstanding(std::uint64_t from, std::uint64_t to);
  /// Encoded records that stand for the unfinished work of the calls in that interval.
  static std::string pending_records(std::uint64_t from, std::uint64_t to);
  /// Writes what is unfinished as pending. Returns whether there was work that no other API traces.
  static bool close();
  static void forget_after_fork() noexcept;
};

}  // namespace gpuprof::rocm::hsa
