// The driver loads the library that CUDA_INJECTION64_PATH names and calls this inside cuInit,
// whether the program links cudart statically, dynamically or not at all.
#include <gpuprof/export.h>

#include "core/record/life_cycle.hpp"

extern "C" GPUPROF_API int InitializeInjection() {
  gpuprof::core::ProcessListener::notify_use(gpuprof::core::Vendor::cuda);
  return 1;
}
