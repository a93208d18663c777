#include <gpuprof/counters.hpp>

#include "api/recorder.hpp"

namespace gpuprof {

std::vector<Metric> metrics(const std::string& chip) {
  for (const auto& backend : api::recorder().session.backends) {
    if (const core::HardwareCounters* part = backend->parts().counters) return part->metrics(chip);
  }
  throw Error("counters need the CUDA backend, which this build of gpuprof lacks");
}

}  // namespace gpuprof
