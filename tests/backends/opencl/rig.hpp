#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS

#include "opencl_device.hpp"
#include "support/profiles.hpp"

namespace test {

using example::check;

template <class T, class Query, class... Keys>
T ask(Query query, Keys... keys) {
  T value{};
  check(query(keys..., sizeof(T), &value, nullptr));  // NOLINT(bugprone-sizeof-expression)
  return value;
}

/// An event that is released with its variable.
struct Event {
  Event() = default;
  Event(const Event&) = delete;
  Event& operator=(const Event&) = delete;
  ~Event() {
    if (handle != nullptr) clReleaseEvent(handle);
  }
  cl_event handle = nullptr;
};

/// A device with a queue that was made before any window, and without the profiling flag.
struct OpenClRig {
  explicit OpenClRig(cl_device_id id = example::best_device()) : device(id) {
    example::set_arguments(kernel, buffer);
  }

  void launch(cl_command_queue on, const cl_event* after = nullptr,
              cl_event* done = nullptr) const {
    const std::size_t one = 1;
    check(clEnqueueNDRangeKernel(on, kernel, 1, nullptr, &one, &one, after != nullptr ? 1 : 0,
                                 after, done));
  }

  template <class Work>
  gpuprof::Profile record(Work&& work) {
    gpuprof::Profile profile = test::record(options, work);
    require_complete(profile);
    return profile;
  }

  gpuprof::Options options = with_backend("opencl");
  example::OpenClDevice device;
  cl_command_queue queue = device.queue();
  cl_mem buffer = device.buffer(4096);
  cl_kernel kernel =
      device.kernel("kernel void touch(global int* data) { data[0] = 42; }", "touch");
};

}  // namespace test
