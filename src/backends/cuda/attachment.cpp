// Attaching to CUPTI, and its callbacks. detaching.cpp undoes it.
#include "backends/cuda/attachment.hpp"

#include <cupti.h>

#include <cstdlib>
#include <map>

#include "backends/cuda/writer_priority_lock.hpp"
#include "core/inject/environment.hpp"
#include "core/record/host_clock.hpp"
#include "core/record/life_cycle.hpp"
#include "core/record/scopes.hpp"

namespace gpuprof::cuda {
namespace {

using core::ProcessListener;

constexpr const char* or_leave_out =
    " If the program does not use CUDA, leave it out of Options::backends.";

std::atomic<bool> subscribed_before_fork{false};
thread_local bool instantiating = false;

Diagnostic cupti_busy(const std::string& tool) {
  return {"cupti_busy", Severity::warning, "cuda",
          tool + " holds CUPTI, so gpuprof stepped aside and CUDA work is not in this profile." +
              (core::Mirror::installed() != nullptr
                   ? " Scopes and windows go to that tool through NVTX."
                   : ""),
          "Read that tool's report, or run without Nsight, cuda-gdb, compute-sanitizer or a "
          "framework's own profiler."};
}

/// Since 13.0 each thread has buffers of its own, and a flush can free one under a thread that was
/// preempted while it launched, which then crashes (seen with 13.0 Update 1).
CUptiResult share_buffers_among_threads(const Cupti& cupti) {
  constexpr auto per_thread = static_cast<CUpti_ActivityAttribute>(9);  // in headers since 12.3
  return cupti.version < cupti_version::v13_0 ? CUPTI_SUCCESS : cupti.set_flag(per_thread, false);
}

}  // namespace

Attachment::~Attachment() {
  executor.wait(std::chrono::hours(1));
  if (!attached()) return;
  subscribed = nullptr;
  cupti->unsubscribe(subscriber_);
  buffers.abandon();
}

void Attachment::abandon_after_fork() noexcept {
  if (subscribed.exchange(nullptr) != nullptr) subscribed_before_fork = true;
}

void Attachment::configure(const Options& options) {
  wants_migrations_ = options.unified_memory;
  const std::lock_guard lock(detaching_);
  watch_waits(false);
}

std::optional<Diagnostic> Attachment::attach() {
  if (attached()) return std::nullopt;
  std::optional<Diagnostic> failure = load();
  return failure ? failure : subscribe();
}

std::optional<Diagnostic> Attachment::load() {
  if (!driver) driver.emplace();
  if (!driver->error().empty()) {
    return Diagnostic{"backend_unavailable", Severity::info, "cuda",
                      "There is no NVIDIA driver: " + driver->error() + ".",
                      "To profile CUDA, install the driver; in a container, pass the GPU through."};
  }
  // Such a tool subscribes only when CUDA starts, and would then find the subscription taken.
  if (const std::string tool = core::other_cuda_tool(); !tool.empty()) return cupti_busy(tool);
  if (!cupti) cupti.emplace(driver->major());
  if (!cupti->error.empty()) {
    return Diagnostic{
        "cupti_missing", Severity::warning, "cuda",
        "CUDA work cannot be recorded without CUPTI: " + cupti->error + ".",
        std::string("Install CUPTI for CUDA 12 or 13, or set GPUPROF_CUPTI_LIBRARY to its path.") +
            or_leave_out};
  }
  return std::nullopt;
}

std::optional<Diagnostic> Attachment::subscribe() {
  if (subscribed_before_fork) {
    return Diagnostic{
        "cupti_forked", Severity::warning, "cuda",
        "CUPTI was attached before this process was forked, and does not survive that.",
        std::string("Fork before gpuprof::prepare and the first window.") + or_leave_out};
  }
  const CUptiResult result = threads_.during([&] {
    const WriterPriorityLock priority;
    CUptiResult status = cupti->subscribe(&subscriber_, on_callback, nullptr);
    if (status != CUPTI_SUCCESS || (status = set_up()) == CUPTI_SUCCESS) return status;
    subscribed = nullptr;
    cupti->unsubscribe(subscriber_);
    return status;
  });
  if (result == CUPTI_SUCCESS) return std::nullopt;
  if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED) return cupti_busy("Another tool");
  return Diagnostic{
      "cupti_failed", Severity::warning, "cuda",
      "CUPTI cannot start: " + cupti->describe(result) + ".",
      std::string("Check that nvidia-smi sees a GPU and that the driver is no older than CUPTI.") +
          or_leave_out};
}

