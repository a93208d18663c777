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

/// A context and a queue of gpuprof's own. They bypass the hooks, so the program sees none of this.
class OwnQueue : public OwnedObjects {
 public:
  explicit OwnQueue(cl_device_id device) : cl_(NextTables::of(device)), device_(device) {}

 protected:
  template <class T>
  T about(cl_device_info name) const {
    return info<T>(cl_.clGetDeviceInfo, device_, name).value_or(T{});
  }

  void open(cl_command_queue_properties properties) {
    context_ = make("clCreateContext", cl_.clCreateContext, cl_.clReleaseContext, nullptr, 1,
                    &device_, nullptr, nullptr);
    queue_ = make("clCreateCommandQueue", cl_.clCreateCommandQueue, cl_.clReleaseCommandQueue,
                  context_, device_, properties);
  }

  cl_mem allocate(std::size_t size) {
    return make("clCreateBuffer", cl_.clCreateBuffer, cl_.clReleaseMemObject, context_,
                CL_MEM_READ_WRITE, size, nullptr);
  }

  cl_kernel build(const char* text, const char* flags, const char* name) {
    cl_program program = make("clCreateProgramWithSource", cl_.clCreateProgramWithSource,
                              cl_.clReleaseProgram, context_, 1, &text, nullptr);
    require(cl_.clBuildProgram(program, 1, &device_, flags, nullptr, nullptr), "clBuildProgram");
    return make("clCreateKernel", cl_.clCreateKernel, cl_.clReleaseKernel, program, name);
  }

  const Dispatch& cl_;
  cl_device_id device_;
  cl_context context_ = nullptr;
  cl_command_queue queue_ = nullptr;
};

}  // namespace gpuprof::opencl
