// Which of CUPTI's callbacks are enabled, and what each one does.
#include "backends/cuda/attachment.hpp"
#include "backends/nvtx/nccl_calls.hpp"
#include "core/record/life_cycle.hpp"
#include "core/record/scopes.hpp"
#include "core/record/stacks/call_stacks.hpp"

namespace gpuprof::cuda {
namespace {

thread_local bool instantiating = false;

}  // namespace

void Attachment::enable_callbacks() {
  cupti->enable_domain(1, subscriber_, CUPTI_CB_DOMAIN_STATE);
  for (const auto id :
       {CUPTI_CBID_RESOURCE_CU_INIT_FINISHED, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING,
        CUPTI_CBID_RESOURCE_MODULE_LOADED, CUPTI_CBID_RESOURCE_MODULE_PROFILED,
        CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING, CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED,
        CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED, CUPTI_CBID_RESOURCE_GRAPHNODE_DESTROY_STARTING,
        CUPTI_CBID_RESOURCE_GRAPHEXEC_CREATE_STARTING, CUPTI_CBID_RESOURCE_GRAPHEXEC_CREATED}) {
    cupti->enable_callback(1, subscriber_, CUPTI_CB_DOMAIN_RESOURCE, id);
  }
  // All begin enabled, so that switching a kind of record off never ends CUPTI's interception of a
  // function that a thread is inside.
  functions_->subscribe(subscriber_);
  using enum Action;
  functions_->set_need(CallbackSwitch::always, true,
                       {launch_graph, begin_capture, end_capture, allocate_managed, create_memory,
                        import_memory, map_memory, unmap_memory, start_profiler, stop_profiler});
}

void Attachment::watch_launches(bool on) {
  watching_launches_ = on;
  if (!attached()) return;
  functions_->set_need(CallbackSwitch::for_counters, on,
                       {Action::launch_kernel, Action::copy_and_wait, Action::other_memory_work});
}

void Attachment::on_call(Callback call) {
  calls.record(call);
  if (const int status = call.status().value_or(0);
      status != 0 && call.sink && is_kernel_fault(status))
    client_.on_kernel_fault(status);
  // Nearly every call returns here.
  if (call.function.action == Action::none ||
      (call.function.action == Action::launch_kernel && !watching_launches_))
    return;
  act_on(call);
}

[[gnu::noinline]] void Attachment::act_on(const Callback& call) {
  const CallRecorder::OwnCalls own;
  if (call.sink && call.succeeded()) write_ordering(call, *cupti, *driver, may_be_capturing());
  const bool entering = call.entering();
  const bool succeeded = call.succeeded();
  const auto notify = [&](Launch::Of what) {
    if (!watching_launches_) return;
    client_.on_launch({what, entering, succeeded, call.data.context,
                       what == Launch::Of::kernel ? call.data.symbolName : nullptr,
                       widener.widen(call.data.correlationId)});
  };
  switch (call.function.action) {
    case Action::launch_graph: kernels.note_graph_launch(); return notify(Launch::Of::graph);
    case Action::launch_kernel: return notify(Launch::Of::kernel);
    case Action::other_memory_work: return notify(Launch::Of::other);
    case Action::launch_host_function:
    case Action::add_stream_callback:
      return host_functions.on_call(call, *cupti, *driver, buffers.issued());
    case Action::begin_capture:
      open_captures_ += succeeded ? 1 : 0;
      return notify(Launch::Of::other);
    case Action::end_capture:
      building_graph_ = false;
      if (!entering && open_captures_ > 0) --open_captures_;
      return;
    case Action::allocate_managed: return entering ? note_managed_memory() : void();
    case Action::create_memory:
    case Action::import_memory:
    case Action::map_memory:
    case Action::unmap_memory: return succeeded ? mappings_.on_call(call, *driver) : void();
    case Action::start_profiler:
    case Action::stop_profiler:
      // Start as the call returns and stop as it begins, so that neither is in the window.
      if (const auto listener = core::ProcessListener::on_profiler_call.load();
          listener != nullptr && entering == (call.function.action == Action::stop_profiler))
        listener(!entering);
      return;
    case Action::copy_and_wait: notify(Launch::Of::other); [[fallthrough]];
    case Action::synchronise_event:
    case Action::synchronise_stream:
    case Action::synchronise_context: return succeeded ? try_to_detach() : void();
    default: return;
  }
}

[[gnu::noinline]] void Attachment::on_resource(CUpti_CallbackId id,
                                               const CUpti_ResourceData& data) {
  const CallRecorder::OwnCalls own;
  if (id == CUPTI_CBID_RESOURCE_CU_INIT_FINISHED) return threads_.after_driver_start();
  if (id == CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING)
    return client_.on_context_end(data.context);
  if (id == CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING)
    return client_.on_module_unload(data.context);
  // Under PC sampling, the second also delivers the modules that were loaded before we attached.
  if (id == CUPTI_CBID_RESOURCE_MODULE_LOADED || id == CUPTI_CBID_RESOURCE_MODULE_PROFILED) {
    const auto* module = static_cast<const CUpti_ModuleResourceData*>(data.resourceDescriptor);
    if (module == nullptr || module->pCubin == nullptr) return;
    const std::string_view cubin(module->pCubin, module->cubinSize);
    if (id == CUPTI_CBID_RESOURCE_MODULE_LOADED) device_launchers.add_module(cubin);
    if (wants_cubins_) cubins->add(module->moduleId, cubin);
    return;
  }
  const auto id_of = [&](CUgraphNode CUpti_GraphData::*node) {
    std::uint64_t number = 0;
    cupti->graph_node_id(static_cast<const CUpti_GraphData*>(data.resourceDescriptor)->*node,
                         &number);
    return number;
  };
  switch (id) {
    case CUPTI_CBID_RESOURCE_GRAPHEXEC_CREATE_STARTING: instantiating = true; return;
    case CUPTI_CBID_RESOURCE_GRAPHEXEC_CREATED: instantiating = building_graph_ = false; return;
    case CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED: {
      building_graph_ = true;
      const std::uint64_t node = id_of(&CUpti_GraphData::node);
      if (instantiating) return graph_nodes.created(node, "", {}, {});
      const core::WindowId window = core::Buffer::window();
      const bool is_nccls_kernel =
          nvtx::NcclCalls::is_launching() &&
          static_cast<const CUpti_GraphData*>(data.resourceDescriptor)->nodeType ==
              CU_GRAPH_NODE_TYPE_KERNEL;
      return graph_nodes.created(
          node, core::current_scope_path(), window,
          core::CallStacks::are_on() ? core::CallStacks::current(window) : core::StackId::none,
          is_nccls_kernel ? nvtx::NcclCalls::on_graph_node() : "");
    }
    case CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED:
      return graph_nodes.cloned(id_of(&CUpti_GraphData::node),
                                id_of(&CUpti_GraphData::originalNode));
    case CUPTI_CBID_RESOURCE_GRAPHNODE_DESTROY_STARTING:
      return graph_nodes.destroyed(id_of(&CUpti_GraphData::node));
    default: return;
  }
}

[[gnu::noinline]] void Attachment::on_state(CUpti_CallbackId id, const CUpti_StateData& data) {
  const char* message = data.notification.message;
  if (id != CUPTI_CBID_STATE_FATAL_ERROR) return client_.on_message(message);
  subscribed = nullptr;  // the next window attaches again
  buffers.abandon();
  client_.on_fatal_error(message);
}

// A framework evicts this code from the cache between two launches, so the usual path is inlined
// into one short run of instructions, and the rest is kept out of it.
[[gnu::flatten]] void Attachment::on_callback(void*, CUpti_CallbackDomain domain,
                                              CUpti_CallbackId id, const void* data) {
  Attachment* self = subscribed;
  if (self == nullptr) return;
  try {
    if (domain == CUPTI_CB_DOMAIN_RUNTIME_API || domain == CUPTI_CB_DOMAIN_DRIVER_API) {
      if (ApiFunction* function = self->functions_->find(domain, id))
        self->on_call({*function, *static_cast<const CUpti_CallbackData*>(data)});
    } else if (domain == CUPTI_CB_DOMAIN_RESOURCE) {
      self->on_resource(id, *static_cast<const CUpti_ResourceData*>(data));
    } else if (domain == CUPTI_CB_DOMAIN_STATE) {
      self->on_state(id, *static_cast<const CUpti_StateData*>(data));
    }
  } catch (const std::exception&) {
    // Out of memory: a node lacks its scope, or CUPTI stays attached.
  }
}

}  // namespace gpuprof::cuda
