// PC sampling for one window, in each context that the program uses.
#include <algorithm>
#include <atomic>
#include <mutex>
#include <set>

#include "backends/cuda/counters/pc_context.hpp"
#include "backends/cuda/counters/readers.hpp"
#include "base/clock.hpp"
#include "core/record/host_clock.hpp"

namespace gpuprof::cuda {
namespace {

using namespace std::chrono_literals;

class PcSampler final : public CounterReader {
 public:
  explicit PcSampler(const Setting& setting)
      : setting_(setting),
        api_(setting.cupti),
        writer_(setting.sink, setting.cupti, *setting.cubins) {
    // 12.8 Update 1 would do, but it reports the same version as 12.8.
    if (setting.cupti.version < cupti_version::v12_9) {
      throw CounterError(setting.cupti.path + " cannot sample while kernels are traced",
                         "Set GPUPROF_CUPTI_LIBRARY to the CUPTI of CUDA 12.9 or later.");
    }
  }

  /// Starting takes long, so it is done ahead of the window's work where the context is known.
  void begin() override {
    for (const int device : setting_.driver.active_devices()) {
      CUcontext context = nullptr;
      if (setting_.driver.call("cuDevicePrimaryCtxRetain", &context, device) != CUDA_SUCCESS)
        continue;
      if (const PushedContext pushed(setting_.driver, context); !setting_.capturing())
        start_in(context);
      setting_.driver.call("cuDevicePrimaryCtxRelease_v2", device);
    }
  }

  void on_launch(const Launch& launch) override {
    if (!launch.entering || launch.what == Launch::Of::other || stopped_) return;
    latest_launch_.store(core::HostClock::now(), std::memory_order_relaxed);
    if (launch.context == nullptr ||
        launch.context == last_context_.load(std::memory_order_relaxed) || setting_.capturing())
      return;
    const std::int64_t began_ns = monotonic_ns();
    if (start_in(launch.context)) report_late_start(monotonic_ns() - began_ns);
    last_context_ = launch.context;
  }

  void on_context_end(CUcontext context) override {
    last_context_ = nullptr;
    if (const std::lock_guard lock(listing_); known_.erase(context) == 0) return;
    with_context(context, [&](SampledContext& sampled) { sampled.finish(collected_); });
  }

  /// Another module may take this one's addresses, so its samples are taken first.
  void on_module_unload(CUcontext context) override {
    with_context(context, [&](SampledContext& sampled) { sampled.collect(collected_); });
  }

  void stop() override { stopped_ = true; }

  /// Each write repeats all the hot lines, so a long window writes less often.
  void poll() override {
    with_each_context([&](SampledContext& sampled) { sampled.collect(collected_); });
    const std::int64_t now_ns = monotonic_ns();
    if (std::chrono::nanoseconds(now_ns - written_ns_) >=
        std::clamp<std::chrono::nanoseconds>(std::chrono::nanoseconds(now_ns - opened_ns_) / 8, 1s,
                                             10s))
      write();
  }

  void flush() override {
    with_each_context([&](SampledContext& sampled) { sampled.collect(collected_); });
    write();
  }

  void finish(bool) override {
    with_each_context([&](SampledContext& sampled) { sampled.finish(collected_); });
    write();
    const std::lock_guard lock(sampling_);
    if (contexts_.empty())
      report_unavailable(setting_, CounterError("no CUDA kernel was launched",
                                                "gpuprof samples only through CUDA."));
    report_losses();
  }

 private:
  /// A launch waits only for its own context to start, and never for collecting. False if the
  /// context was known, or failed to start.
  bool start_in(CUcontext context) {
    const std::lock_guard listing(listing_);
    if (stopped_ || !known_.insert(context).second) return false;
    const std::lock_guard lock(sampling_);
    SampledContext& sampled =
        *(contexts_[context] = std::make_unique<SampledContext>(
              api_, context, static_cast<std::uint32_t>(setting_.options.pc_sampling_period)));
    return attempt(sampled, &SampledContext::start);
  }

