// The process's ICD loader, and its platforms and devices.
#pragma once

#include <gpuprof/error.hpp>
#include <gpuprof/events.hpp>

#include <string>
#include <vector>

#include "backends/opencl/dispatch.hpp"
#include "base/shared_library.hpp"

namespace gpuprof::opencl {

/// For gpuprof's own work on a device.
inline void require(cl_int status, const char* step = "a call") {
  if (status != CL_SUCCESS)
    throw Error(std::string(step) + " failed with OpenCL error " + std::to_string(status));
}

/// The result of a call like clGetPlatformIDs; empty on failure.
template <class Handle, class List>
std::vector<Handle> list_with(List list) {
  cl_uint count = 0;
  if (list(0, nullptr, &count) != CL_SUCCESS) return {};
  std::vector<Handle> handles(count);
  if (count != 0 && list(count, handles.data(), nullptr) != CL_SUCCESS) return {};
  return handles;
}

/// The loader that the process has loaded, under any of its names; empty if none.
SharedLibrary find_loader();

/// Makes the loader start its drivers and layers, if it has not yet.
std::vector<cl_platform_id> list_platforms(const SharedLibrary& loader);

std::vector<cl_device_id> list_devices(cl_platform_id platform);

/// A device's index is 100 times its platform's position plus its own. A running number would
/// need the devices of every platform, and so start drivers that the program does not use.
Device describe_device(cl_device_id device);

/// The device with that index, or null.
cl_device_id device_at(std::uint64_t index);

}  // namespace gpuprof::opencl
