// What benchmarks, self-tests and `gpuprof peaks` do on a device besides tracing it. Failures throw
// gpuprof::Error.
#pragma once

#include <gpuprof/ceilings.hpp>

#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace gpuprof::core {

/// A benchmark's control of one device.
class DeviceControl {
 public:
  virtual ~DeviceControl() = default;

  /// Makes it the calling thread's current device, if the API has one, for this object's lifetime.
  virtual void make_current() {}

  /// Pushes everything out of the last-level cache, and waits until that is done.
  virtual void evict_cache() = 0;

  /// Why its clocks are throttled just now, in words. Empty if they are not, or that is unknown.
  virtual std::string throttling() { return {}; }

  /// The device may have hung, so the destructor must not wait for it.
  virtual void give_up() {}
};

/// Known work on one device, through the vendor's public API, for a self-test to compare its
/// records with. It has two streams, 0 and 1, and one buffer of 32-bit words. Safe from any thread.
class Workload {
 public:
  static constexpr std::size_t buffer_bytes = std::size_t{1} << 20;
  static constexpr const char* kernel_name = "gpuprof_increment";

  virtual ~Workload() = default;

  // These four may be asynchronous, and work on the start of the buffer.
  virtual void upload(int stream, const void* data, std::size_t bytes) = 0;
  virtual void download(int stream, void* data, std::size_t bytes) = 0;
  virtual void zero(int stream, std::size_t bytes) = 0;
  /// Each thread adds one to its word.
  virtual void increment(int stream, unsigned groups, unsigned group_size) = 0;

  /// Makes the other stream's later work wait for this stream's work so far.
  virtual void block_other_stream(int stream) = 0;
  virtual void wait(int stream) = 0;
  virtual void allocate_and_free(std::size_t bytes) = 0;
};

/// A kernel that is bound by one resource, for measuring its ceiling. It keeps alive what it needs.
struct Probe {
  struct Run {
    double amount = 0;   // FLOPs or bytes
    double seconds = 0;  // by the device's clock
  };

  Resource resource{};
  /// Does work in proportion to `rounds`, and waits for it.
  std::function<Run(std::uint32_t rounds)> run;
};

struct Probes {
  /// A resource may have several. The fastest counts.
  std::vector<Probe> all;
  /// Sentences on the ceilings that the probes cannot reach.
  std::vector<std::string> caveats = {};
};

/// An optional part of a backend. Its calls may start the vendor's driver, which may call back into
/// the session, so they are made without the session's lock.
class DeviceServices {
 public:
  virtual ~DeviceServices() = default;
  // These two return null if there is no such device.
  virtual std::unique_ptr<DeviceControl> make_control(std::uint64_t device) const = 0;
  virtual std::unique_ptr<Workload> make_workload(std::uint64_t device) const = 0;

  virtual Probes make_probes([[maybe_unused]] std::uint64_t device) const { return {}; }

  /// A function that gives its own thread the current device of this one. Null if there is none.
  virtual std::function<void()> current_device_setter() const { return nullptr; }
};

}  // namespace gpuprof::core
