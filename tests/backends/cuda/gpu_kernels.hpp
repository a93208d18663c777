// Device code for gpu_test.cpp, apart so that nvcc need not compile Catch2.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

namespace kernels {

/// Spins for `ns` by the GPU's timer.
void spin(cudaStream_t stream, std::int64_t ns);

/// Spins until the host sets the flag, or for 20 s.
void wait_for_host(cudaStream_t stream, const volatile int* flag);

/// Launches a kernel whose registers and static shared memory grow with `size`: 1, 8 or 70.
cudaFuncAttributes tiled(int size, dim3 grid, dim3 block, std::size_t dynamic_bytes, float* data);

/// Adds one to each value. A null pointer makes it fault.
void increment(cudaStream_t stream, float* data, int count);

/// Counts a round, and lets a conditional node's loop go on until there have been `rounds`.
void count_round(cudaStream_t stream, cudaGraphConditionalHandle loop, int* counter, int rounds);

/// Fills with twos and sums with Thrust.
float fill_and_sum(float* data, int count);

}  // namespace kernels
