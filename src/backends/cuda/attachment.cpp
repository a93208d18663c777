// Attaching to CUPTI, and its activity buffers. detaching.cpp undoes it.
#include "backends/cuda/attachment.hpp"

#include <cstdlib>

#include "backends/cuda/writer_priority_lock.hpp"
#include "core/inject/environment.hpp"
#include "core/record/host_clock.hpp"
#include "core/record/scopes.hpp"

namespace gpuprof::cuda {
namespace {

constexpr const char* or_leave_out =
    " If the program does not use CUDA, leave it out of Options::backends.";

std::atomic<bool> subscribed_before_fork{false};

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
  wants_cubins_ = options.counters.pc_sampling;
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
        std::string(
            "Install the CUPTI of CUDA 12.2 or later, or set GPUPROF_CUPTI_LIBRARY to its path.") +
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
  if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED) {
    const std::string name = cupti->other_subscriber();
    return cupti_busy(name.empty() ? "Another tool" : "Another tool (" + name + ")");
  }
  return Diagnostic{
      "cupti_failed", Severity::warning, "cuda",
      "CUPTI cannot start: " + cupti->describe(result) + ".",
      std::string("Check that nvidia-smi sees a GPU and that the driver is no older than CUPTI.") +
          or_leave_out};
}

CUptiResult Attachment::set_up() {
  if (!functions_) functions_.emplace(*cupti);
  // Ids start again with each attachment.
  widener.reset();
  mappings_.clear();
  calls.stop(*functions_);  // CUPTI may have shut itself down inside a window
  graph_nodes.clear();
  kernels.reset();
  records_migrations_ = building_graph_ = watching_waits_ = false;
  open_captures_ = 0;
  buffers.warm_up();
  subscribed = this;

  enable_callbacks();
  if (const CUptiResult result = share_buffers_among_threads(*cupti)) return result;
  if (const CUptiResult result = register_buffers()) return result;
  // The first enable sets up every context. That cost, and any refusal, belong here.
  return kernels.switch_on(*cupti);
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
  for (CUpti_Activity* record = nullptr;
       self != nullptr && self->cupti->next_record(buffer, used, &record) == CUPTI_SUCCESS;) {
    const bool is_context =
        record->kind == CUPTI_ACTIVITY_KIND_CONTEXT || record->kind == green_context_kind;
    if (is_context && self->contexts_listed_ >= 0) ++self->contexts_listed_;
    if (self->client_.wants_records()) self->client_.on_record(*record);
    release_record(*record, self->cupti->version);
  }
  if (!buffers.take_back(buffer, used)) std::free(buffer);
}

}  // namespace gpuprof::cuda
