#include "backends/cuda/gpu_kernels.hpp"

namespace device {

__device__ std::int64_t timer() {
  std::int64_t now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

__global__ void spin(std::int64_t ns) {
  for (const std::int64_t start = timer(); timer() - start < ns;) {
  }
}

__global__ void wait_for_host(const volatile int* flag) {
  for (const std::int64_t start = timer(); *flag == 0 && timer() - start < 20'000'000'000;) {
  }
}

__global__ void increment(float* data, int count) {
  for (int n = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x); n < count;
       n += static_cast<int>(gridDim.x * blockDim.x))
    data[n] += 1;
}

__global__ void count_round(cudaGraphConditionalHandle loop, int* counter, int rounds) {
  cudaGraphSetConditional(loop, ++*counter < rounds ? 1 : 0);
}

template <int Size>
__global__ void tiled(float* data) {
  __shared__ float fixed[Size * 10];
  extern __shared__ float flexible[];
  float held[Size];  // in registers, across the barrier
#pragma unroll
  for (int n = 0; n < Size; ++n) held[n] = data[threadIdx.x + n * 32];
  fixed[threadIdx.x] = flexible[threadIdx.x] = held[0];
  __syncthreads();
#pragma unroll
  for (int n = 0; n < Size; ++n)
    data[threadIdx.x + n * 32] = held[n] * fixed[threadIdx.y] + flexible[threadIdx.z];
}

}  // namespace device

void kernels::spin(cudaStream_t stream, std::int64_t ns) {
  device::spin<<<1, 1, 0, stream>>>(ns);
}

void kernels::wait_for_host(cudaStream_t stream, const volatile int* flag) {
  device::wait_for_host<<<1, 1, 0, stream>>>(flag);
}

void kernels::increment(cudaStream_t stream, float* data, int count) {
  device::increment<<<64, 256, 0, stream>>>(data, count);
}

void kernels::count_round(cudaStream_t stream, cudaGraphConditionalHandle loop, int* counter,
                          int rounds) {
  device::count_round<<<1, 1, 0, stream>>>(loop, counter, rounds);
}

cudaFuncAttributes kernels::tiled(int size, dim3 grid, dim3 block, std::size_t dynamic_bytes,
                                  float* data) {
  const auto kernel = size == 1   ? device::tiled<1>
                      : size == 8 ? device::tiled<8>
                                  : device::tiled<70>;
  kernel<<<grid, block, dynamic_bytes>>>(data);
  cudaFuncAttributes attributes{};
  cudaFuncGetAttributes(&attributes, reinterpret_cast<const void*>(kernel));
  return attributes;
}
