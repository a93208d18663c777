// One window's CUDA records. attachment.hpp has what outlasts a window.
#include <gpuprof/export.h>

#include "backends/cuda/attachment.hpp"
#include "backends/cuda/counters/counter_slot.hpp"
#include "backends/cuda/driver.hpp"
#include "backends/cuda/flush_pacer.hpp"
#include "backends/cuda/problems.hpp"
#include "backends/factories.hpp"
#include "core/device/ceilings.hpp"
#include "core/record/host_clock.hpp"
#include "core/record/life_cycle.hpp"

namespace gpuprof::cuda {
namespace {

using namespace core;
using namespace std::chrono_literals;

constexpr std::int64_t millisecond = 1'000'000;
constexpr std::int64_t pair_interval_ns = 100 * millisecond;

// CUPTI puts a record in a buffer at the launch. A plain flush closes the buffers, and returns them
// in order once their records have all finished. So a stop waits for the buffers to come back, and
// never synchronises a device.
class CudaBackend final : public Backend,
                          public CompletionFences,
                          public Detachable,
                          public HardwareCounters,
                          Attachment::Client {
 public:
  SourceDef describe() const override { return {{}, "cuda", "CUDA", true, true}; }

  Parts parts() override { return {this, this, &device_services_, this}; }

  BackendInfo inspect() override {
    BackendInfo info{.name = "cuda"};
    info.available = attach(true, info.diagnostics);
    const Driver& driver = *attachment_.driver;
    if (!driver.error().empty()) return info;

    info.version = driver.version_text();
    if (attachment_.cupti && cupti().error.empty())
      info.version += ", " + cupti().version_text() + " from " + cupti().path;
    if (const std::string error = driver.initialise(); !error.empty()) {
      info.available = false;
      info.diagnostics.push_back(problems::driver_failed(error));
    }
    info.devices = driver.devices();
    return info;
  }

  void configure(const Options& options) override {
    just_attached_ = false;
    // Switching kernel tracing off just as a graph is launched would make detaching unsafe. And
    // CUPTI gives no PC samples of code that was loaded while it was off (seen with 13.0 Update 1).
    keeps_tracing_kernels_ =
        (options.auto_detach && options.detach_after < 0ms) || options.counters.pc_sampling;
    attachment_.configure(options);
  }

  bool attach(bool requested, std::vector<Diagnostic>& diagnostics) override {
    if (attachment_.attached()) return true;
    std::optional<Diagnostic> failure = attachment_.attach();
    if (!failure) {
      if (!keeps_tracing_kernels_) attachment_.kernels.switch_off(cupti());
      return just_attached_ = true;
    }
    if (requested) failure->severity = Severity::error;
    diagnostics.push_back(std::move(*failure));
    return false;
  }

  Startup startup() override {
    return attachment_.attached() || Driver::in_use() ? Startup::attach : Startup::wait_for_use;
  }

  void start(Sink sink, const Options& options) override {
    // Finalising under a profiler that may still hold the hardware is not known to be safe.
    detach_after_ = options.auto_detach && !wants_counters(options)
                        ? std::optional(options.detach_after)
                        : std::nullopt;
    clock_ = ClockId{Buffer::new_id()};
    cupti().timestamp(&origin_);
    {
      const std::lock_guard lock(decoding_);
      decoder_.emplace(ActivityDecoder::Setting{sink, clock_, origin_, cupti().version},
                       attachment_.widener, attachment_.graph_nodes, attachment_.device_launchers);
    }
    sink_ = sink;
    api_calls_ = options.api_calls;
    messages_ = 0;
    sink.note(cuda_api);
    sink.note(ClockDef{clock_, sink.source, "CUPTI", 1'000'000'000});
    pair_clock();
    if (!options.unified_memory) {
      sink.diagnose(problems::migrations_off());
    }
    if (wants_counters(options) && !options.counters.pc_sampling) open_counters(options.counters);
    faulted_ = noted_devices_ = false;
    pacer_.restart();
    polled_ns_ = monotonic_ns();
    // Attaching has just waited for CUPTI, so it is not blocked. And this may be inside cuInit,
    // which would block the executor's thread.
    bool has_begun = true;
    if (std::exchange(just_attached_, false)) {
      begin_records();
    } else {
      post([this] { begin_records(); });
      has_begun = attachment_.executor.wait(
          std::clamp<std::chrono::milliseconds>(options.stop_timeout, 1s, 10s));
      if (!has_begun) sink.diagnose(problems::blocked("The start of this window"));
    }
    if (!options.counters.pc_sampling) return;
    // Once PC sampling is on, CUPTI refuses to start tracing kernels (seen with 13.0 Update 1).
    if (has_begun) return open_counters(options.counters);
    Journal::add(sink.window, counters_unavailable(options.counters,
                                                   "CUPTI was blocked at the start of the window",
                                                   "Wait for the device before the start."));
  }

  void poll() override {
    if (!attachment_.attached()) return;
    // The devices are recorded early, so that the file of a killed process has them.
    if (!noted_devices_ && ask_decoder(&ActivityDecoder::saw_operation)) note_devices();
    if (monotonic_ns() - polled_ns_ < pair_interval_ns) return;
    polled_ns_ = monotonic_ns();
    pair_clock();
    counters_.poll();
    note_repeated_id();
    if (!attachment_.executor.idle()) return;
    post([this] {
      note_dropped();
      if (ask_decoder(&ActivityDecoder::saw_managed_memory)) attachment_.note_managed_memory();
    });
    if (!std::exchange(noted_migration_error_, attachment_.migration_error != CUPTI_SUCCESS))
      note_migration_error();
    if (pacer_.is_forced_flush_due()) post_forced_flush();
  }

  Fence insert_fence(bool urgent) override {
    if (urgent) pacer_.note_urgent_request();
    return Fence{Attachment::buffers.issued()};
  }

  bool is_complete(Fence, Fence to, bool) override {
    return !attachment_.attached() || (!Attachment::buffers.outstanding_up_to(raw(to)) &&
                                       attachment_.host_functions.is_complete(raw(to)));
  }

  // A migration has no launch, so its record may come after all buffers have come back.
  bool needs_flushes() const override { return attachment_.records_migrations(); }

  void request_flush(bool urgent) override {
    if (!attachment_.attached() || (!urgent && attachment_.kernels.flushing_is_hazardous(cupti())))
      return;
    if (!pacer_.is_flush_due(urgent) || !attachment_.executor.idle()) return;
    pacer_.note_flush();
    if (faulted_) return post_forced_flush();
    post([this, look_for_fault = pacer_.stalled_ns() > (urgent ? 20 : 200) * millisecond] {
      cupti().flush(0);
      if (look_for_fault) note_fault(attachment_.driver->fault_in_primary_contexts());
    });
  }

  std::string pending_records(Fence from, Fence to) override {
    pair_clock();
    counters_.flush();
    if (attachment_.executor.wait(5ms)) {
      post([this] {
        note_dropped();
        if (!noted_devices_) note_devices();
      });
      attachment_.executor.wait(100ms);
    }
    if (is_complete(from, to, true)) return {};
    return encoded(WindowFact{Fact::end_missing}, record_of(problems::records_held()));
  }

  void stop(const Deadline& deadline) override {
    at_exit_ = deadline.at_exit;
    counters_.stop();
    issued_at_stop_ = ~std::uint64_t{0} - 1;
    pacer_.restart();
    pacer_.note_urgent_request();
    post([this] {
      attachment_.stop_records(keeps_tracing_kernels_);
      issued_at_stop_ = Attachment::buffers.issued();
      cupti().flush(0);
    });
  }

  bool collect() override {
    if (!attachment_.executor.wait(1ms)) return false;
    if (is_complete({}, Fence{issued_at_stop_.load()}, true) || faulted_) return true;
    // Later work must not pile up without bound behind a record that does not finish.
    if (Attachment::buffers.issued() - issued_at_stop_ >= 64 &&
        Attachment::buffers.outstanding() >= 128)
      return true;
    // A host function behind a faulted kernel never runs, and has no buffer to stall.
    if (pacer_.stalled_ns() > 20 * millisecond ||
        !attachment_.host_functions.is_complete(issued_at_stop_))
      note_fault(attachment_.driver->fault_here());
    request_flush(true);
    return false;
  }

  void finish() override {
    counters_.finish(at_exit_);
    if (attachment_.attached()) flush_last();
    attachment_.host_functions.finish(faulted_ ? Timing::invalid : Timing::pending);
    note_repeated_id();
    if (attachment_.kernels.flushing_is_hazardous(cupti())) {
      sink_.load().diagnose(problems::graphs_on_threads());
    }
    const bool worked = ask_decoder(&ActivityDecoder::saw_operation);
    if (!std::exchange(noted_migration_error_, false)) note_migration_error();
    if (!noted_devices_) note_devices();
    const Sink sink = sink_.exchange({});
    {
      const std::lock_guard lock(decoding_);
      decoder_.reset();
    }
    // The recording of a whole process stays attached, to see cuProfilerStart.
    if (!detach_after_ || at_exit_ || !attachment_.executor.idle() || ProcessListener::installed())
      return;
    if (const std::string blocker = attachment_.detach_later(*detach_after_);
        worked && !blocker.empty()) {
      sink.diagnose(problems::stays_attached(blocker));
    }
  }

  std::string detach() override {
    return counters_.idle() ? attachment_.detach()
                            : "CUPTI stays attached, since counters are still being read.";
  }

  bool attached() const override { return attachment_.attached(); }
  std::string detach_blocker(bool at_quiet_points) override {
    return attachment_.expected_detach_blocker(!at_quiet_points);
  }

  std::vector<Metric> metrics(const std::string& chip) const override {
    // cuptiProfilerInitialize would crash (seen with 13.0 Update 1).
    if (const std::string error = attached() ? attachment_.driver->initialise() : "";
        !error.empty()) {
      throw Error("metrics cannot be listed while CUPTI is attached to a driver that fails with " +
                  error + ": use `gpuprof run --query-metrics --chip NAME`");
    }
    return list_metrics(chip);
  }

  void abandon_after_fork() noexcept override { Attachment::abandon_after_fork(); }

 private:
  const Cupti& cupti() const { return *attachment_.cupti; }

  template <class Task>
  void post(Task task) {
    attachment_.executor.post([this, task] {
      try {
        if (attachment_.attached()) task();
      } catch (const std::exception&) {
        sink_.load().drop(LossCause::vendor);
      }
    });
  }

  void open_counters(const CounterOptions& options) {
    counters_.open(
        {*attachment_.driver, cupti(), sink_, clock_, origin_, options,
         [this] { return attachment_.may_be_capturing(); }, [this] { force_flush(); },
         attachment_.cubins, attachment_.kernels.has_been_off()},
        [this](bool on) { attachment_.watch_launches(on); },
        ProcessListener::notifications_in_progress == 0);
  }

  void force_flush() {
    with_decoder([](ActivityDecoder& decoder) { decoder.expect_unfinished(true); });
    cupti().flush(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    with_decoder([](ActivityDecoder& decoder) { decoder.expect_unfinished(false); });
  }

  void post_forced_flush() {
    post([this, window = sink_.load().window] {
      if (sink_.load().window == window) force_flush();  // or it would cut another's kernels short
    });
  }

  void flush_last() {
    const bool all_back =
        attachment_.executor.idle() && is_complete({}, Fence{issued_at_stop_.load()}, true);
    if (!all_back && attachment_.kernels.on() && !faulted_) {
      sink_.load().diagnose(problems::stop_timed_out());
    }
    if (!all_back) post_forced_flush();
    post([this] {
      cupti().set_flag(CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER, false);
      note_dropped();
    });
    // Wait as long as buffers keep coming back, but not for a flush that is blocked.
    for (std::uint64_t returned = Attachment::buffers.returned();
         !attachment_.executor.wait(at_exit_ ? 300ms : 1000ms);) {
      if (std::exchange(returned, Attachment::buffers.returned()) != Attachment::buffers.returned())
        continue;
      sink_.load().diagnose(problems::blocked("The end of this window"));
      break;
    }
    pair_clock();
  }

  void begin_records() {
    take_dropped();
    if (const CUptiResult result = attachment_.register_buffers()) {
      return sink_.load().diagnose(problems::buffers_refused(cupti().describe(result)));
    }
    // Only inside a window, since another client's buffers need not be zeroed.
    cupti().set_flag(CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER, true);
    const bool may_have_peers =
        ProcessListener::notifications_in_progress != 0 || !attachment_.driver->has_lone_gpu();
    for (const Diagnostic& error : attachment_.start_records(sink_, api_calls_, may_have_peers))
      sink_.load().diagnose(error);
  }

  void pair_clock() {
    if (!attachment_.attached()) return;
    const ClockPair pair = measure_pair(clock_, [&] {
      std::uint64_t now = 0;
      cupti().timestamp(&now);
      return stamp_since(origin_, now);
    });
    sink_.load().note(pair);
  }

  std::size_t take_dropped() const {
    std::size_t dropped = 0;
    return attachment_.attached() && cupti().dropped_records(nullptr, 0, &dropped) == CUPTI_SUCCESS
               ? dropped
               : 0;
  }

  void note_dropped() {
    const Sink sink = sink_;
    if (const std::size_t dropped = take_dropped())
      sink.note(Loss{sink.source, LossCause::vendor, dropped});
  }

  /// Call on our own thread or with tracing off, so that these driver calls are not recorded.
  void note_devices() {
    const std::lock_guard lock(listing_devices_);
    if (devices_.empty()) devices_ = attachment_.driver->devices();
    const Sink sink = sink_;
    for (const Device& device : devices_)
      sink.note(record_of(sink.source, with_cached_ceilings(device)));
    noted_devices_ = !devices_.empty();
  }

  void note_migration_error() {
    if (const CUptiResult result = attachment_.migration_error) {
      sink_.load().diagnose(problems::migrations_unavailable(cupti().describe(result)));
    }
  }

  void note_repeated_id() {
    if (!attachment_.calls.take_repeated_id()) return;
    sink_.load().diagnose(problems::correlation_repeated());
  }

  void note_fault(int result) {
    if (result == 0) return;
    on_kernel_fault(result);
    faulted_ = true;
  }

  // CUPTI is never called with decoding_ held: it takes its own locks around its callbacks.
  template <class Use>
  void with_decoder(Use&& use) noexcept {
    try {
      const std::lock_guard lock(decoding_);
      if (decoder_) use(*decoder_);
    } catch (const std::exception&) {
      sink_.load().drop();
    }
  }

  bool ask_decoder(bool (ActivityDecoder::*question)() const) {
    bool answer = false;
    with_decoder([&](ActivityDecoder& decoder) { answer = (decoder.*question)(); });
    return answer;
  }

  bool wants_records() const override { return static_cast<bool>(sink_.load()); }

  void on_record(const CUpti_Activity& record) noexcept override {
    with_decoder([&](ActivityDecoder& decoder) { decoder.decode(record); });
  }

  void on_launch(const Launch& launch) override {
    if (const std::shared_ptr<CounterReader> reader = counters_.reader()) reader->on_launch(launch);
  }

  void on_kernel_fault(int result) override {
    with_decoder([&](ActivityDecoder& decoder) { decoder.note_fault(result); });
  }

  void on_message(const char* message) override {
    constexpr int max_messages = 8;
    if (message == nullptr || ++messages_ > max_messages) return;
    sink_.load().diagnose(problems::cupti_message(message));
  }

  void on_context_end(CUcontext context) override {
    if (const std::shared_ptr<CounterReader> reader = counters_.reader())
      reader->on_context_end(context);
  }

  void on_module_unload(CUcontext context) override {
    if (const std::shared_ptr<CounterReader> reader = counters_.reader())
      reader->on_module_unload(context);
  }

  void on_fatal_error(const char* message) noexcept override {
    try {
      counters_.abandon();
      sink_.load().diagnose(problems::cupti_fatal(message));
    } catch (const std::exception&) {
      sink_.load().drop(LossCause::vendor);
    }
  }

  Devices device_services_;
  std::atomic<Sink> sink_{};
  ClockId clock_{};
  std::uint64_t origin_ = 0;
  std::optional<std::chrono::milliseconds> detach_after_;
  bool at_exit_ = false;
  bool just_attached_ = false;
  bool noted_migration_error_ = false;
  std::atomic<bool> keeps_tracing_kernels_{false};
  std::atomic<ApiCalls> api_calls_{};
  std::atomic<int> messages_{0};
  std::atomic<bool> faulted_{false};
  std::atomic<std::uint64_t> issued_at_stop_{0};
  std::int64_t polled_ns_ = 0;
  FlushPacer pacer_{Attachment::buffers};

  std::mutex listing_devices_;
  std::vector<Device> devices_;
  std::atomic<bool> noted_devices_{false};

  std::mutex decoding_;
  std::optional<ActivityDecoder> decoder_;
  // Last, since their destructors wait for posted tasks that use the other members.
  Attachment attachment_{*this};
  CounterSlot counters_;
};

}  // namespace

std::unique_ptr<Backend> make_backend() {
  return std::make_unique<CudaBackend>();
}

}  // namespace gpuprof::cuda

// The driver loads the library that CUDA_INJECTION64_PATH names and calls this inside cuInit,
// whether the program links cudart statically, dynamically or not at all.
extern "C" GPUPROF_API int InitializeInjection() {
  gpuprof::core::ProcessListener::notify_use(gpuprof::core::Vendor::cuda);
  return 1;
}