CUptiResult Attachment::set_up() {
  if (!names) {
    using enum Watched;
    const std::map<std::string_view, Watched> calls{{"cuGraphLaunch", graph_launch},
                                                    {"cuStreamBeginCapture", begin_capture},
                                                    {"cuStreamBeginCaptureToGraph", begin_capture},
                                                    {"cuStreamEndCapture", end_capture},
                                                    {"cuMemAllocManaged", managed_allocation},
                                                    {"cuMemMap", map},
                                                    {"cuMemUnmap", unmap},
                                                    {"cuProfilerStart", profiler_start},
                                                    {"cuProfilerStop", profiler_stop},
                                                    {"cuLaunchKernel", launch},
                                                    {"cuLaunchKernelEx", launch},
                                                    {"cuLaunchCooperativeKernel", launch},
                                                    {"cuCtxSynchronize", wait},
                                                    {"cuStreamSynchronize", wait},
                                                    {"cuEventSynchronize", wait},
                                                    {"cuMemcpyDtoH", copy_and_wait},
                                                    {"cuMemcpy", copy_and_wait}};
    // By name, since each call has an id for every version of it.
    for (const std::string& name : names.emplace(*cupti).of_driver()) {
      const auto found = calls.find(name);
      const bool works_on_memory = name.starts_with("cuMemcpy") || name.starts_with("cuMemset") ||
                                   name.starts_with("cuMemFree");
      watched_.push_back(found != calls.end() ? found->second : works_on_memory ? memory_work : no);
    }
  }
  // Ids start again with each attachment.
  widener = {};
  graph_nodes.clear();
  kernels.reset();
  records_migrations_ = building_graph_ = watching_waits_ = false;
  open_captures_ = 0;
  buffers.warm_up();
  subscribed = this;

  cupti->enable_domain(1, subscriber_, CUPTI_CB_DOMAIN_STATE);
  watch_calls(Watched::graph_launch, Watched::profiler_stop, true);
  for (const auto id :
       {CUPTI_CBID_RESOURCE_CU_INIT_FINISHED, CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED,
        CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED, CUPTI_CBID_RESOURCE_GRAPHNODE_DESTROY_STARTING,
        CUPTI_CBID_RESOURCE_GRAPHEXEC_CREATE_STARTING, CUPTI_CBID_RESOURCE_GRAPHEXEC_CREATED}) {
    cupti->enable_callback(1, subscriber_, CUPTI_CB_DOMAIN_RESOURCE, id);
  }
  if (cupti->enable_all_sync_records != nullptr)
    cupti->enable_all_sync_records(0);  // a polling loop would flood

  if (const CUptiResult result = share_buffers_among_threads(*cupti)) return result;
  if (const CUptiResult result = register_buffers()) return result;
  // The first enable sets up every context. That cost, and any refusal, belong here.
  return kernels.switch_on(*cupti);
}

void Attachment::watch_calls(Watched first, Watched last, bool on) {
  for (CUpti_CallbackId id = 0; id < watched_.size(); ++id) {
    if (watched_[id] >= first && watched_[id] <= last)
      cupti->enable_callback(on ? 1 : 0, subscriber_, CUPTI_CB_DOMAIN_DRIVER_API, id);
  }
}

void Attachment::watch_launches(bool on) {
  watching_launches_ = on;
  if (!attached()) return;
  watch_calls(Watched::copy_and_wait, Watched::memory_work, on);
  cupti->enable_callback(on ? 1 : 0, subscriber_, CUPTI_CB_DOMAIN_RESOURCE,
                         CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING);
}

CUptiResult Attachment::register_buffers() const {
  cupti->set_thread_id_type(CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM);
  return cupti->register_buffers(on_request, on_return);
}

// Migration records cost a thread, so they are enabled only for managed memory. That must precede
// the allocation. They are never disabled, since that takes two seconds.
void Attachment::note_managed_memory() {
  if (!wants_migrations_ || records_migrations_.exchange(true)) return;
  std::array<CUpti_ActivityUnifiedMemoryCounterConfig, 3> counters{};
  auto* next = counters.begin();
  for (const auto kind : {CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD,
                          CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOH,
                          CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOD}) {
    *next++ = {CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_SCOPE_PROCESS_ALL_DEVICES, kind, 0, 1};
  }
  migration_error = threads_.during([&] {
    const CUptiResult result = cupti->configure_migrations(counters.data(), counters.size());
    return result != CUPTI_SUCCESS ? result
                                   : cupti->enable(CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER);
  });
}

void Attachment::on_driver_call(Watched call, const CUpti_CallbackData& data) {
  const bool entering = data.callbackSite == CUPTI_API_ENTER;
  const bool succeeded =
      !entering && *static_cast<const CUresult*>(data.functionReturnValue) == CUDA_SUCCESS;
  const auto notify = [&](Launch::Of what) {
    if (!watching_launches_) return;
    client_.on_launch({what, entering, succeeded, data.context,
                       what == Launch::Of::kernel ? data.symbolName : nullptr},
                      data.correlationId);
  };
  switch (call) {
    case Watched::graph_launch: kernels.note_graph_launch(); return notify(Launch::Of::graph);
    case Watched::launch: return notify(Launch::Of::kernel);
    case Watched::memory_work: return notify(Launch::Of::other);
    case Watched::begin_capture:
      open_captures_ += succeeded ? 1 : 0;
      return notify(Launch::Of::other);
    case Watched::end_capture:
      building_graph_ = false;
      if (!entering && open_captures_ > 0) --open_captures_;
      return;
    case Watched::managed_allocation: return entering ? note_managed_memory() : void();
    case Watched::map:
    case Watched::unmap:
      if (succeeded) {
        const auto& range =
            *static_cast<const cuMemUnmap_params*>(data.functionParams);  // cuMemMap's begin alike
        client_.on_mapping({data.correlationId, range.ptr, range.size, call == Watched::unmap});
      }
      return;
    case Watched::profiler_start:
    case Watched::profiler_stop:
      // Start as the call returns and stop as it begins, so that neither is in the window.
      if (const auto listener = ProcessListener::on_profiler_call.load();
          listener != nullptr && entering == (call == Watched::profiler_stop))
        listener(!entering);
      return;
    case Watched::copy_and_wait: notify(Launch::Of::other); [[fallthrough]];
    case Watched::wait: return succeeded ? try_to_detach() : void();
    case Watched::no: return;
  }
}

