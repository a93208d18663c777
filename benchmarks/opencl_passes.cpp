// With EVENTS_BY_HAND set, it times its own commands, as a program without a profiler would. With
// PROFILING_FLAG, it only makes its queue as for that.
#include "measure.hpp"
#include "opencl_device.hpp"
#include "passes.hpp"

namespace {

using example::check;

constexpr int batch = 1000;  // between two waits

struct Rig {
  const bool by_hand = std::getenv("EVENTS_BY_HAND") != nullptr;
  example::OpenClDevice device;
  cl_command_queue queue = device.queue(
      by_hand || std::getenv("PROFILING_FLAG") != nullptr ? CL_QUEUE_PROFILING_ENABLE : 0);
  cl_kernel kernel = device.kernel("kernel void empty() {}", "empty");
  long launched = 0;

  void launch(cl_event* event) {
    const std::size_t one = 1;
    check(clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &one, &one, 0, nullptr, event));
    ++launched;
  }
};

Rig* rig = nullptr;

cl_int read_time(cl_event event, cl_profiling_info name) {
  cl_ulong time = 0;
  return clGetEventProfilingInfo(event, name, sizeof time, &time, nullptr);
}

}  // namespace

void set_up() {
  or_exit([] {
    rig = new Rig;
    return 0;
  });
}

const char* device() {
  static std::array<char, 256> name;
  clGetDeviceInfo(rig->device.id(), CL_DEVICE_NAME, name.size(), name.data(), nullptr);
  return name.data();
}

long kernels() {
  return rig->launched;
}

double launches(int count) {
  static std::array<cl_event, batch> events;
  return or_exit([=] {
    return measure::ns_each(count / batch,
                            [] {
                              for (cl_event& event : events)
                                rig->launch(rig->by_hand ? &event : nullptr);
                              check(clFinish(rig->queue));
                              if (!rig->by_hand) return;
                              for (cl_event event : events) {
                                check(read_time(event, CL_PROFILING_COMMAND_START));
                                check(read_time(event, CL_PROFILING_COMMAND_END));
                                check(clReleaseEvent(event));
                              }
                            }) /
           batch;
  });
}

double has_times(int) {
  return or_exit([] {
    cl_event event = nullptr;
    rig->launch(&event);
    check(clFinish(rig->queue));
    const bool timed = read_time(event, CL_PROFILING_COMMAND_END) == CL_SUCCESS;
    check(clReleaseEvent(event));
    return timed ? 1 : 0;
  });
}
