// Vector addition on two streams: 23 copies in, 10 one-thread kernels, 3 copies out.
#include "cuda_adder.cuh"

int main(int argc, char** argv) {
  return example::run(argc, argv, [] {
    example::require_cuda_device();
    return example::profile_vector_add<example::CudaAdder>();
  });
}
