// What the hooks share with the backend.
#pragma once

#include <atomic>

#include "backends/opencl/in_flight.hpp"
#include "core/record/host_clock.hpp"
#include "core/record/stacks/call_stacks.hpp"
#include "core/record/task_scopes.hpp"

namespace gpuprof::opencl {

class Recorder {
 public:
  /// Where hooks write. Empty outside a window, and when only tracked events are wanted.
  static core::Sink hook_sink() { return for_hooks.load(std::memory_order_acquire); }
  /// Where tracked events go. Empty outside a window.
  static core::Sink track_sink() { return for_tracking.load(std::memory_order_acquire); }

  static core::Correlation new_correlation() {
    return core::Correlation{last_correlation.fetch_add(1, std::memory_order_relaxed) + 1};
  }

  static core::Correlation last_correlation_so_far() {
    return core::Correlation{last_correlation.load()};
  }

  static void open(core::Sink sink, bool with_hooks) {
    enqueues.open(sink.window);
    watermark_enqueues.open(sink.window);
    unseen_commands = 0;
    for_tracking = sink;
    for_hooks = with_hooks ? sink : core::Sink{};
  }

  static void close() noexcept {
    for_hooks = core::Sink{};
    for_tracking = core::Sink{};
    enqueues.close();
  }

  /// Counts an enqueue as in flight, so that stop waits for its command. False once stop has begun.
  class Admission {
   public:
    explicit Admission(core::Sink sink)
        : entry_(enqueues, sink.window), for_watermark_(watermark_enqueues, sink.window) {}
    explicit operator bool() const { return static_cast<bool>(entry_); }

   private:
    InFlight::Entry entry_;
    InFlight::Entry for_watermark_;
  };

  // The same enqueues are counted twice: a waiting reader and the drain thread have separate
  // epochs.
  alignas(64) static inline InFlight enqueues;
  static inline InFlight watermark_enqueues;

  /// The window's calls of extensions' enqueue functions, less those whose events were tracked.
  static inline std::atomic<std::int64_t> unseen_commands{0};

 private:
  static inline std::atomic<core::Sink> for_hooks{};
  static inline std::atomic<core::Sink> for_tracking{};
  alignas(64) static inline std::atomic<std::uint64_t> last_correlation{0};
};

/// The record of one API call, and the signals and waits that go with it.
class CallRecord {
 public:
  CallRecord(core::Sink sink, detail::Site& site, const char* name)
      : sink_(sink), site_(site), name_(name) {}

  const core::Sink& sink() const { return sink_; }
  core::Correlation correlation() const { return correlation_; }

  void begin() {
    core::TaskScopes::follow();
    correlation_ = Recorder::new_correlation();
    has_stack_ = core::CallStacks::are_on() && core::CallStacks::is_wanted_for(name_);
    if (has_stack_) core::CallStacks::entering(sink_, correlation_);
    start_ = core::HostClock::now();
  }

  void end(std::optional<std::int64_t> result) const {
    const std::int64_t length = raw(core::HostClock::now()) - raw(start_);
    if (has_stack_) core::CallStacks::returning(sink_);
    const core::StringId name = core::Buffer::name_id(sink_.window, site_, name_, true);
    if (name == core::StringId::none) return sink_.drop();
    sink_.write(core::Call{sink_.source, name, correlation_, start_,
                           std::max<std::int64_t>(length, 0), result});
  }

  void allocation(const void* address, std::uint64_t bytes, MemoryKind memory,
                  bool freed = false) const {
    sink_.write(core::Allocation{sink_.source,
                                 correlation_,
                                 reinterpret_cast<std::uintptr_t>(address),
                                 start_,
                                 {},
                                 bytes,
                                 memory,
                                 {},
                                 freed});
  }

  void signal(const void* event, core::MaybeCount stream) const {
    sink_.write(core::Signal{sink_.source, correlation_, reinterpret_cast<std::uintptr_t>(event), 0,
                             stream});
  }

  void wait(WaitKind kind, core::MaybeCount stream, const void* event = nullptr) const {
    sink_.write(core::Wait{sink_.source, correlation_, kind, 0, stream,
                           event != nullptr
                               ? core::MaybeCount(reinterpret_cast<std::uintptr_t>(event))
                               : std::nullopt});
  }

 private:
  core::Sink sink_;
  detail::Site& site_;
  const char* name_;
  bool has_stack_ = false;
  core::Correlation correlation_{};
  core::Stamp start_{};
};

}  // namespace gpuprof::opencl
