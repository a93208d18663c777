// The vector addition in plain OpenCL: no profiling flag, no events, no wrappers.
#pragma once

#include <array>

#include "opencl_device.hpp"
#include "vector_add.hpp"

namespace example {

class OpenClAdder {
 public:
  void upload() {
    std::fill(host.sum.begin(), host.sum.end(), 0.0F);
    for (const auto& [buffer, data] : pairs()) {
      check(clEnqueueWriteBuffer(queues_[0], buffer, CL_TRUE, 0, vector_bytes, data, 0, nullptr,
                                 nullptr));
    }
    check(clFinish(queues_[0]));
  }

  void send_bounds(int slice) {
    for (int side = 0; side < 2; ++side) {
      check(clEnqueueWriteBuffer(queues_[slice % 2], bounds_[slice % 2], CL_FALSE,
                                 side * sizeof(int), sizeof(int), &host.bounds[slice + side], 0,
                                 nullptr, nullptr));
    }
  }

  void launch(int slice) {
    const std::size_t one = 1;
    set_arguments(add_, a_, b_, sum_, bounds_[slice % 2]);
    check(clEnqueueNDRangeKernel(queues_[slice % 2], add_, 1, nullptr, &one, &one, 0, nullptr,
                                 nullptr));
  }

  void download() {
    for (cl_command_queue queue : queues_) check(clFinish(queue));
    for (const auto& [buffer, data] : pairs()) {
      check(clEnqueueReadBuffer(queues_[0], buffer, CL_TRUE, 0, vector_bytes, data, 0, nullptr,
                                nullptr));
    }
  }

  Vectors host;

 private:
  std::array<std::pair<cl_mem, float*>, 3> pairs() {
    return {{{a_, host.a.data()}, {b_, host.b.data()}, {sum_, host.sum.data()}}};
  }

  OpenClDevice device_;
  std::array<cl_command_queue, 2> queues_{device_.queue(), device_.queue()};
  std::array<cl_mem, 2> bounds_{device_.buffer(2 * sizeof(int)), device_.buffer(2 * sizeof(int))};
  cl_mem a_ = device_.buffer(vector_bytes);
  cl_mem b_ = device_.buffer(vector_bytes);
  cl_mem sum_ = device_.buffer(vector_bytes);
  cl_kernel add_ = device_.kernel(R"(
      kernel void add(global const float* a, global const float* b, global float* sum,
                      global const int* bounds) {
        for (int i = bounds[0]; i < bounds[1]; ++i) sum[i] = a[i] + b[i];
      })",
                                  "add");
};

}  // namespace example
