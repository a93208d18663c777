// The vector addition in plain CUDA.
#pragma once

#include <array>

#include "cuda_device.cuh"
#include "vector_add.hpp"

extern "C" __global__ void add(const float* a, const float* b, float* sum, const int* bounds) {
  for (int i = bounds[0]; i < bounds[1]; ++i) sum[i] = a[i] + b[i];
}

namespace example {

class CudaAdder {
 public:
  void upload() {
    std::fill(host.sum.begin(), host.sum.end(), 0.0F);
    for (const auto& [device, data] : pairs())
      check(cudaMemcpy(device, data, vector_bytes, cudaMemcpyHostToDevice));
  }

  void send_bounds(int slice) {
    for (int side = 0; side < 2; ++side) {
      check(cudaMemcpyAsync(bounds_[slice % 2].get() + side, &host.bounds[slice + side],
                            sizeof(int), cudaMemcpyHostToDevice, streams_[slice % 2].get()));
    }
  }

  void launch(int slice) {
    add<<<1, 1, 0, streams_[slice % 2].get()>>>(a_.get(), b_.get(), sum_.get(),
                                                bounds_[slice % 2].get());
    check(cudaGetLastError());
  }

  void download() {
    for (const Stream& stream : streams_) check(cudaStreamSynchronize(stream.get()));
    for (const auto& [device, data] : pairs())
      check(cudaMemcpy(data, device, vector_bytes, cudaMemcpyDeviceToHost));
  }

  Vectors host;

 private:
  std::array<std::pair<float*, float*>, 3> pairs() {
    return {{{a_.get(), host.a.data()}, {b_.get(), host.b.data()}, {sum_.get(), host.sum.data()}}};
  }

  std::array<Stream, 2> streams_{make_stream(), make_stream()};
  std::array<DeviceArray<int>, 2> bounds_{device_array<int>(2), device_array<int>(2)};
  DeviceArray<float> a_ = device_array<float>(elements);
  DeviceArray<float> b_ = device_array<float>(elements);
  DeviceArray<float> sum_ = device_array<float>(elements);
};

}  // namespace example
