#include "backends/cuda/counters/counter_reader.hpp"

#include "backends/backend.hpp"
#include "backends/cuda/counters/metric_catalog.hpp"
#include "backends/cuda/counters/readers.hpp"

namespace gpuprof::cuda {

void report_unavailable(const CounterReader::Setting& setting, const CounterError& error) {
  core::Journal::add(setting.sink.window,
                     core::counters_unavailable(setting.options, error.what(), error.fix));
}

void report_unknown(const CounterReader::Setting& setting, const MetricPlan& plan) {
  for (const auto& [name, hint] : plan.unknown) {
    setting.sink.diagnose({"metric_unknown", Severity::warning, "cuda",
                           "The chip " + plan.chip + " has no metric or set \"" + name + "\"" +
                               (setting.options.sampled.empty() ? "." : " to sample."),
                           hint + "`gpuprof run --query-metrics` lists them."});
    if (setting.options.sampled.empty()) setting.sink.note(core::MetricMissing{name});
  }
}

std::shared_ptr<CounterReader> make_counter_reader(const CounterReader::Setting& setting) {
  try {
    if (setting.options.pc_sampling) return make_pc_sampler(setting);
    return setting.options.metrics.empty() ? make_device_sampler(setting)
                                           : make_kernel_counters(setting);
  } catch (const CounterError& error) {
    report_unavailable(setting, error);
    return nullptr;
  }
}

std::vector<Metric> list_metrics(const std::string& chip) {
  const Driver driver;
  if (chip.empty() && !driver.start_device(0))
    throw Error("there is no CUDA device to list metrics for: name a chip, as in --chip GH100");
  const Cupti cupti(driver.error().empty() ? driver.major() : 0);
  if (!cupti.error.empty()) throw Error("metrics cannot be listed without CUPTI: " + cupti.error);
  try {
    ProfilerApi api(cupti);
    return describe_metrics(api, chip.empty() ? api.chip_of(0) : chip);
  } catch (const CounterError& error) {
    throw Error(std::string(error.what()) + ". " + error.fix);
  }
}

}  // namespace gpuprof::cuda
