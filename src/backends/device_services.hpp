#pragma once

#include <string>

namespace gpuprof::core {

/// What a benchmark does to one device besides recording it. Failures throw gpuprof::Error.
class DeviceControl {
 public:
  DeviceControl() = default;
  DeviceControl(const DeviceControl&) = delete;
  DeviceControl& operator=(const DeviceControl&) = delete;
  virtual ~DeviceControl() = default;

  /// Sends the calling thread's work there until this object goes, if the API has such a setting.
  virtual void make_current() {}

  /// Pushes everything out of the last-level cache, and waits until that is done.
  virtual void evict_cache() = 0;

  /// What is holding its clocks down just now, in words. Empty if nothing is, or it cannot say.
  virtual std::string throttling() { return {}; }

  /// The device may be busy for good, so the destructor must not wait for it.
  virtual void give_up() {}
};

}  // namespace gpuprof::core
