#include "analysis/timeline/call_roles.hpp"

#include <algorithm>

namespace gpuprof::analysis {

CallRole role_of(std::string_view call) {
  using Words = std::initializer_list<std::string_view>;
  const auto is = [&](Words names) { return std::ranges::find(names, call) != names.end(); };
  const auto starts = [&](Words heads) {
    return std::ranges::any_of(heads,
                               [&](std::string_view head) { return call.starts_with(head); });
  };
  // There is no record of the wait in these.
  const bool frees_and_waits =
      is({"hipFree", "hipHostFree", "hipFreeHost", "hipFreeArray", "cudaFree", "cudaFreeHost",
          "cudaFreeArray", "cuMemFree", "cuMemFreeHost", "cuArrayDestroy"});
  CallRole role;
  role.copies = starts({"cudaMemcpy", "cuMemcpy", "hipMemcpy"});
  role.asynchronous = call.find("Async") != std::string_view::npos;
  role.synchronises = call.ends_with("Synchronize") || frees_and_waits;
  role.waits_for_device =
      frees_and_waits || is({"cudaDeviceSynchronize", "cudaThreadSynchronize", "cuCtxSynchronize",
                             "hipDeviceSynchronize", "hipCtxSynchronize"});
  role.polls = call.ends_with("Query");
  role.allocates =
      !role.asynchronous &&
      starts({"cudaMalloc", "cudaHostAlloc", "cudaHostRegister", "cuMemAlloc", "cuMemHostAlloc",
              "cuMemHostRegister", "cuMemCreate", "hipMalloc", "hipHostMalloc", "hipHostAlloc",
              "hipHostRegister", "hipExtMalloc", "clCreateBuffer", "clCreateImage", "clSVMAlloc"});
  role.frees = frees_and_waits || is({"cudaHostUnregister", "cuMemHostUnregister", "cuMemRelease",
                                      "hipHostUnregister", "clReleaseMemObject", "clSVMFree"});
  role.compiles = starts({"cuModuleLoad", "cuLibraryLoad", "cudaLibraryLoad", "cuLinkAdd",
                          "cuLinkComplete", "hipModuleLoad", "clBuildProgram", "clCompileProgram",
                          "clLinkProgram", "clCreateProgramWith"});
  return role;
}

bool copy_waits(const CallRole& call, const core::LaunchConfigDef& copy) {
  if (!call.copies) return false;
  if (copy.destination_memory == MemoryKind::pageable) return true;
  return !call.asynchronous &&
         (copy.kind == ActivityKind::copy_htod || copy.kind == ActivityKind::copy_htoa ||
          copy.kind == ActivityKind::copy_dtoh || copy.kind == ActivityKind::copy_atoh ||
          copy.kind == ActivityKind::copy_htoh || copy.kind == ActivityKind::copy_unknown);
}

CallRoles::CallRoles(const Timeline& timeline) : timeline_(timeline) {
  std::vector<bool> known;
  for (const HostCall& call : timeline.calls) {
    if (call.name >= known.size()) {
      known.resize(std::size_t{call.name} + 1);
      by_name_.resize(known.size());
    }
    if (!known[call.name]) by_name_[call.name] = role_of(timeline.names[call.name]);
    known[call.name] = true;
  }
}

}  // namespace gpuprof::analysis
