// Five windows around single launches, merged into one report of exactly five kernels.
#include "cuda_adder.cuh"

int main(int argc, char** argv) {
  return example::run(argc, argv, [] {
    example::require_cuda_device();
    return example::profile_five_windows<example::CudaAdder>();
  });
}
