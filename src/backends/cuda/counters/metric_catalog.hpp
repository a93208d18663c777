// CUPTI's profiler host API: what a chip can count, and in how many passes. It needs no GPU.
// Failures throw CounterError.
#pragma once

#include <gpuprof/counters.hpp>

#include <memory>

#include "backends/cuda/counters/profiler_api.hpp"

namespace gpuprof::cuda {

/// A name for several metrics. A chip gets those of the members that it has.
struct MetricSet {
  std::string name;
  std::string description;
  std::vector<std::string> members;
  bool for_sampling = false;
};

std::vector<MetricSet> metric_sets();

/// How to collect some metrics on one chip.
class MetricPlan {
 public:
  /// `requested` names metrics and sets. `available` is the device's image of its counters, if
  /// known.
  MetricPlan(const ProfilerApi& api, std::string chip_name, bool sampling, Image available,
             const std::vector<std::string>& requested);

  /// The values of `names` in one range or sample.
  std::vector<double> evaluate(const Image& data, std::size_t index) const;

  /// `names` as C strings, for CUPTI.
  std::vector<const char*> pointers() const;

  std::string chip;
  /// Empty if no requested name is known. For kernels, the duration is always added.
  std::vector<std::string> names;
  /// The unknown names, each with a sentence that suggests another, or with an empty one.
  std::vector<std::pair<std::string, std::string>> unknown;
  Image config;
  std::size_t passes = 0;

 private:
  const ProfilerApi& api_;
  Image available_;  // the host object points into it
  std::shared_ptr<CUpti_Profiler_Host_Object> host_;
};

std::vector<Metric> describe_metrics(const ProfilerApi& api, std::string chip);

}  // namespace gpuprof::cuda