  void report_late_start(std::int64_t ns) const {
    setting_.sink.write(core::MeasuredCost{core::HostClock::now(), ns});
    setting_.sink.diagnose(
        {"sampling_started_late", Severity::info, "cuda",
         "Starting PC sampling took " + std::to_string(ns / 1'000'000) +
             " ms inside a context's first launch, so that call's time is not the program's.",
         "To keep this out of the profile, warm up and then start the window."});
  }

  template <class Step>
  bool attempt(SampledContext& sampled, Step&& step) {
    try {
      std::invoke(step, sampled);
      return true;
    } catch (CounterError& error) {
      sampled.disable();
      if (error.result == CUPTI_ERROR_OUT_OF_MEMORY)
        error.fix = "Leave 512 MB free for CUPTI's buffer of samples.";
      report_unavailable(setting_, error);
      return false;
    }
  }

  /// The caller is inside the driver, and may hold a lock for which a collecting thread waits.
  template <class Step>
  void with_context(CUcontext context, Step&& step) {
    const std::unique_lock lock(sampling_, std::chrono::system_clock::now() + 1s);
    if (!lock) return;
    if (const auto found = contexts_.find(context); found != contexts_.end())
      attempt(*found->second, step);
  }

  template <class Step>
  void with_each_context(Step&& step) {
    const std::lock_guard lock(sampling_);
    for (const auto& [context, sampled] : contexts_) attempt(*sampled, step);
  }

  void write() {
    std::unique_lock lock(sampling_);
    const SampleCounts counts = std::exchange(collected_.counts, {});
    lock.unlock();
    writer_.write(counts, latest_launch_);
    written_ns_ = monotonic_ns();
  }

  void report_losses() const {
    if (collected_.dropped != 0 || collected_.has_overflowed) {
      setting_.sink.diagnose(
          {"samples_dropped", Severity::warning, "cuda",
           collected_.has_overflowed
               ? "The device's buffer of PC samples overflowed, so some are missing."
               : "The device dropped " + std::to_string(collected_.dropped) + " of " +
                     std::to_string(collected_.dropped + collected_.kept) + " PC samples.",
           "Raise Options::counters.pc_sampling_period."});
    }
    // Tracing itself puts some samples into unknown code: 8% in a run of very short kernels.
    const std::uint64_t taken = collected_.kept + collected_.unattributed;
    if (collected_.unattributed > taken / 8) {
      const bool was_off = setting_.tracing_has_been_off;
      setting_.sink.diagnose(
          {"samples_unattributed", was_off ? Severity::warning : Severity::info, "cuda",
           std::to_string(collected_.unattributed) + " of " + std::to_string(taken) +
               " PC samples are left out, because CUPTI does not know their code. " +
               (was_off ? "It misses kernels that first ran between windows without PC sampling."
                        : "That is the driver's or CUPTI's own code."),
           was_off ? "Give Options::counters.pc_sampling to the first window and to prepare too, "
                     "or detach before this window."
                   : "Nothing, unless a long kernel lacks samples."});
    }
    if (setting_.cubins->has_overflowed()) {
      setting_.sink.diagnose(
          {"cubins_dropped", Severity::warning, "cuda",
           "The modules with line information exceed the 256 MiB that gpuprof keeps, "
           "so some kernels have offsets in place of lines.",
           "Compile only the kernels of interest with -lineinfo."});
    }
  }

  const Setting setting_;
  const ProfilerApi api_;
  std::atomic<bool> stopped_{false};
  std::atomic<CUcontext> last_context_{nullptr};
  std::atomic<core::Stamp> latest_launch_{core::HostClock::now()};

  std::mutex listing_;  // taken before `sampling_`
  std::set<CUcontext> known_;

  std::timed_mutex sampling_;
  std::map<CUcontext, std::unique_ptr<SampledContext>> contexts_;
  CollectedSamples collected_;

  // Only for the calls that come one at a time.
  SampleWriter writer_;
  const std::int64_t opened_ns_ = monotonic_ns();
  std::int64_t written_ns_ = opened_ns_;
};

}  // namespace

std::shared_ptr<CounterReader> make_pc_sampler(const CounterReader::Setting& setting) {
  return std::make_shared<PcSampler>(setting);
}

}  // namespace gpuprof::cuda
