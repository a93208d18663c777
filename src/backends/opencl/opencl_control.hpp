// OpenCL's device services, for benchmarks, self-tests and peaks.
#pragma once

#include "backends/device_services.hpp"
#include "backends/opencl/platforms.hpp"
#include "base/cleanups.hpp"

namespace gpuprof::opencl {

class Devices final : public core::DeviceServices {
 public:
  std::unique_ptr<core::DeviceControl> make_control(std::uint64_t device) const override;
  std::unique_ptr<core::Workload> make_workload(std::uint64_t device) const override;
  core::Probes make_probes(std::uint64_t device) const override;
};

/// Creates OpenCL objects, and releases them when it is destroyed. Failures throw Error.
class OwnedObjects {
 public:
  template <class Maker, class Handle, class... Args>
  Handle make(const char* step, Maker maker, cl_int (*release)(Handle), Args... args) {
    cl_int status = CL_SUCCESS;
    Handle handle = maker(args..., &status);
    require(status, step);
    cleanups_.add([this, release, handle] {
      if (!leaks) release(handle);
    });
    return handle;
  }

  /// For a device that may have hung.
  bool leaks = false;

 private:
  Cleanups cleanups_;
};

}  // namespace gpuprof::opencl
