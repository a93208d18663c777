#include "cuda_device.cuh"
#include "gate_workload.hpp"

__device__ void chain(float* data, int rounds) {
  const unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
  float value = data[index];
  for (int round = 0; round < rounds; ++round) value = value * 0.999F + 0.5F;
  data[index] = value;
}

__global__ void compute(float* data, int rounds) {
  chain(data, rounds);
}

__global__ void brief(float* data, int rounds) {
  chain(data, rounds);
}

__global__ void stream(float* data) {
  data[blockIdx.x * blockDim.x + threadIdx.x] += 1;
}

int main(int argc, char** argv) {
  using example::check;
  return example::exit_status_of([&] {
    const diffing::Request request = diffing::parse(argc, argv);
    example::require_cuda_device();
    constexpr std::size_t count = std::size_t{1} << 26;
    constexpr std::size_t copied = 1 << 20;
    const auto data = example::device_array<float>(count);
    check(cudaMemset(data.get(), 0, count * sizeof(float)));
    void* pinned = nullptr;
    check(cudaMallocHost(&pinned, copied));
    diffing::record(request, [&] {
      check(cudaMemsetAsync(data.get(), 0, 4));  // a few ticks of the timer
      compute<<<2048, 256>>>(data.get(), 100 * request.percent[0]);
      stream<<<1280 * request.percent[1], 256>>>(data.get());
      brief<<<1, 32>>>(data.get(), 80 * request.percent[2]);
      check(cudaMemcpy(pinned, data.get(), copied, cudaMemcpyDeviceToHost));
    });
  });
}
