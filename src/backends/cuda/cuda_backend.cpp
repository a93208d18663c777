#include "backends/cuda/cuda_backend.hpp"

#include <cstdlib>
#include <mutex>
#include <optional>
#include <stdexcept>

#include "backends/cuda/activity_buffers.hpp"
#include "backends/cuda/activity_decoder.hpp"
#include "backends/cuda/driver.hpp"
#include "core/host_clock.hpp"

namespace gpuprof::cuda {
namespace {

using namespace core;

// Calls are switched on first and off last, so that every operation has its call.
constexpr std::array call_kinds{CUPTI_ACTIVITY_KIND_RUNTIME, CUPTI_ACTIVITY_KIND_DRIVER,
                                CUPTI_ACTIVITY_KIND_INTERNAL_LAUNCH_API,
                                CUPTI_ACTIVITY_KIND_SYNCHRONIZATION,
                                CUPTI_ACTIVITY_KIND_CUDA_EVENT};
constexpr std::array operation_kinds{CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                     CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMCPY2,
                                     CUPTI_ACTIVITY_KIND_MEMSET};

constexpr std::int64_t pair_interval_ns = 100'000'000;
constexpr const char* or_leave_out =
    " If the program does not use CUDA, leave it out of Options::backends.";

class CudaBackend;
std::atomic<CudaBackend*> subscribed{nullptr};  // CUPTI's buffer callbacks carry no context
std::atomic<bool> subscribed_before_fork{false};
ActivityBuffers buffers;

class CudaBackend final : public Backend {
 public:
  ~CudaBackend() override {
    if (subscribed != this) return;
    subscribed = nullptr;
    cupti_->unsubscribe(subscriber_);
    buffers.write_off();
  }

  SourceDef describe() const override { return {{}, "cuda", "CUDA", true}; }

  BackendInfo inspect() override {
    BackendInfo info;
    info.name = "cuda";
    info.available = attach(true, info.diagnostics);
    if (!driver_->error().empty()) return info;

    info.version = driver_->version_text();
    if (cupti_ && cupti_->error.empty())
      info.version += ", " + cupti_->version_text() + " from " + cupti_->path;
    if (const std::string error = driver_->initialise(); !error.empty()) {
      info.available = false;
      info.diagnostics.push_back(fault("backend_unavailable", Severity::error,
                                       "The driver cannot start: " + error + ".",
                                       "Check nvidia-smi and CUDA_VISIBLE_DEVICES."));
    }
    info.devices = driver_->devices();
    return info;
  }

  bool attach(bool requested, std::vector<Diagnostic>& diagnostics) override {
    if (subscribed == this) return true;
    std::optional<Diagnostic> failure = load();
    if (!failure) failure = subscribe();
    if (!failure) return true;
    if (requested) failure->severity = Severity::error;
    diagnostics.push_back(std::move(*failure));
    return false;
  }

