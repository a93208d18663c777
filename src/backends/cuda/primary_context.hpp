#pragma once

#include "backends/cuda/driver.hpp"
#include "base/cleanups.hpp"

namespace gpuprof::cuda {

/// A reference to a device's primary context, for gpuprof's own work on any thread. It releases the
/// objects that were made through it. Failures throw Error.
class PrimaryContext {
 public:
  PrimaryContext(Driver driver, CUdevice device) : driver_(std::move(driver)) {
    driver_.require("cuDevicePrimaryCtxRetain", &context_, device);
    cleanups_.add([this, device] { driver_.call("cuDevicePrimaryCtxRelease_v2", device); });
  }

  template <class... Args>
  void call(const char* name, Args... args) const {
    const PushedContext pushed(driver_, context_);
    driver_.require(name, args...);
  }

  template <class Handle, class... Args>
  void make(const char* maker, const char* releaser, Handle& handle, Args... args) {
    call(maker, &handle, args...);
    cleanups_.add([this, releaser, handle] {
      const PushedContext pushed(driver_, context_);
      driver_.call(releaser, handle);
    });
  }

 private:
  Driver driver_;
  CUcontext context_ = nullptr;
  Cleanups cleanups_;
};

}  // namespace gpuprof::cuda
