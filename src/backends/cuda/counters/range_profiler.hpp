#pragma once

#include "backends/cuda/counters/metric_catalog.hpp"

namespace gpuprof::cuda {

/// The range profiler on one context. Failures throw CounterError.
class RangeProfiler {
 public:
  RangeProfiler(const ProfilerApi& api, CUcontext context, const MetricPlan& plan)
      : api_(api),
        plan_(plan),
        object_(PROFILER_CALL(api, cuptiRangeProfilerEnable, RangeProfiler_Enable, .ctx = context)
                    .pRangeProfilerObject) {}

  void start() {
    const bool first = data_.empty();
    if (first) {
      precede_profiler_at_exit();
      std::vector<const char*> names = plan_.pointers();
      data_.resize(PROFILER_CALL(api_, cuptiRangeProfilerGetCounterDataSize,
                                 RangeProfiler_GetCounterDataSize, .pRangeProfilerObject = object_,
                                 .pMetricNames = names.data(), .numMetrics = names.size(),
                                 .maxNumOfRanges = max_ranges, .maxNumRangeTreeNodes = max_ranges)
                       .counterDataSize);
    }
    PROFILER_CALL(api_, cuptiRangeProfilerCounterDataImageInitialize,
                  RangeProfiler_CounterDataImage_Initialize, .pRangeProfilerObject = object_,
                  .counterDataSize = data_.size(), .pCounterData = data_.data());
    if (first) {
      PROFILER_CALL(api_, cuptiRangeProfilerSetConfig, RangeProfiler_SetConfig,
                    .pRangeProfilerObject = object_, .configSize = plan_.config.size(),
                    .pConfig = plan_.config.data(), .counterDataImageSize = data_.size(),
                    .pCounterDataImage = data_.data(), .range = CUPTI_AutoRange,
                    .replayMode = CUPTI_KernelReplay, .maxRangesPerPass = max_ranges,
                    .numNestingLevels = 1, .minNestingLevel = 1, .targetNestingLevel = 1);
    }
    PROFILER_CALL(api_, cuptiRangeProfilerStart, RangeProfiler_Start,
                  .pRangeProfilerObject = object_);
  }

  /// Whether exactly one kernel ran.
  bool stop() {
    PROFILER_CALL(api_, cuptiRangeProfilerStop, RangeProfiler_Stop,
                  .pRangeProfilerObject = object_);
    PROFILER_CALL(api_, cuptiRangeProfilerDecodeData, RangeProfiler_DecodeData,
                  .pRangeProfilerObject = object_);
    const auto info =
        PROFILER_CALL(api_, cuptiRangeProfilerGetCounterDataInfo, RangeProfiler_GetCounterDataInfo,
                      .pCounterDataImage = data_.data(), .counterDataImageSize = data_.size());
    return info.numTotalRanges == 1;
  }

  std::vector<double> values() const { return plan_.evaluate(data_, 0); }

  /// This is not a destructor, because it must not run while the process exits.
  void disable() noexcept {
    try {
      PROFILER_CALL(api_, cuptiRangeProfilerDisable, RangeProfiler_Disable,
                    .pRangeProfilerObject = object_);
    } catch (const std::exception&) {
      // The next window's diagnostic then says that the counters are busy.
    }
  }

  const MetricPlan& plan() const { return plan_; }

 private:
  static constexpr std::uint32_t max_ranges = 2;  // so that an unexpected second kernel shows

  const ProfilerApi& api_;
  const MetricPlan& plan_;
  CUpti_RangeProfiler_Object* object_;
  Image data_;
};

}  // namespace gpuprof::cuda
