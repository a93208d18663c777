// libgpuprof_icd.so. NVIDIA's OpenCL loader has no layers, but it does load the drivers that
// OCL_ICD_FILENAMES lists. This one offers no platform: it only brings gpuprof in.
#include <gpuprof/export.h>

extern "C" {

void gpuprof_detail_hook_opencl_drivers() noexcept;

GPUPROF_API void* clGetExtensionFunctionAddress(const char*) {
  gpuprof_detail_hook_opencl_drivers();
  return nullptr;
}

}  // extern "C"
