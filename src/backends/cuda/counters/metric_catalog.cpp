#include "backends/cuda/counters/metric_catalog.hpp"

#include <algorithm>
#include <map>
#include <span>

#include "core/device/metric_names.hpp"

namespace gpuprof::cuda {
namespace {

using Host = CUpti_Profiler_Host_Object;

std::shared_ptr<Host> open_host(const ProfilerApi& api, const std::string& chip, bool sampling,
                                const Image& available) {
  Host* host =
      PROFILER_CALL(api, cuptiProfilerHostInitialize, Profiler_Host_Initialize,
                    .profilerType = sampling ? CUPTI_PROFILER_TYPE_PM_SAMPLING
                                             : CUPTI_PROFILER_TYPE_RANGE_PROFILER,
                    .pChipName = chip.c_str(),
                    .pCounterAvailabilityImage = available.empty() ? nullptr : available.data())
          .pHostObject;
  return {host, [&api](Host* done) {
            try {
              PROFILER_CALL(api, cuptiProfilerHostDeinitialize, Profiler_Host_Deinitialize,
                            .pHostObject = done);
            } catch (const CounterError&) {
              // Only its memory is lost.
            }
          }};
}

/// A chip's metrics. Names are checked here, since CUPTI does not say which one it refuses, and
/// then refuses all that follows.
class Catalog {
 public:
  Catalog(const ProfilerApi& api, Host* host) : api_(api), host_(host) {
    for (const auto type :
         {CUPTI_METRIC_TYPE_COUNTER, CUPTI_METRIC_TYPE_RATIO, CUPTI_METRIC_TYPE_THROUGHPUT}) {
      const auto listed =
          PROFILER_CALL(api, cuptiProfilerHostGetBaseMetrics, Profiler_Host_GetBaseMetrics,
                        .pHostObject = host, .metricType = type);
      for (const char* name : std::span(listed.ppMetricNames, listed.numMetrics))
        types.emplace(name, type);
    }
  }

  /// With the usual suffix if it has none. Empty if the chip lacks it.
  std::string complete(const std::string& name) const {
    const auto base = base_of(name);
    if (base == types.end()) return {};
    if (base->first == name) {
      return name + (base->second == CUPTI_METRIC_TYPE_COUNTER ? ".sum"
                     : base->second == CUPTI_METRIC_TYPE_RATIO
                         ? ".ratio"
                         : ".avg.pct_of_peak_sustained_elapsed");
    }
    const auto suffixes = PROFILER_CALL(
        api_, cuptiProfilerHostGetSubMetrics, Profiler_Host_GetSubMetrics, .pHostObject = host_,
        .metricType = base->second, .pMetricName = base->first.c_str());
    const auto is_it = [&](const char* suffix) { return base->first + suffix == name; };
    return std::ranges::any_of(std::span(suffixes.ppSubMetrics, suffixes.numOfSubmetrics), is_it)
               ? name
               : "";
  }

  std::string hint_for(const std::string& name) const {
    if (const auto base = base_of(name); base != types.end())
      return "Did you mean " + complete(base->first) + "? ";
    const auto shared = [&](const auto& entry) {
      return std::ranges::mismatch(name, entry.first).in1 - name.begin();
    };
    const auto nearest = std::ranges::max_element(types, {}, shared);
    constexpr std::ptrdiff_t enough = 8;
    return nearest != types.end() && shared(*nearest) >= enough
               ? "Did you mean " + nearest->first + "? "
               : "";
  }

  std::map<std::string, CUpti_MetricType> types;

 private:
  /// Some names have dots of their own.
  decltype(types)::const_iterator base_of(const std::string& name) const {
    for (std::size_t dot = name.find('.');; dot = name.find('.', dot + 1)) {
      const auto found = types.find(name.substr(0, dot));
      if (found != types.end() || dot == std::string::npos) return found;
    }
  }

