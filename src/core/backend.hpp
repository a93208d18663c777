// What a vendor's backend implements. docs/backends.md walks through adding one.
#pragma once

#include <gpuprof/diagnostic.hpp>
#include <gpuprof/options.hpp>

#include <memory>
#include <vector>

#include "core/sink.hpp"

namespace gpuprof::core {

/// The session makes one call at a time, in this order for each window: attach, start, any number
/// of polls, stop, collect until it is true or time is up, finish. An exception from any of them
/// becomes a diagnostic.
class Backend {
 public:
  Backend() = default;
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  /// The backend's name and label. The session fills in the id.
  virtual SourceDef describe() const = 0;

  /// Versions, devices and faults, for `gpuprof doctor`. May start the vendor's driver.
  virtual BackendInfo inspect() = 0;

  /// Loads libraries and installs hooks; cheap once it has succeeded. On failure, adds a diagnostic
  /// and returns false. `requested` is set if the user named this backend.
  virtual bool attach(bool requested, std::vector<Diagnostic>& diagnostics) = 0;

  virtual void start(Sink sink, const Options& options) = 0;

  /// Background work, every few milliseconds on the drain thread.
  virtual void poll() {}

  /// Work launched from now on is not the window's. Must not wait for the device.
  virtual void stop() = 0;

  /// Writes what has finished, without waiting. True once nothing is outstanding.
  virtual bool collect() = 0;

  /// Writes whatever is still outstanding as pending.
  virtual void finish() = 0;

  /// Runs in a forked child, which never uses this object again. May only store to atomics.
  virtual void abandon() noexcept {}
};

using Backends = std::vector<std::unique_ptr<Backend>>;

/// Stands in for a backend that the build left out, so that asking for it gets cause and fix.
std::unique_ptr<Backend> make_absent_backend(std::string_view name, std::string_view fix);

}  // namespace gpuprof::core