  void start(Sink sink, const Options&) override {
    if (!can_disable_operations()) cupti_->flush(0);  // what was launched since the last window
    take_dropped();
    if (const CUptiResult result = claim_buffers())
      throw std::runtime_error(cupti_->describe(result));
    promise_zeroed_buffers(true);
    sink_ = sink;
    clock_ = ClockId{Buffer::new_id()};
    cupti_->timestamp(&origin_);
    sink.note(ClockDef{clock_, sink.source, "CUPTI", 1'000'000'000});
    pair_clock();
    {
      const std::lock_guard lock(decoding_);
      decoder_.emplace(ActivityDecoder::Setting{sink, clock_, origin_, cupti_->version}, *names_,
                       widener_);
    }
    enable_kinds();
  }

  void poll() override {
    if (monotonic_ns() - last_pair_ns_ < pair_interval_ns || subscribed != this) return;
    pair_clock();
    note_dropped();
  }

  void stop() override {
    disable_kinds();
    loans_at_stop_ = buffers.loans();
  }

  // CUPTI puts a record in a buffer at the launch, and a plain flush returns only buffers whose
  // records are all finished. So the buffers' return is the wait, and no device is synchronised.
  bool collect() override {
    if (subscribed != this) return true;
    cupti_->flush(0);
    return !buffers.any_out_of_first(loans_at_stop_);
  }

  void finish() override {
    if (subscribed == this) {
      if (!can_disable_operations() && buffers.any_out_of_first(loans_at_stop_)) {
        sink_.load().diagnose(
            fault("stop_timed_out", Severity::info,
                  "profile_stop waited for all of its timeout. With this CUPTI it also waits for "
                  "kernels from outside the window.",
                  "Use CUPTI 13.0 Update 1 or later, or lower Options::stop_timeout."));
      }
      with_decoder([](ActivityDecoder& decoder) { decoder.expect_unfinished(); });
      cupti_->flush(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
      promise_zeroed_buffers(false);
      note_dropped();
      pair_clock();
    }
    // Asked only now, so that these calls are not recorded.
    if (devices_.empty()) devices_ = driver_->devices();
    const Sink sink = sink_.exchange({});
    for (const Device& device : devices_) sink.note(record_of(sink.source, device));
    const std::lock_guard lock(decoding_);
    decoder_.reset();
  }

  void abandon() noexcept override {
    if (subscribed.exchange(nullptr) != nullptr) subscribed_before_fork = true;
  }

 private:
  static Diagnostic fault(const char* code, Severity severity, std::string message,
                          std::string fix) {
    return {code, severity, "cuda", std::move(message), std::move(fix)};
  }

  std::optional<Diagnostic> load() {
    if (!driver_) driver_.emplace();
    if (!driver_->error().empty()) {
      return fault("backend_unavailable", Severity::info,
                   "There is no NVIDIA driver: " + driver_->error() + ".",
                   "To profile CUDA, install the driver; in a container, pass the GPU through.");
    }
    if (!cupti_) cupti_.emplace(driver_->major());
    if (!cupti_->error.empty()) {
      return fault(
          "cupti_missing", Severity::warning,
          "CUDA work cannot be recorded without CUPTI: " + cupti_->error + ".",
          std::string(
              "Install CUPTI for CUDA 12 or 13, or set GPUPROF_CUPTI_LIBRARY to its path.") +
              or_leave_out);
    }
    return std::nullopt;
  }

  std::optional<Diagnostic> subscribe() {
    if (subscribed_before_fork) {
      return fault(
          "cupti_forked", Severity::warning,
          "CUPTI was attached before this process was forked, and does not survive that.",
          std::string("Fork before gpuprof::prepare and the first window.") + or_leave_out);
    }
    CUptiResult result = cupti_->subscribe(&subscriber_, on_state, nullptr);
    if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED) {
      return fault(
          "cupti_busy", Severity::warning,
          "Another tool holds CUPTI, so CUDA work is not recorded.",
          "Run without Nsight, cuda-gdb, compute-sanitizer or a framework's own profiler.");
    }
    if (result == CUPTI_SUCCESS) {
      result = configure();
      if (result == CUPTI_SUCCESS) {
        subscribed = this;
        return std::nullopt;
      }
      cupti_->unsubscribe(subscriber_);
    }
    return fault(
        "cupti_failed", Severity::warning, "CUPTI cannot start: " + cupti_->describe(result) + ".",
        std::string(
            "Check that nvidia-smi sees a GPU and that the driver is no older than CUPTI.") +
            or_leave_out);
  }

  CUptiResult configure() {
    if (!names_) names_.emplace(*cupti_);
    buffers.warm_up();
    cupti_->enable_domain(1, subscriber_, CUPTI_CB_DOMAIN_STATE);
    if (cupti_->enable_all_sync_records != nullptr)
      cupti_->enable_all_sync_records(0);  // a polling loop would flood

    CUptiResult result = claim_buffers();
    if (result != CUPTI_SUCCESS) return result;
    // The first enable sets up every context. That cost, and any refusal, belong here.
    result = cupti_->enable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
    if (can_disable_operations()) cupti_->disable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
    return result;
  }

  /// At each start, because a client that never subscribes, as CUDA.jl, may have taken them over.
  CUptiResult claim_buffers() {
    cupti_->set_thread_id_type(CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM);
    return cupti_->register_buffers(on_request, on_return);
  }

  /// Only inside a window: such a client's buffers need not be zeroed.
  void promise_zeroed_buffers(bool promise) {
    auto value = static_cast<std::uint8_t>(promise);
    std::size_t size = sizeof value;
    cupti_->set_attribute(CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER, &size, &value);
  }

  /// Before 13.0 Update 1, disabling waits for the device without a deadline, and can deadlock.
  bool can_disable_operations() const { return cupti_->version >= cupti_version::v13_0_update_1; }

  void enable_kinds() {
    const auto enable = [&](CUpti_ActivityKind kind) {
      const CUptiResult result = cupti_->enable(kind);
      // Before 12.9, event records come with synchronisation records and cannot be asked for.
      if (result == CUPTI_SUCCESS ||
          (kind == CUPTI_ACTIVITY_KIND_CUDA_EVENT && cupti_->version < cupti_version::v12_9))
        return;
      sink_.load().diagnose(fault("cupti_failed", Severity::error,
                                  "CUPTI refused to record activity kind " + std::to_string(kind) +
                                      ": " + cupti_->describe(result) + ".",
                                  "Use the CUPTI that came with the program's CUDA toolkit."));
    };
    for (const auto kind : call_kinds) enable(kind);
    if (cupti_->enable_driver_call != nullptr && names_->kernel_name_query() != 0) {
      cupti_->enable_driver_call(names_->kernel_name_query(), 0);
    }
    for (const auto kind : operation_kinds) enable(kind);
  }

  void disable_kinds() {
    if (subscribed != this) return;
    if (can_disable_operations()) {
      for (const auto kind : operation_kinds) cupti_->disable(kind);
    }
    for (const auto kind : call_kinds) cupti_->disable(kind);
  }

  void pair_clock() {
    const ClockPair pair = measure_pair(clock_, [&] {
      std::uint64_t now = 0;
      cupti_->timestamp(&now);
      return stamp_since(origin_, now);
    });
    last_pair_ns_ = pair.monotonic_ns;
    sink_.load().note(pair);
  }

  std::size_t take_dropped() {
    std::size_t dropped = 0;
    return cupti_->dropped_records(nullptr, 0, &dropped) == CUPTI_SUCCESS ? dropped : 0;
  }

  void note_dropped() {
    const Sink sink = sink_;
    if (const std::size_t dropped = take_dropped())
      sink.note(Loss{sink.source, LossCause::vendor, dropped});
  }

  template <class Use>
  void with_decoder(Use&& use) {
    const std::lock_guard lock(decoding_);
    if (decoder_) use(*decoder_);
  }

  // CUPTI is never called with decoding_ held: it takes its own locks around these callbacks.
  void decode_buffer(std::uint8_t* buffer, std::size_t used) noexcept {
    for (CUpti_Activity* record = nullptr;
         cupti_->next_record(buffer, used, &record) == CUPTI_SUCCESS;) {
      try {
        with_decoder([&](ActivityDecoder& decoder) { decoder.decode(*record); });
      } catch (const std::exception&) {
        sink_.load().drop();
      }
    }
  }

  static void CUPTIAPI on_request(std::uint8_t** buffer, std::size_t* size,
                                  std::size_t* max_records) {
    *buffer = buffers.lend();
    // Declining makes CUPTI drop and count, but before 12.9 it can crash instead.
    const CudaBackend* self = subscribed;
    if (*buffer == nullptr && (self == nullptr || self->cupti_->version < cupti_version::v12_9)) {
      *buffer = static_cast<std::uint8_t*>(std::calloc(1, ActivityBuffers::buffer_size));
    }
    *size = *buffer != nullptr ? ActivityBuffers::buffer_size : 0;
    *max_records = 0;
  }

  static void CUPTIAPI on_return(CUcontext, std::uint32_t, std::uint8_t* buffer, std::size_t,
                                 std::size_t used) {
    if (buffer == nullptr) return;
    if (CudaBackend* self = subscribed; self != nullptr && self->sink_.load())
      self->decode_buffer(buffer, used);
    if (!buffers.take_back(buffer, used)) std::free(buffer);
  }

  static void CUPTIAPI on_state(void*, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                                const void* data) {
    if (domain != CUPTI_CB_DOMAIN_STATE || id != CUPTI_CBID_STATE_FATAL_ERROR) return;
    // CUPTI has finalised itself. The next window attaches again.
    CudaBackend* self = subscribed.exchange(nullptr);
    buffers.write_off();
    if (self == nullptr) return;
    const char* message = static_cast<const CUpti_StateData*>(data)->notification.message;
    try {
      self->sink_.load().diagnose(
          fault("cupti_fatal", Severity::error,
                std::string("CUPTI shut down inside the window, and its records are lost: ") +
                    (message != nullptr ? message : "it gave no cause"),
                "Check that the device has free memory, and profile again."));
    } catch (const std::exception&) {
      self->sink_.load().drop(LossCause::vendor);
    }
  }

  std::optional<Driver> driver_;
  std::optional<Cupti> cupti_;
  std::optional<CallNames> names_;
  CUpti_SubscriberHandle subscriber_ = nullptr;
  std::vector<Device> devices_;

  std::atomic<Sink> sink_{};
  ClockId clock_{};
  std::uint64_t origin_ = 0;
  std::int64_t last_pair_ns_ = 0;
  std::uint64_t loans_at_stop_ = 0;

  std::mutex decoding_;
  CorrelationWidener widener_;
  std::optional<ActivityDecoder> decoder_;
};

}  // namespace

std::unique_ptr<Backend> make_backend() {
  return std::make_unique<CudaBackend>();
}

}  // namespace gpuprof::cuda
