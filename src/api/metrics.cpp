#include <gpuprof/profile.hpp>

#include "analysis/counters/counter_stats.hpp"
#include "analysis/counters/roofline.hpp"
#include "analysis/counters/top_down.hpp"
#include "report/profile_data.hpp"
#include "api/recorder.hpp"

namespace gpuprof {

Roofline Profile::roofline(const ReportOptions& options) const {
  const Report view = report(View::roofline, options);
  auto found = counters::roofline_of({view.data_->timeline(), options}, options.ceilings);
  return {view, std::move(found.kernels), std::move(found.scopes), std::move(found.devices)};
}

TopDown Profile::top_down(const ReportOptions& options) const {
  const Report view = report(View::top_down, options);
  auto found = counters::top_down_of({view.data_->timeline(), options});
  return {view, std::move(found.kernels), std::move(found.scopes)};
}

Counters Profile::counters(const ReportOptions& options) const {
  const Report view = report(View::counters, options);
  auto found = counters::counter_stats({view.data_->timeline(), options});
  return {view, std::move(found.kernels), std::move(found.scopes)};
}

CounterSamples Profile::samples(const ReportOptions& options) const {
  const Report view = report(View::samples, options);
  return {view, counters::samples_of({view.data_->timeline(), options})};
}

std::vector<Metric> metrics(const std::string& chip) {
  for (const auto& backend : api::recorder().session.backends) {
    if (const core::HardwareCounters* part = backend->parts().counters) return part->metrics(chip);
  }
  throw Error("counters need the CUDA backend, which this build of gpuprof lacks");
}

}  // namespace gpuprof
