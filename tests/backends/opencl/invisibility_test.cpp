// The application sees no difference.
#include <array>

#include "backends/opencl/rig.hpp"

using test::ask;
using test::check;
using test::Event;
using test::OpenClRig;
using Properties = std::vector<cl_queue_properties>;

TEST_CASE_METHOD(OpenClRig, "a queue has the properties that it was given") {
  const auto given =
      GENERATE(Properties{}, Properties{0}, Properties{CL_QUEUE_PROPERTIES, 0, 0},
               Properties{CL_QUEUE_PROPERTIES, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0},
               Properties{CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0});
  cl_int status = -1;
  cl_command_queue made = clCreateCommandQueueWithProperties(
      device.context(), device.id(), given.empty() ? nullptr : given.data(), &status);
  check(status);
  CHECK(ask<cl_bitfield>(clGetCommandQueueInfo, made, CL_QUEUE_PROPERTIES) ==
        (given.size() == 3 ? given[1] : 0));
  Properties list(16);
  std::size_t bytes = 1;
  check(clGetCommandQueueInfo(made, CL_QUEUE_PROPERTIES_ARRAY, list.size() * sizeof list[0],
                              list.data(), &bytes));
  list.resize(bytes / sizeof list[0]);
  CHECK(list == given);
  CHECK(record([&] { launch(made); }).activities().size() == 1);
  clReleaseCommandQueue(made);
  CHECK(ask<cl_bitfield>(clGetCommandQueueInfo, queue, CL_QUEUE_PROPERTIES) == 0);
}

TEST_CASE_METHOD(OpenClRig, "an event of a plain queue has no times for the application") {
  Event event;
  record([&] { launch(queue, nullptr, &event.handle); });
  cl_ulong time = 0;
  CHECK(clGetEventProfilingInfo(event.handle, CL_PROFILING_COMMAND_END, sizeof time, &time,
                                nullptr) == CL_PROFILING_INFO_NOT_AVAILABLE);
}

TEST_CASE_METHOD(OpenClRig, "a failed call gives the same error, and is recorded with it") {
  const auto failures = [&] {
    std::array<char, 8> host{};
    std::array<cl_int, 4> statuses{clEnqueueReadBuffer(queue, buffer, CL_TRUE, 1 << 20, host.size(),
                                                       host.data(), 0, nullptr, nullptr),
                                   clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, host.size(),
                                                       host.data(), 3, nullptr, nullptr)};
    clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_READ, 1 << 20, 8, 0, nullptr, nullptr,
                       &statuses[2]);
    clCreateBuffer(device.context(), 0, 0, nullptr, &statuses[3]);
    return statuses;
  };
  const auto outside = failures();
  const gpuprof::Profile profile = record([&] { CHECK(failures() == outside); });
  CHECK(profile.activities().empty());
  for (std::size_t index = 0; index < outside.size(); ++index) {
    CHECK(outside[index] < 0);
    CHECK(profile.api_calls().at(index).result == outside[index]);
  }
  record([&] { CHECK(clFinish(nullptr) == CL_INVALID_COMMAND_QUEUE); });
}
