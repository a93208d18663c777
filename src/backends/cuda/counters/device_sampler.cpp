// Counters over time. The hardware writes a sample at each interval into a buffer of its own, which
// is decoded while recording continues.
#include <atomic>
#include <map>
#include <mutex>
#include <optional>
#include <thread>

#include "backends/cuda/counters/readers.hpp"
#include "core/record/definitions.hpp"

namespace gpuprof::cuda {
namespace {

constexpr std::size_t hardware_buffer_bytes = std::size_t{128} << 20;
constexpr std::uint32_t samples_in_a_batch = 2048;

/// PM sampling on one device.
class Sampler {
 public:
  Sampler(const CounterReader::Setting& setting, ProfilerApi& api, std::size_t device)
      : setting_(setting),
        api_(api),
        device_(device),
        plan_(plan_for(setting, api, device)),
        definitions_(setting.sink) {
    report_unknown(setting, plan_);
    if (plan_.passes > 1) {
      throw CounterError(
          "sampling has one pass, and these metrics need " + std::to_string(plan_.passes),
          "Choose fewer, or the set activity.");
    }
  }

  void start() {
    if (plan_.names.empty()) return;
    object_ = PROFILER_CALL(api_, cuptiPmSamplingEnable, PmSampling_Enable, .deviceIndex = device_)
                  .pPmSamplingObject;
    // Turing and GA100 count only cycles, of a clock that runs at about 1 GHz.
    const bool counts_cycles = plan_.chip.starts_with("TU") || plan_.chip == "GA100";
    PROFILER_CALL(api_, cuptiPmSamplingSetConfig, PmSampling_SetConfig,
                  .pPmSamplingObject = object_, .configSize = plan_.config.size(),
                  .pConfig = plan_.config.data(), .hardwareBufferSize = hardware_buffer_bytes,
                  .samplingInterval =
                      1000 * static_cast<std::uint64_t>(setting_.options.sample_interval.count()),
                  .triggerMode = counts_cycles ? CUPTI_PM_SAMPLING_TRIGGER_MODE_GPU_SYSCLK_INTERVAL
                                               : CUPTI_PM_SAMPLING_TRIGGER_MODE_GPU_TIME_INTERVAL);
    std::vector<const char*> names = plan_.pointers();
    data_.resize(PROFILER_CALL(api_, cuptiPmSamplingGetCounterDataSize,
                               PmSampling_GetCounterDataSize, .pPmSamplingObject = object_,
                               .pMetricNames = names.data(), .numMetrics = names.size(),
                               .maxSamples = samples_in_a_batch)
                     .counterDataSize);
    clear_image();
    PROFILER_CALL(api_, cuptiPmSamplingStart, PmSampling_Start, .pPmSamplingObject = object_);
    precede_profiler_at_exit();
  }

  /// True if it may have more. After an overflow it decodes nothing more until it is started anew.
  bool decode_batch(bool restart) {
    if (object_ == nullptr) return false;
    std::optional<CUpti_PmSampling_DecodeData_Params> decoded;
    try {
      decoded = PROFILER_CALL(api_, cuptiPmSamplingDecodeData, PmSampling_DecodeData,
                              .pPmSamplingObject = object_, .pCounterDataImage = data_.data(),
                              .counterDataImageSize = data_.size());
    } catch (const CounterError& error) {
      if (error.result != CUPTI_ERROR_OUT_OF_MEMORY) throw;
    }
    const std::size_t count =
        PROFILER_CALL(api_, cuptiPmSamplingGetCounterDataInfo, PmSampling_GetCounterDataInfo,
                      .pCounterDataImage = data_.data(), .counterDataImageSize = data_.size())
            .numCompletedSamples;
    for (std::size_t index = 0; index < count; ++index) write(index);
    if (count != 0) clear_image();
    if (!decoded || decoded->overflow != 0) {
      setting_.sink.diagnose({"samples_dropped", Severity::warning, "cuda",
                              "The device's buffer of samples overflowed, so some are missing.",
                              "Sample less often, or fewer metrics."});
      if (!restart) return false;
      stop();
      disable();
      start();
      return false;
    }
    // A full image can be followed by an empty one before the records go on.
    empty_batches_ = count != 0 ? 0 : empty_batches_ + 1;
    return decoded->decodeStopReason != CUPTI_PM_SAMPLING_DECODE_STOP_REASON_END_OF_RECORDS &&
           empty_batches_ < 4;
  }

  void stop() {
    empty_batches_ = 0;
    if (object_ != nullptr)
      PROFILER_CALL(api_, cuptiPmSamplingStop, PmSampling_Stop, .pPmSamplingObject = object_);
  }

  /// This is not a destructor, because it must not run while the process exits.
  void disable() noexcept {
    try {
      if (object_ != nullptr)
        PROFILER_CALL(api_, cuptiPmSamplingDisable, PmSampling_Disable,
                      .pPmSamplingObject = std::exchange(object_, nullptr));
    } catch (const std::exception&) {
      // The next window's diagnostic then says that the counters are busy.
    }
  }

