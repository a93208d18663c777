// What a vendor's backend implements. docs/extending.md walks through adding one.
#pragma once

#include <gpuprof/counters.hpp>
#include <gpuprof/diagnostic.hpp>
#include <gpuprof/options.hpp>

#include <algorithm>
#include <memory>
#include <vector>

#include "backends/device_services.hpp"
#include "core/record/sink.hpp"

namespace gpuprof::core {

/// When to give up waiting for the device.
struct Deadline {
  std::chrono::steady_clock::time_point time;
  /// The process is exiting, and parts of the vendors' libraries may be gone.
  bool at_exit = false;

  static Deadline after(std::chrono::milliseconds timeout, bool at_exit = false) {
    // The cap keeps "for ever" from overflowing the clock.
    return {std::chrono::steady_clock::now() +
                std::clamp<std::chrono::milliseconds>(timeout, {}, std::chrono::hours(87600)),
            at_exit};
  }
};

/// A position in a backend's sequence of launches.
enum class Fence : std::uint64_t { beginning = 0 };

/// Snapshots and streaming use these while recording continues, to learn which work has been
/// written. `urgent` means that a thread is waiting for the answer.
class CompletionFences {
 public:
  virtual ~CompletionFences() = default;
  /// A fence after all the work that has been launched so far.
  virtual Fence insert_fence(bool urgent) = 0;

  /// Whether the records of all work launched between two fences have been written.
  virtual bool is_complete(Fence from, Fence to, bool urgent) = 0;

  /// Asks the vendor for the records of finished work, without waiting.
  virtual void request_flush(bool urgent) = 0;

  /// Whether `is_complete` can be wrong unless flushes are being requested.
  virtual bool needs_flushes() const { return false; }

  /// Encoded records that stand for the unwritten work between two fences.
  virtual std::string pending_records(Fence from, Fence to) = 0;
};

/// For a backend that slows the program for as long as it is attached, even outside a window.
class Detachable {
 public:
  virtual ~Detachable() = default;
  virtual bool attached() const = 0;

  /// Called outside a window, while the program is quiet. Returns why it failed, or nothing.
  virtual std::string detach() = 0;

  /// Why a later detach would fail, or nothing. Without quiet points, the backend would have to
  /// find a safe moment by itself.
  virtual std::string detach_blocker(bool at_quiet_points) = 0;
};

/// For a backend that acts on Options::counters, and reports any failure to do so.
class HardwareCounters {
 public:
  virtual ~HardwareCounters() = default;
  /// As gpuprof::metrics.
  virtual std::vector<Metric> metrics(const std::string& chip) const = 0;
};

/// Traces one vendor's API. The session makes one call at a time, in this order for each window:
/// configure, attach, start, any number of polls, stop, collect until it is true or time is up,
/// finish. An exception from any of them becomes a diagnostic.
class Backend {
 public:
  /// What a backend may offer besides tracing. Each part is null, or lives as long as the backend.
  struct Parts {
    CompletionFences* fences = nullptr;
    Detachable* detachable = nullptr;
    const DeviceServices* devices = nullptr;
    const HardwareCounters* counters = nullptr;
  };

  /// How to record a process from its start without starting a driver ahead of the program.
  enum class Startup { attach, start_unattached, wait_for_use };

  virtual ~Backend() = default;

  /// The backend's name and label. The session fills in the id.
  virtual SourceDef describe() const = 0;
  virtual Parts parts() { return {}; }
  virtual Startup startup() { return Startup::attach; }

  /// Versions, devices and diagnostics, for `gpuprof doctor`, which lists only a result that has a
  /// name. May start the vendor's driver.
  virtual BackendInfo inspect() = 0;

  /// Takes the options of the coming attach and window.
  virtual void configure(const Options&) {}

  /// Loads libraries and installs hooks; cheap once it has succeeded. On failure, adds a diagnostic
  /// and returns false. `requested` is set if the user named this backend.
  virtual bool attach(bool requested, std::vector<Diagnostic>& diagnostics) = 0;

  virtual void start(Sink sink, const Options& options) = 0;

  /// Background work, every few milliseconds on the drain thread.
  virtual void poll() {}

  /// Work launched from now on is not the window's. Must not wait for the device.
  virtual void stop(const Deadline& deadline) = 0;

  /// Writes what has finished, without waiting. True once nothing is outstanding.
  virtual bool collect() = 0;

  /// Writes whatever is still outstanding as pending.
  virtual void finish() = 0;

  /// Runs in a forked child, which never uses this object again. May only store to atomics.
  virtual void abandon_after_fork() noexcept {}
};

using Backends = std::vector<std::unique_ptr<Backend>>;

inline bool wants_counters(const Options& options) {
  const CounterOptions& counters = options.counters;
  return !counters.metrics.empty() || !counters.sampled.empty() || counters.pc_sampling;
}

/// Encoded records which say that none of the requested counters was read.
std::string counters_unavailable(const CounterOptions& requested, const std::string& cause,
                                 const std::string& fix);

/// Stands in for a backend that the build left out, so that a request for it gets a diagnostic.
std::unique_ptr<Backend> make_absent_backend(std::string_view name, std::string_view fix);

}  // namespace gpuprof::core
