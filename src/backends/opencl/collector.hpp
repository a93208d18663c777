#pragma once

#include <chrono>
#include <deque>
#include <map>
#include <memory>
#include <set>

#include "backends/opencl/command.hpp"
#include "core/record/definitions.hpp"

namespace gpuprof::opencl {

/// Holds one window's commands until their events finish, then writes their records. It polls,
/// because event callbacks are late, wrong or missing for failed commands on several drivers.
class Collector {
 public:
  /// Lock-free, from any thread. Past a bound on waiting commands, it drops and counts.
  static void submit(std::unique_ptr<Command> command, core::Sink sink) noexcept;

  /// From now on, an enqueue may come from an event's callback, under that event's lock.
  static void note_event_callback() noexcept;

  /// Locks the collector for a moment, so that a hook can look at its events.
  class Pause {
   public:
    explicit Pause(std::chrono::milliseconds timeout = std::chrono::milliseconds(20));
    cl_uint references_to(cl_event event) const;
    void release_finished() const noexcept;
    /// Writes every command now, the unfinished ones as pending.
    void write_rest() const noexcept;

   private:
    std::unique_lock<SpinLock> held_;
  };

  explicit Collector(core::Sink sink);
  Collector(const Collector&) = delete;
  Collector& operator=(const Collector&) = delete;
  ~Collector();

  /// Writes what has finished. True if nothing is left.
  bool poll();

  /// Whether a command with an id after `from`, up to `to`, has not been written.
  bool has_outstanding(core::Correlation from, core::Correlation to);

  /// Those commands as the records of pending operations. They stay with the collector.
  std::string as_pending(core::Correlation from, core::Correlation to);

  /// Writes what is left as pending.
  void write_rest_as_pending();

  /// In a forked child, where the events mean nothing.
  static void forget_after_fork() noexcept;

 private:
  struct DeviceClock {
    std::uint64_t index = 0;
    core::ClockId clock{};
    std::optional<cl_ulong> origin;
  };

  using Commands = std::deque<std::unique_ptr<Command>>;

  static void collect_inline(std::uint64_t queue) noexcept;
  void take_inbox();
  void write_finished();
  void write_all();
  void write_first_finished(Commands& commands, std::size_t most);
  bool write_if_finished(const Command& command);
  void read_times(const Command& command, core::Operation& operation);
  /// Fills in the operation from the command. If the buffer is full, counts a loss and fails.
  bool complete(const Command& command, core::Operation& operation);
  DeviceClock& device_of(const Command& command);
  void warn_once(const char* code, const char* message, const char* fix);

  core::Sink sink_;
  core::Definitions definitions_;
  // By queue. An entry stays while it is empty until the next poll, since it is soon used again.
  std::map<std::uint64_t, Commands> waiting_;
  std::map<cl_device_id, DeviceClock> devices_;
  std::set<const char*> warned_;
};

}  // namespace gpuprof::opencl