 private:
  static MetricPlan plan_for(const CounterReader::Setting& setting, ProfilerApi& api,
                             std::size_t device) {
    const std::string chip = api.chip_of(device);
    Image available = fetch_image([&](std::size_t size, std::uint8_t* bytes) {
      return PROFILER_CALL(api, cuptiPmSamplingGetCounterAvailability,
                           PmSampling_GetCounterAvailability, .deviceIndex = device,
                           .counterAvailabilityImageSize = size, .pCounterAvailabilityImage = bytes)
          .counterAvailabilityImageSize;
    });
    return {api, chip, true, std::move(available), setting.options.sampled};
  }

  void clear_image() {
    PROFILER_CALL(api_, cuptiPmSamplingCounterDataImageInitialize,
                  PmSampling_CounterDataImage_Initialize, .pPmSamplingObject = object_,
                  .counterDataSize = data_.size(), .pCounterData = data_.data());
  }

  void write(std::size_t index) {
    const auto times = PROFILER_CALL(
        api_, cuptiPmSamplingCounterDataGetSampleInfo, PmSampling_CounterData_GetSampleInfo,
        .pPmSamplingObject = object_, .pCounterDataImage = data_.data(),
        .counterDataImageSize = data_.size(), .sampleIndex = index);
    // A sample that begins before the window has counts from outside it.
    if (times.startTimestamp < setting_.origin || times.endTimestamp <= times.startTimestamp)
      return;
    const core::Sink sink = setting_.sink;
    const std::vector<double> values = plan_.evaluate(data_, index);
    for (std::size_t metric = 0; metric < values.size(); ++metric) {
      const core::StringId name = definitions_.string(plan_.names[metric]);
      if (name == core::StringId::none) return sink.drop(core::LossCause::links);
      sink.write(core::Sample{name, values[metric],
                              core::stamp_since(setting_.origin, times.startTimestamp),
                              static_cast<std::int64_t>(times.endTimestamp - times.startTimestamp),
                              setting_.clock, sink.source, device_});
    }
  }

  const CounterReader::Setting& setting_;
  const ProfilerApi& api_;
  std::size_t device_;
  MetricPlan plan_;
  core::Definitions definitions_;
  CUpti_PmSampling_Object* object_ = nullptr;
  Image data_;
  int empty_batches_ = 0;
};

class DeviceSampler final : public CounterReader {
 public:
  explicit DeviceSampler(const Setting& setting) : setting_(setting), api_(setting.cupti) {}

  void begin() override {
    for (const int device : setting_.driver.active_devices()) start_on(device);
  }

  /// For the devices that come into use inside the window.
  void on_launch(const Launch& launch) override {
    if (!launch.entering || launch.context == last_context_.load(std::memory_order_relaxed) ||
        setting_.capturing())
      return;
    CUdevice device = 0;
    if (setting_.driver.call("cuCtxGetDevice", &device) == CUDA_SUCCESS) start_on(device);
    last_context_ = launch.context;
  }

  void stop() override { stopped_ = true; }

  /// The devices take turns, so that one which falls behind starves no other.
  void poll() override {
    for (bool more = true; std::exchange(more, false) && !stopped_;) {
      for (Sampler* sampler : all())
        attempt(*sampler, [&] { more = sampler->decode_batch(true) || more; });
    }
  }

  void finish(bool at_exit) override {
    // The sample that holds the window's last work has yet to end.
    const auto longest = std::chrono::milliseconds(at_exit ? 100 : 2000);
    std::this_thread::sleep_for(
        std::min<std::chrono::microseconds>(2 * setting_.options.sample_interval, longest));
    for (Sampler* sampler : all()) attempt(*sampler, [&] { sampler->stop(); });
    for (Sampler* sampler : all()) {
      attempt(*sampler, [&] {
        while (sampler->decode_batch(false)) {
        }
      });
      if (!at_exit) sampler->disable();
    }
    const std::lock_guard lock(listing_);
    if (samplers_.empty())
      report_unavailable(setting_, CounterError("no CUDA device was in use",
                                                "gpuprof samples only through CUDA."));
    if (at_exit) return;
    samplers_.clear();
    api_.release();
  }

 private:
  /// A launch waits only for a device's start, and never for decoding.
  void start_on(int device) {
    const std::lock_guard lock(listing_);
    if (stopped_ || samplers_.contains(device)) return;
    std::unique_ptr<Sampler>& sampler = samplers_[device];
    try {
      sampler = std::make_unique<Sampler>(setting_, api_, device);
    } catch (const CounterError& error) {
      return report_unavailable(setting_, error);
    }
    attempt(*sampler, [&] { sampler->start(); });
  }

  std::vector<Sampler*> all() {
    const std::lock_guard lock(listing_);
    std::vector<Sampler*> started;
    for (const auto& [device, sampler] : samplers_) {
      if (sampler) started.push_back(sampler.get());
    }
    return started;
  }

  template <class Step>
  void attempt(Sampler& sampler, Step&& step) {
    try {
      step();
    } catch (const CounterError& error) {
      sampler.disable();
      report_unavailable(setting_, error);
    }
  }

  const Setting setting_;
  ProfilerApi api_;
  std::atomic<bool> stopped_{false};
  std::atomic<CUcontext> last_context_{nullptr};
  std::mutex listing_;
  std::map<int, std::unique_ptr<Sampler>> samplers_;  // null after an error
};

}  // namespace

std::shared_ptr<CounterReader> make_device_sampler(const CounterReader::Setting& setting) {
  return std::make_shared<DeviceSampler>(setting);
}

}  // namespace gpuprof::cuda
