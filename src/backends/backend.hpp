// What a vendor's backend implements. docs/backends.md walks through adding one.
#pragma once

#include <gpuprof/counters.hpp>
#include <gpuprof/diagnostic.hpp>
#include <gpuprof/options.hpp>

#include <algorithm>
#include <functional>
#include <memory>
#include <vector>

#include "backends/device_services.hpp"
#include "backends/probes.hpp"
#include "backends/workload.hpp"
#include "core/record/sink.hpp"

namespace gpuprof::core {

/// How a window stops.
struct Ending {
  std::chrono::steady_clock::time_point deadline;
  /// The process is exiting, and parts of the vendors' libraries may be gone.
  bool at_exit = false;

  static Ending within(std::chrono::milliseconds timeout) {
    // The cap keeps "for ever" from overflowing the clock.
    return {std::chrono::steady_clock::now() +
            std::clamp<std::chrono::milliseconds>(timeout, {}, std::chrono::hours(87600))};
  }
};

/// A backend's count of what has been launched, at some moment.
enum class Fence : std::uint64_t { beginning = 0 };

/// The session makes one call at a time, in this order for each window: attach, start, any number
/// of polls and of the calls that take a Mark, stop, collect until it is true or time is up,
/// finish. An exception from any of them becomes a diagnostic.
class Backend {
 public:
  Backend() = default;
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  /// The backend's name and label. The session fills in the id.
  virtual SourceDef describe() const = 0;

  /// Versions, devices and faults, for `gpuprof doctor`. May start the vendor's driver.
  /// Without a name, it is not listed.
  virtual BackendInfo inspect() = 0;

  /// The options of the coming attach and window.
  virtual void configure(const Options&) {}

  /// Loads libraries and installs hooks; cheap once it has succeeded. On failure, adds a diagnostic
  /// and returns false. `requested` is set if the user named this backend.
  virtual bool attach(bool requested, std::vector<Diagnostic>& diagnostics) = 0;

  /// How to record a process from its start without starting a driver ahead of the program.
  enum class Entry { attach, start_unattached, wait_for_use };
  virtual Entry entry() { return Entry::attach; }

  virtual void start(Sink sink, const Options& options) = 0;

  /// Background work, every few milliseconds on the drain thread.
  virtual void poll() {}

  // The next five serve readers of a window that goes on. `urgent` means that one is waiting.

  virtual Fence mark([[maybe_unused]] bool urgent) { return {}; }

  /// Whether all that was launched between two marks has been written.
  virtual bool reached([[maybe_unused]] Fence from, [[maybe_unused]] Fence to,
                       [[maybe_unused]] bool urgent) {
    return true;
  }

  /// Whether `reached` can be trusted when nothing has been requested.
  virtual bool settles_unasked() const { return true; }

  /// Asks the vendor for what has finished, without waiting.
  virtual void request([[maybe_unused]] bool urgent) {}

  /// Records that stand for the work between two marks which has not been written.
  virtual std::string unfinished([[maybe_unused]] Fence from, [[maybe_unused]] Fence to) {
    return {};
  }

  /// Work launched from now on is not the window's. Must not wait for the device.
  virtual void stop(const Ending& ending) = 0;

  /// Writes what has finished, without waiting. True once nothing is outstanding.
  virtual bool collect() = 0;

  /// Writes whatever is still outstanding as pending.
  virtual void finish() = 0;

  /// Outside a window, at a point where the program is quiet: undoes what slows the program down.
  /// Returns why it could not, or nothing.
  virtual std::string detach() { return {}; }

  // These three are for always-on mode, and for a backend that slows the program while attached.

  virtual bool attaching_slows() const { return false; }
  virtual bool slows_now() const { return false; }
  /// Why it must not be attached, since it could not let go again; or nothing. Away from quiet
  /// points, it would have to do so by itself.
  virtual std::string detach_blocker([[maybe_unused]] bool at_quiet_points) { return {}; }

  /// For benchmarks. Null if there is no such device. May start the vendor's driver.
  virtual std::unique_ptr<DeviceControl> control([[maybe_unused]] std::uint64_t device) {
    return nullptr;
  }

  /// For a self-test. Null if there is no such device, or the backend has no work of its own.
  virtual std::unique_ptr<Workload> workload([[maybe_unused]] std::uint64_t device) {
    return nullptr;
  }

  /// For measuring ceilings. Empty if the backend has none. Throws gpuprof::Error.
  virtual Probes probes([[maybe_unused]] std::uint64_t device) { return {}; }

  /// Whether it acts on Options::counters, and says so itself if it cannot.
  virtual bool reads_counters() const { return false; }

  /// As gpuprof::metrics. Empty if the backend has none.
  virtual std::vector<Metric> metrics([[maybe_unused]] const std::string& chip) { return {}; }

  /// A step that gives another thread the calling one's current device. Null if there is none.
  virtual std::function<void()> thread_setting() { return nullptr; }

  /// Runs in a forked child, which never uses this object again. May only store to atomics.
  virtual void abandon() noexcept {}
};

using Backends = std::vector<std::unique_ptr<Backend>>;

inline bool wants_counters(const Options& options) {
  return !options.counters.metrics.empty() || !options.counters.sampled.empty();
}

/// The records which say that none of the counters asked for was read.
std::string counters_unavailable(const CounterOptions& asked, const std::string& cause,
                                 const std::string& fix);

/// Stands in for a backend that the build left out, so that asking for it gets cause and fix.
std::unique_ptr<Backend> make_absent_backend(std::string_view name, std::string_view fix);

}  // namespace gpuprof::core
