// Ordinary OpenCL set-up. Nothing here knows of gpuprof.
#pragma once

#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif
#include <CL/cl.h>

#include <functional>
#include <vector>

#include "checks.hpp"

namespace example {

inline void check(cl_int status) {
  if (status != CL_SUCCESS) throw std::runtime_error("OpenCL error " + std::to_string(status));
}

/// The first GPU of any platform, or else the first device.
inline cl_device_id best_device() {
  cl_uint count = 0;
  clGetPlatformIDs(0, nullptr, &count);
  std::vector<cl_platform_id> platforms(count);
  if (count != 0) check(clGetPlatformIDs(count, platforms.data(), nullptr));
  for (const cl_device_type type :
       {cl_device_type{CL_DEVICE_TYPE_GPU}, cl_device_type{CL_DEVICE_TYPE_ALL}}) {
    for (cl_platform_id platform : platforms) {
      cl_device_id device = nullptr;
      if (clGetDeviceIDs(platform, type, 1, &device, nullptr) == CL_SUCCESS) return device;
    }
  }
  throw NoDevice("there is no OpenCL device");
}

/// A context, which releases all that was made through it.
class OpenClDevice {
 public:
  explicit OpenClDevice(cl_device_id device = best_device()) : device_(device) {
    context_ =
        own(clCreateContext(nullptr, 1, &device_, nullptr, nullptr, &status_), clReleaseContext);
  }
  OpenClDevice(const OpenClDevice&) = delete;
  OpenClDevice& operator=(const OpenClDevice&) = delete;
  ~OpenClDevice() {
    for (; !releases_.empty(); releases_.pop_back()) releases_.back()();
  }

  cl_device_id id() const { return device_; }
  cl_context context() const { return context_; }

  cl_command_queue queue(cl_command_queue_properties flags = 0) {
    return own(clCreateCommandQueue(context_, device_, flags, &status_), clReleaseCommandQueue);
  }

  cl_mem buffer(std::size_t bytes) {
    return own(clCreateBuffer(context_, CL_MEM_READ_WRITE, bytes, nullptr, &status_),
               clReleaseMemObject);
  }

  cl_kernel kernel(const char* source, const char* name) {
    cl_program program =
        own(clCreateProgramWithSource(context_, 1, &source, nullptr, &status_), clReleaseProgram);
    check(clBuildProgram(program, 1, &device_, "", nullptr, nullptr));
    return own(clCreateKernel(program, name, &status_), clReleaseKernel);
  }

 private:
  template <class Handle>
  Handle own(Handle handle, cl_int(CL_API_CALL* release)(Handle)) {
    check(status_);
    releases_.emplace_back([=] { release(handle); });
    return handle;
  }

  cl_device_id device_;
  cl_context context_ = nullptr;
  cl_int status_ = CL_SUCCESS;
  std::vector<std::function<void()>> releases_;
};

template <class... Arguments>
void set_arguments(cl_kernel kernel, const Arguments&... arguments) {
  cl_uint index = 0;
  // NOLINTNEXTLINE(bugprone-sizeof-expression): a cl_mem is passed as the handle that it is
  (check(clSetKernelArg(kernel, index++, sizeof arguments, &arguments)), ...);
}

}  // namespace example