void Attachment::on_resource(CUpti_CallbackId id, const CUpti_ResourceData& data) {
  if (id == CUPTI_CBID_RESOURCE_CU_INIT_FINISHED) return threads_.after_driver_start();
  if (id == CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING)
    return client_.on_context_end(data.context);
  const auto id_of = [&](CUgraphNode CUpti_GraphData::*node) {
    std::uint64_t number = 0;
    cupti->graph_node_id(static_cast<const CUpti_GraphData*>(data.resourceDescriptor)->*node,
                         &number);
    return number;
  };
  switch (id) {
    case CUPTI_CBID_RESOURCE_GRAPHEXEC_CREATE_STARTING: instantiating = true; return;
    case CUPTI_CBID_RESOURCE_GRAPHEXEC_CREATED: instantiating = building_graph_ = false; return;
    case CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED:
      building_graph_ = true;
      return graph_nodes.created(id_of(&CUpti_GraphData::node),
                                 instantiating ? "" : core::current_scope_path());
    case CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED:
      return graph_nodes.cloned(id_of(&CUpti_GraphData::node),
                                id_of(&CUpti_GraphData::originalNode));
    case CUPTI_CBID_RESOURCE_GRAPHNODE_DESTROY_STARTING:
      return graph_nodes.destroyed(id_of(&CUpti_GraphData::node));
    default: return;
  }
}

void Attachment::on_callback(void*, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                             const void* data) {
  Attachment* self = subscribed;
  if (self == nullptr) return;
  try {
    if (domain == CUPTI_CB_DOMAIN_DRIVER_API && id < self->watched_.size()) {
      self->on_driver_call(self->watched_[id], *static_cast<const CUpti_CallbackData*>(data));
    } else if (domain == CUPTI_CB_DOMAIN_RESOURCE) {
      self->on_resource(id, *static_cast<const CUpti_ResourceData*>(data));
    } else if (domain == CUPTI_CB_DOMAIN_STATE && id == CUPTI_CBID_STATE_FATAL_ERROR) {
      subscribed = nullptr;  // the next window attaches again
      buffers.abandon();
      self->client_.on_fatal_error(static_cast<const CUpti_StateData*>(data)->notification.message);
    }
  } catch (const std::exception&) {
    // Out of memory: a node lacks its scope, or CUPTI stays attached.
  }
}

void Attachment::on_request(std::uint8_t** buffer, std::size_t* size, std::size_t* max_records) {
  *buffer = buffers.issue();
  // Giving no buffer makes CUPTI drop and count records, but before 12.9 it can crash instead.
  Attachment* self = subscribed;
  if (*buffer == nullptr && (self == nullptr || self->cupti->version < cupti_version::v12_9)) {
    *buffer = static_cast<std::uint8_t*>(std::calloc(1, ActivityBuffers::buffer_size));
  }
  *size = *buffer != nullptr ? buffers.next_size(monotonic_ns()) : 0;
  *max_records = 0;

  // A long kernel keeps all later buffers from coming back. Outside a window, force them out.
  constexpr std::size_t max_unwanted = 64;
  try {
    if (self == nullptr || self->client_.wants_records() || buffers.outstanding() < max_unwanted ||
        !self->executor.idle())
      return;
    self->executor.post([self] {
      if (self->attached() && !self->client_.wants_records())
        self->cupti->flush(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    });
  } catch (const std::exception&) {
    // No thread could be made. The next request tries again.
  }
}

void Attachment::on_return(CUcontext, std::uint32_t, std::uint8_t* buffer, std::size_t,
                           std::size_t used) {
  if (buffer == nullptr) return;
  Attachment* self = subscribed;
  if (self != nullptr && (self->client_.wants_records() || self->contexts_listed_ >= 0)) {
    for (CUpti_Activity* record = nullptr;
         self->cupti->next_record(buffer, used, &record) == CUPTI_SUCCESS;) {
      if (record->kind == CUPTI_ACTIVITY_KIND_CONTEXT && self->contexts_listed_ >= 0)
        ++self->contexts_listed_;
      self->client_.on_record(*record);
    }
  }
  if (!buffers.take_back(buffer, used)) std::free(buffer);
}

}  // namespace gpuprof::cuda
