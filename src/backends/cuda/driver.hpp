#pragma once

#include <gpuprof/error.hpp>
#include <gpuprof/events.hpp>

#include <cuda.h>

#include <optional>
#include <string>
#include <vector>

#include "backends/device_services.hpp"
#include "base/cleanups.hpp"
#include "base/shared_library.hpp"

namespace gpuprof::cuda {

/// Whether a result of the driver or the runtime is the sticky error of a kernel fault.
bool is_kernel_fault(int result);

/// libcuda, loaded at run time.
class Driver {
 public:
  /// Does not initialise CUDA: the program may yet fork, or set CUDA_VISIBLE_DEVICES.
  Driver();

  /// Why there is no driver; empty if there is one.
  const std::string& error() const { return error_; }

  int major() const { return version_ / 1000; }
  std::string version_text() const;

  /// Initialises CUDA. Returns the name of the error, or nothing.
  std::string initialise() const;

  std::string name_of(CUresult result) const;

  /// For functions that are seldom needed, and that an old driver may lack.
  template <class... Args>
  CUresult call(const char* name, Args... args) const {
    CUresult (*function)(Args...) = nullptr;
    return library_.bind(function, name) ? function(args...) : CUDA_ERROR_NOT_SUPPORTED;
  }

  /// The same, but throws Error unless it succeeds.
  template <class... Args>
  void require(const char* name, Args... args) const {
    if (const CUresult result = call(name, args...))
      throw Error(std::string(name) + " failed with " + name_of(result));
  }

  /// Initialises CUDA. Empty if there is no such device.
  std::optional<CUdevice> start_device(std::uint64_t index) const;

  /// Empty until CUDA is initialised.
  std::vector<Device> devices() const;

  /// Whether the machine is known to have one GPU. That the process sees one is not enough, since
  /// it can open the memory of others. False until CUDA is initialised.
  bool has_lone_gpu(const char* listing = "/proc/driver/nvidia/gpus") const;

  /// The devices whose primary context is in use.
  std::vector<int> active_devices() const;

  /// 0 if the driver cannot say.
  std::uint64_t attribute_of(CUdevice device, CUdevice_attribute attribute) const;
  /// 90 for compute capability 9.0.
  std::uint64_t capability_of(CUdevice device) const;

  /// Whether the program has initialised CUDA. It loads nothing.
  static bool in_use();

  /// The error that a faulting kernel left in the calling thread's context, or 0. It never blocks.
  int fault_here() const;

  /// The same for the devices' primary contexts.
  int fault_in_primary_contexts() const;

  /// Whether all work in the calling thread's context has finished; false if the driver cannot say.
  /// It would invalidate a stream capture.
  bool context_is_idle() const;

 private:
  SharedLibrary library_;
  std::string error_;
  int version_ = 0;
  std::string release_;
  decltype(&cuInit) init_ = nullptr;
  decltype(&cuGetErrorName) error_name_ = nullptr;
  decltype(&cuDeviceGetCount) device_count_ = nullptr;
  decltype(&cuDeviceGet) device_ = nullptr;
  decltype(&cuDeviceGetName) device_name_ = nullptr;
  decltype(&cuDeviceGetAttribute) device_attribute_ = nullptr;
  decltype(&cuDeviceTotalMem_v2) device_memory_ = nullptr;
};

/// Makes a context the calling thread's for its lifetime, if the driver takes it.
class PushedContext {
 public:
  PushedContext(const Driver& driver, CUcontext context)
      : driver_(driver), pushed_(driver.call("cuCtxPushCurrent_v2", context) == CUDA_SUCCESS) {}
  PushedContext(const PushedContext&) = delete;
  PushedContext& operator=(const PushedContext&) = delete;
  ~PushedContext() {
    if (CUcontext popped = nullptr; pushed_) driver_.call("cuCtxPopCurrent_v2", &popped);
  }
  explicit operator bool() const { return pushed_; }

 private:
  const Driver& driver_;
  bool pushed_;
};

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

/// For benchmarks, self-tests and peaks.
class Devices final : public core::DeviceServices {
 public:
  std::unique_ptr<core::DeviceControl> make_control(std::uint64_t device) const override;
  std::unique_ptr<core::Workload> make_workload(std::uint64_t device) const override;
  core::Probes make_probes(std::uint64_t device) const override;
  std::function<void()> current_device_setter() const override;
};

}  // namespace gpuprof::cuda
