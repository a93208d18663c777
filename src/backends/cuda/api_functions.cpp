#include "backends/cuda/api_functions.hpp"

#include <algorithm>
#include "core/record/stacks/call_stacks.hpp"

namespace gpuprof::cuda {
namespace {

Action action_of(std::string_view name) {
  using enum Action;
  constexpr auto actions = std::to_array<std::pair<std::string_view, Action>>({
      {"cuLaunchKernel", launch_kernel},
      {"cuLaunchKernelEx", launch_kernel},
      {"cuLaunchCooperativeKernel", launch_kernel},
      {"cuLaunchHostFunc", launch_host_function},
      {"cuStreamAddCallback", add_stream_callback},
      {"cuStreamBeginCapture", begin_capture},
      {"cuStreamBeginCaptureToGraph", begin_capture},
      {"cuStreamEndCapture", end_capture},
      {"cuMemcpy", copy_and_wait},
      {"cuMemcpyDtoH", copy_and_wait},
      {"cuMemAllocManaged", allocate_managed},
      {"cuMemCreate", create_memory},
      {"cuMemImportFromShareableHandle", import_memory},
      {"cuMemMap", map_memory},
      {"cuMemUnmap", unmap_memory},
      {"cuEventRecord", record_event},
      {"cuEventRecordWithFlags", record_event},
      {"cuCtxRecordEvent", record_context_event},
      {"cuGreenCtxRecordEvent", record_context_event},
      {"cuStreamWaitEvent", stream_wait_event},
      {"cuEventSynchronize", synchronise_event},
      {"cuStreamSynchronize", synchronise_stream},
      {"cuCtxSynchronize", synchronise_context},
      // CUDA 13's runtime makes a driver call for this that CUPTI 12 does not know.
      {"cudaDeviceSynchronize", synchronise_context},
      {"cudaThreadSynchronize", synchronise_context},
      {"cuEventQuery", query_event},
      {"cuStreamQuery", query_stream},
      {"cuProfilerStart", start_profiler},
      {"cuProfilerStop", stop_profiler},
  });
  for (const auto& [known, action] : actions) {
    if (name == known) return action;
  }
  if (name.starts_with("cuGraphLaunch")) return launch_graph;
  const bool works_on_memory =
      name.starts_with("cuMemcpy") || name.starts_with("cuMemset") || name.starts_with("cuMemFree");
  return works_on_memory ? other_memory_work : none;
}

}  // namespace

ApiFunction::ApiFunction(const Cupti& cupti, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                         std::string_view versioned_name)
    : of_runtime(domain == CUPTI_CB_DOMAIN_RUNTIME_API),
      per_thread_stream(versioned_name.find("_ptsz") != std::string_view::npos),
      has_later_signature(versioned_name.ends_with("_v2")),
      callback(cupti, domain, id),
      name(core::without_suffixes(versioned_name)) {
  is_getter = core::is_getter(name);
  takes_stack = !is_getter && core::CallStacks::is_wanted_for(name);
  returns_status = !name.starts_with("cudaGetError") && !name.starts_with("__cuda") &&
                   name != "cudaCreateChannelDesc";
  action = action_of(name);
}

ApiFunctions::ApiFunctions(const Cupti& cupti) {
  // Well past the 800 or so ids of CUDA 13, so that a newer library's functions are traced too.
  constexpr CUpti_CallbackId max_id = 2048;
  for (const auto domain : {CUPTI_CB_DOMAIN_RUNTIME_API, CUPTI_CB_DOMAIN_DRIVER_API}) {
    auto& by_id = domain == CUPTI_CB_DOMAIN_RUNTIME_API ? runtime_ : driver_;
    by_id.resize(max_id);
    for (CUpti_CallbackId id = 1; id < max_id; ++id) {
      const char* name = nullptr;
      if (cupti.callback_name(domain, id, &name) != CUPTI_SUCCESS || name == nullptr) continue;
      // CUDA 13's runtime adds this call to every launch while it is traced.
      if (std::string_view(name) != "cuKernelGetName")
        by_id[id] = &all_.emplace_back(cupti, domain, id, name);
    }
  }
}

void ApiFunctions::set_need(CallbackSwitch::Need need, bool needed,
                            std::initializer_list<Action> actions) {
  for (ApiFunction& function : all_) {
    if (actions.size() != 0 && std::ranges::find(actions, function.action) == actions.end())
      continue;
    needed ? function.callback.add_need(need) : function.callback.drop_need(need);
  }
}

void ApiFunctions::subscribe(CUpti_SubscriberHandle subscriber) {
  for (ApiFunction& function : all_) function.callback.subscribe(subscriber);
}

}  // namespace gpuprof::cuda
