#pragma once

#include <atomic>
#include <cstdint>
#include <span>

#include "backends/opencl/dispatch.hpp"

namespace gpuprof::opencl {

/// What a command needs to know of its queue.
struct QueueFacts {
  std::uint64_t serial = 0;           // the stream number in reports
  cl_device_id device = nullptr;      // never a sub-device, so it stays valid
  cl_device_id own_device = nullptr;  // valid as long as the queue is
  cl_context context = nullptr;       // only compared
  bool timed = false;
  bool out_of_order = false;
  bool made_before_hooks = false;
  bool on_cpu = false;
};

/// What is known about the queue at one address. Entries are found without locks and never freed;
/// a new queue at the same address takes its entry over.
class Queue {
 public:
  static constexpr std::size_t max_properties = 15;  // with the terminator

  /// Null if the address has never been seen.
  static Queue* find(cl_command_queue handle) noexcept;

  /// The entry of a valid queue, whose properties are queried if it is new. Null if out of memory.
  static Queue* of(cl_command_queue handle) noexcept;

  /// For a queue that was just made. If we `forced` profiling on, `given` is the application's
  /// property list, or nothing for the call that takes none.
  static void created(cl_command_queue handle, bool forced,
                      std::optional<std::span<const cl_queue_properties>> given) noexcept;

  /// Flushes every queue that has had a command since its last release or flush from here.
  static void flush_used();

  /// Whether any queue so far has been on a CPU.
  static bool any_on_cpu();

  /// In a forked child, which must not flush its parent's queues.
  static void forget_use() noexcept;

  QueueFacts facts() const {
    return {serial_,        device_, own_device_,
            context_,       timed(), (flags_ & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0,
            !seen_created_, on_cpu_};
  }
  std::uint64_t serial() const { return serial_; }
  bool timed() const { return (flags_ & CL_QUEUE_PROFILING_ENABLE) != 0; }
  bool alive() const { return references_.load(std::memory_order_relaxed) > 0; }
  bool forced() const { return forced_.load(std::memory_order_relaxed); }

  /// The length of the application's property list, which is copied to `list`.
  std::optional<std::size_t> given_properties(
      std::array<cl_queue_properties, max_properties>& list) const;

  void note_command() { unflushed_.store(true, std::memory_order_relaxed); }
  void note_retain() { references_.fetch_add(1, std::memory_order_relaxed); }
  /// Call before the release itself, which flushes the queue and may destroy it.
  void note_release();

 private:
  explicit Queue(cl_command_queue handle) : handle_(handle) {}
  static Queue* find_or_add(cl_command_queue handle) noexcept;
  void query_properties();

  cl_command_queue handle_;
  Queue* next_ = nullptr;

  // Atomic only because the driver's allocator, which we cannot see, orders an entry's reuse.
  std::atomic<std::uint64_t> serial_{0};
  std::atomic<cl_device_id> device_{nullptr};
  std::atomic<cl_device_id> own_device_{nullptr};
  std::atomic<cl_context> context_{nullptr};
  std::atomic<cl_command_queue_properties> flags_{0};
  std::atomic<bool> forced_{false};
  std::atomic<bool> on_cpu_{false};
  std::atomic<bool> seen_created_{false};
  std::atomic<int> given_count_{-1};
  std::array<std::atomic<cl_queue_properties>, max_properties> given_{};

  std::atomic<int> references_{0};  // the application's
  std::atomic<bool> unflushed_{false};
  SpinLock lock_;  // held briefly, so that a flush cannot race with a release
};

}  // namespace gpuprof::opencl
