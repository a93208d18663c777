#include <hip/hip_runtime.h>

#include "backends/rocm/kernels.hpp"

namespace device {

__global__ void tagged(int tag, const volatile int* go) {
  __shared__ volatile int fixed[kernels::static_shared_bytes / sizeof(int)];
  fixed[threadIdx.x % 64] = tag;
  while (go != nullptr && *go == 0) fixed[0] = fixed[threadIdx.y];
}

}  // namespace device

void kernels::tagged(hipStream_t stream, int tag, dim3 grid, dim3 block, std::size_t shared_bytes,
                     const int* go) {
  device::tagged<<<grid, block, shared_bytes, stream>>>(tag, go);
}

const void* kernels::tagged_function() {
  return reinterpret_cast<const void*>(device::tagged);
}