  const ProfilerApi& api_;
  Host* host_;
};

}  // namespace

MetricPlan::MetricPlan(const ProfilerApi& api, std::string chip_name, bool sampling,
                       Image available, const std::vector<std::string>& requested)
    : chip(std::move(chip_name)),
      api_(api),
      available_(std::move(available)),
      host_(open_host(api, chip, sampling, available_)) {
  const Catalog catalog(api, host_.get());
  const auto add = [&](const std::string& name) {
    const std::string full = catalog.complete(name);
    if (!full.empty() && std::ranges::count(names, full) == 0) names.push_back(full);
    return !full.empty();
  };
  const std::vector<MetricSet> sets = metric_sets();
  for (const std::string& word : requested) {
    const auto set = std::ranges::find(sets, word, &MetricSet::name);
    if (set != sets.end() ? std::ranges::count_if(set->members, add) == 0 : !add(word))
      unknown.emplace_back(word, catalog.hint_for(word));
  }
  if (names.empty()) return;
  if (!sampling) add(core::metric::duration);

  // All at once: each call would get passes of its own.
  std::vector<const char*> all = pointers();
  PROFILER_CALL(api, cuptiProfilerHostConfigAddMetrics, Profiler_Host_ConfigAddMetrics,
                .pHostObject = host_.get(), .ppMetricNames = all.data(), .numMetrics = all.size());
  config.resize(PROFILER_CALL(api, cuptiProfilerHostGetConfigImageSize,
                              Profiler_Host_GetConfigImageSize, .pHostObject = host_.get())
                    .configImageSize);
  PROFILER_CALL(api, cuptiProfilerHostGetConfigImage, Profiler_Host_GetConfigImage,
                .pHostObject = host_.get(), .configImageSize = config.size(),
                .pConfigImage = config.data());
  passes = PROFILER_CALL(api, cuptiProfilerHostGetNumOfPasses, Profiler_Host_GetNumOfPasses,
                         .configImageSize = config.size(), .pConfigImage = config.data())
               .numOfPasses;
}

std::vector<const char*> MetricPlan::pointers() const {
  std::vector<const char*> all(names.size());
  std::ranges::transform(names, all.begin(), &std::string::c_str);
  return all;
}

std::vector<double> MetricPlan::evaluate(const Image& data, std::size_t index) const {
  std::vector<const char*> all = pointers();
  std::vector<double> values(all.size());
  PROFILER_CALL(api_, cuptiProfilerHostEvaluateToGpuValues, Profiler_Host_EvaluateToGpuValues,
                .pHostObject = host_.get(), .pCounterDataImage = data.data(),
                .counterDataImageSize = data.size(), .rangeIndex = index,
                .ppMetricNames = all.data(), .numMetrics = all.size(),
                .pMetricValues = values.data());
  return values;
}

std::vector<Metric> describe_metrics(const ProfilerApi& api, std::string chip) {
  try {
    PROFILER_CALL(api, cuptiProfilerInitialize, Profiler_Initialize, );
  } catch (const CounterError&) {
    // Without a driver it fails, but has loaded the host API by then.
  }
  for (char& letter : chip)
    letter = letter >= 'a' && letter <= 'z' ? static_cast<char>(letter - 'a' + 'A') : letter;
  const auto chips =
      PROFILER_CALL(api, cuptiProfilerHostGetSupportedChips, Profiler_Host_GetSupportedChips, );
  const std::span known(chips.ppChipNames, chips.numChips);
  if (std::ranges::count(known, chip) == 0) {
    std::string choice = "Choose from";
    for (const char* name : known) choice.append(" ").append(name);
    throw CounterError("this CUPTI knows no chip \"" + chip + "\"", choice + ".");
  }

  std::vector<Metric> all;
  for (const MetricSet& set : metric_sets()) {
    try {
      const MetricPlan plan(api, chip, set.for_sampling, {}, {set.name});
      if (!plan.names.empty())
        all.push_back({set.name, set.description, {}, plan.names, plan.passes});
    } catch (const CounterError&) {
      if (!set.for_sampling) throw;  // Volta cannot sample
    }
  }
  const auto host = open_host(api, chip, false, {});
  const Catalog catalog(api, host.get());
  const auto text = [](const char* words) { return std::string(words != nullptr ? words : ""); };
  for (const auto& [name, type] : catalog.types) {
    const auto about =
        PROFILER_CALL(api, cuptiProfilerHostGetMetricProperties, Profiler_Host_GetMetricProperties,
                      .pHostObject = host.get(), .pMetricName = name.c_str());
    all.push_back({name, text(about.pDescription), text(about.pDimUnit)});
  }
  return all;
}

}  // namespace gpuprof::cuda
