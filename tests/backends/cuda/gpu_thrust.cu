#include <thrust/execution_policy.h>
#include <thrust/fill.h>
#include <thrust/reduce.h>

#include "backends/cuda/gpu_kernels.hpp"

float kernels::fill_and_sum(float* data, int count) {
  thrust::fill_n(thrust::device, data, count, 2.0F);
  return thrust::reduce(thrust::device, data, data + count);
}
