#include "core/device/vendor_facts.hpp"

#include <algorithm>

namespace gpuprof::core {

ApiFacts api_named(std::string_view backend) {
  for (const ApiFacts& api : {cuda_api, hip_api, opencl_api, external_api}) {
    if (api.backend == backend) return api;
  }
  return {backend, hook_call_ns, 0, hook_operation_ns};
}

std::optional<DriverCost> opencl_driver_cost(const Device& device) {
  if (device.name.find("NVIDIA") != std::string::npos)
    return DriverCost{opencl_api.backend, device.index, 8000};
  if (device.is_cpu.value_or(false)) return DriverCost{opencl_api.backend, device.index, 0};
  return std::nullopt;
}

std::string_view without_suffixes(std::string_view name) {
  for (;;) {
    const std::size_t underscore = name.rfind('_');
    if (underscore == std::string_view::npos) return name;
    const std::string_view suffix = name.substr(underscore + 1);
    const bool version = suffix.size() > 1 && suffix[0] == 'v' &&
                         suffix.find_first_not_of("0123456789", 1) == std::string_view::npos;
    if (!version && suffix != "ptsz" && suffix != "ptds") return name;
    name = name.substr(0, underscore);
  }
}

CallRole role_of(std::string_view call) {
  using Words = std::initializer_list<std::string_view>;
  const auto is = [&](Words names) { return std::ranges::find(names, call) != names.end(); };
  const auto starts = [&](Words heads) {
    return std::ranges::any_of(heads,
                               [&](std::string_view head) { return call.starts_with(head); });
  };
  const auto has = [&](std::string_view part) { return call.find(part) != std::string_view::npos; };
  // These wait for the device, and the vendors' tracers record no wait for them.
  const bool frees_and_waits =
      is({"hipFree", "hipHostFree", "hipFreeHost", "hipFreeArray", "cudaFree", "cudaFreeHost",
          "cudaFreeArray", "cuMemFree", "cuMemFreeHost", "cuArrayDestroy"});
  const bool waits_for_signal =
      starts({"hsa_signal_wait", "hsa_signal_group_wait", "hsa_amd_signal_wait"});
  CallRole role{call};
  role.launches = has("Launch") || has("Memcpy") || has("Memset");
  role.launches_graph = has("GraphLaunch");
  role.copies = starts({"cudaMemcpy", "cuMemcpy", "hipMemcpy"});
  role.asynchronous = has("Async");
  role.synchronises = call.ends_with("Synchronize") || frees_and_waits || waits_for_signal;
  role.only_waits =
      call.ends_with("Synchronize") || is({"clFinish", "clWaitForEvents"}) || waits_for_signal;
  role.waits_for_device =
      frees_and_waits || is({"cudaDeviceSynchronize", "cudaThreadSynchronize", "cuCtxSynchronize",
                             "hipDeviceSynchronize", "hipCtxSynchronize"});
  role.polls = call.ends_with("Query");
  if (role.polls) role.not_ready = 600;  // cudaErrorNotReady and hipErrorNotReady
  role.allocates =
      !role.asynchronous &&
      starts({"cudaMalloc", "cudaHostAlloc", "cudaHostRegister", "cuMemAlloc", "cuMemHostAlloc",
              "cuMemHostRegister", "cuMemCreate", "hipMalloc", "hipHostMalloc", "hipHostAlloc",
              "hipHostRegister", "hipExtMalloc", "clCreateBuffer", "clCreateImage", "clSVMAlloc",
              "hsa_memory_allocate", "hsa_amd_memory_pool_allocate"});
  role.frees = frees_and_waits || is({"cudaHostUnregister", "cuMemHostUnregister", "cuMemRelease",
                                      "hipHostUnregister", "clReleaseMemObject", "clSVMFree",
                                      "hsa_memory_free", "hsa_amd_memory_pool_free"});
  role.compiles =
      starts({"cuModuleLoad", "cuLibraryLoad", "cudaLibraryLoad", "cuLinkAdd", "cuLinkComplete",
              "hipModuleLoad", "clBuildProgram", "clCompileProgram", "clLinkProgram",
              "clCreateProgramWith", "hsa_executable_load", "hsa_executable_freeze"});
  role.completes_event = call == "clSetUserEventStatus";
  return role;
}

bool is_getter(std::string_view call) {
  const auto has = [&](std::string_view part) { return call.find(part) != std::string_view::npos; };
  // Programs poll HSA's signals and queue indexes far more often than they wait for them.
  if (call.starts_with("hsa_"))
    return has("_get_") || has("_info") || has("signal_load") || has("queue_load");
  // These "get" by making a handle or a mapping, or by loading a module.
  if (has("Ipc") || has("GetHandle") || has("GetMapped") || has("ModuleGet") || has("LibraryGet"))
    return false;
  return has("Get") || has("PeekAtLastError") || has("IsCapturing") || has("CanAccessPeer") ||
         has("Occupancy") || call.ends_with("TotalMem");
}

}  // namespace gpuprof::core
