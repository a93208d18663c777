// For a build whose CUDA headers predate the range profiler.
#include "backends/backend.hpp"
#include "backends/cuda/counters/counter_reader.hpp"

namespace gpuprof::cuda {
namespace {

constexpr const char* cause = "gpuprof was built with CUDA headers from before 12.6 Update 2";

}  // namespace

std::shared_ptr<CounterReader> make_counter_reader(const CounterReader::Setting& setting) {
  core::Journal::add(
      setting.sink.window,
      core::counters_unavailable(setting.options, cause, "Build it with a later toolkit."));
  return nullptr;
}

std::vector<Metric> list_metrics(const std::string&) {
  throw Error(cause);
}

}  // namespace gpuprof::cuda
