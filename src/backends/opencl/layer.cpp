// libgpuprof.so as an OpenCL layer. It has to be in place before the first queue is made, and that
// may be long before the first window; until then it only passes calls on.
#include <gpuprof/export.h>

#include <cstring>

#include "backends/opencl/installers.hpp"
#include "backends/opencl/platforms.hpp"
#include "core/inject/environment.hpp"
#include "core/record/life_cycle.hpp"

namespace {

using namespace gpuprof;

// From CL/cl_layer.h, which older sets of headers lack.
constexpr cl_uint layer_api_version_query = 0x4240;
constexpr cl_uint layer_name_query = 0x4241;
constexpr cl_uint layer_api_version = 100;

bool switched_off() {
  return core::value_of("GPUPROF_OPENCL_LAYER") == "off";
}

// The loader reads OPENCL_LAYERS once, at the first OpenCL call. We go last in the list, because
// ocl-icd 2.3.1 cuts the variable at its first colon for the process's children.
[[gnu::constructor]] void offer_layer() {
  if (!switched_off()) core::offer_in_list(core::opencl_layers_variable, core::own_library_path());
}

}  // namespace

extern "C" {

GPUPROF_API cl_int CL_API_CALL clGetLayerInfo(cl_uint name, std::size_t size, void* value,
                                              std::size_t* size_out) {
  const auto answer = [&](const void* data, std::size_t bytes) {
    if (value != nullptr && size < bytes) return CL_INVALID_VALUE;
    if (value != nullptr) std::memcpy(value, data, bytes);
    if (size_out != nullptr) *size_out = bytes;
    return CL_SUCCESS;
  };
  if (name == layer_api_version_query) return answer(&layer_api_version, sizeof layer_api_version);
  if (name == layer_name_query) return answer("gpuprof", sizeof "gpuprof");
  return CL_INVALID_VALUE;
}

GPUPROF_API cl_int CL_API_CALL clInitLayer(cl_uint entries, const cl_icd_dispatch* target,
                                           cl_uint* entries_out,
                                           const cl_icd_dispatch** layer_out) {
  if (target == nullptr || entries_out == nullptr || layer_out == nullptr || switched_off())
    return CL_INVALID_VALUE;
  const opencl::Dispatch* hooks = opencl::install_layer(*target, entries);
  if (hooks == nullptr) return CL_INVALID_OPERATION;
  opencl::find_loader();  // pins it: a program may unload it while we still hold events
  offer_layer();
  core::ProcessListener::notify_use(core::Vendor::opencl);
  *entries_out = std::min<cl_uint>(entries, sizeof *hooks / sizeof(void*));
  *layer_out = hooks;
  return CL_SUCCESS;
}

// Khronos's loader from 2026 on skips a layer that has only the call above.
GPUPROF_API cl_int CL_API_CALL clInitLayerWithProperties(cl_uint entries,
                                                         const cl_icd_dispatch* target,
                                                         cl_uint* entries_out,
                                                         const cl_icd_dispatch** layer_out,
                                                         const cl_ulong* properties) {
  // As of cl_loader_layers 1.0.1, no property is defined.
  if (properties != nullptr && properties[0] != 0) return CL_INVALID_PROPERTY;
  return clInitLayer(entries, target, entries_out, layer_out);
}

// That loader calls this from its destructor, which may run before a library's own stops a window.
GPUPROF_API cl_int CL_API_CALL clDeinitLayer() {
  opencl::shut_down_layer();
  return CL_SUCCESS;
}

// For libgpuprof_icd.so.
GPUPROF_API void gpuprof_detail_hook_opencl_drivers() noexcept {
  try {
    opencl::patch_installed_drivers();
    core::ProcessListener::notify_use(core::Vendor::opencl);
  } catch (const std::exception&) {
    // The profile says that nothing was hooked.
  }
}

}  // extern "C"
