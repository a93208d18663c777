// What the hooks share with the backend.
#pragma once

#include <atomic>

#include "core/host_clock.hpp"
#include "core/sink.hpp"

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
    enqueues = std::uint64_t{core::raw(sink.window)} << 32;
    unseen_commands = 0;
    for_tracking = sink;
    for_hooks = with_hooks ? sink : core::Sink{};
  }

  static void close() noexcept {
    for_hooks = core::Sink{};
    for_tracking = core::Sink{};
    enqueues |= closed;
  }

  /// The window's enqueues that have not returned yet. After close, it only falls.
  static std::uint32_t enqueues_under_way() {
    const std::uint64_t state = enqueues;
    return count_in(state, false) + count_in(state, true);
  }

  /// Counts the enqueues that are under way now apart from later ones, which may never pause.
  static void set_enqueues_apart() { enqueues ^= second_count; }
  static std::uint32_t enqueues_set_apart() {
    const std::uint64_t state = enqueues;
    return count_in(state, (state & second_count) == 0);
  }

  /// Counts an enqueue as under way, so that stop waits for its command. False once stop has begun.
  class Admission {
   public:
    explicit Admission(core::Sink sink)
        : window_(core::raw(sink.window)), admitted_(sink && change(true)) {}
    Admission(const Admission&) = delete;
    Admission& operator=(const Admission&) = delete;
    ~Admission() {
      if (admitted_) change(false);
    }
    explicit operator bool() const { return admitted_; }

   private:
    bool change(bool enter) {
      std::uint64_t state = enqueues.load(std::memory_order_relaxed);
      do {
        if (state >> 32 != window_ || (enter && (state & closed) != 0)) return false;
        if (enter) unit_ = (state & second_count) != 0 ? 1U << count_bits : 1U;
      } while (!enqueues.compare_exchange_weak(state, enter ? state + unit_ : state - unit_));
      return true;
    }
    std::uint32_t window_;
    std::uint32_t unit_ = 0;
    bool admitted_;
  };

  /// The window's calls of extensions' enqueue functions, less the events handed over for them.
  static inline std::atomic<std::int64_t> unseen_commands{0};

 private:
  static constexpr std::uint64_t closed = std::uint64_t{1} << 31;
  static constexpr std::uint64_t second_count = std::uint64_t{1} << 30;
  static constexpr unsigned count_bits = 15;

  static std::uint32_t count_in(std::uint64_t state, bool second) {
    return static_cast<std::uint32_t>(state >> (second ? count_bits : 0)) &
           ((1U << count_bits) - 1);
  }

  static inline std::atomic<core::Sink> for_hooks{};
  static inline std::atomic<core::Sink> for_tracking{};
  alignas(64) static inline std::atomic<std::uint64_t> last_correlation{0};
  // The window, two flags and two counts, so that an enqueue that outlives its window does not
  // hold up the next.
  static inline std::atomic<std::uint64_t> enqueues{0};
};

/// The record of one API call, and the signals and waits that go with it.
class CallRecord {
 public:
  CallRecord(core::Sink sink, detail::Site& site, const char* name)
      : sink_(sink), site_(site), name_(name) {}

  const core::Sink& sink() const { return sink_; }
  core::Correlation correlation() const { return correlation_; }

  void begin() {
    correlation_ = Recorder::new_correlation();
    start_ = core::HostClock::now();
  }

  void end(std::optional<std::int64_t> result) const {
    const std::int64_t length = core::raw(core::HostClock::now()) - core::raw(start_);
    const core::StringId name = core::Buffer::name_id(sink_.window, site_, name_);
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
  core::Correlation correlation_{};
  core::Stamp start_{};
};

}  // namespace gpuprof::opencl
