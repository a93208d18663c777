// The cost of an empty launch: unprofiled, under bare CUPTI with gpuprof's record kinds, and under
// gpuprof. CUPTI has one client in a process, so each measurement is a process of its own.
#include <gpuprof/gpuprof.hpp>

#include <cupti.h>

#include <array>
#include <cstring>
#include <functional>
#include <mutex>

#include "cuda_device.cuh"
#include "measure.hpp"

__global__ void empty() {}

namespace {

using example::check;
using example::expect;

constexpr int rounds = 15;
constexpr int passes = 7;
constexpr int launches = 20'000;

/// CUPTI at its cheapest: zeroed, touched and reused buffers, whose records are only counted.
namespace bare {

constexpr std::size_t buffer_size = 1 << 20;
std::mutex mutex;
std::vector<std::uint8_t*> spare;
int kernels = 0;

void CUPTIAPI on_request(std::uint8_t** buffer, std::size_t* size, std::size_t* max_records) {
  const std::lock_guard lock(mutex);
  if (spare.empty()) spare.push_back(new std::uint8_t[buffer_size]());
  *buffer = spare.back();
  spare.pop_back();
  *size = buffer_size;
  *max_records = 0;
}

void CUPTIAPI on_return(CUcontext, std::uint32_t, std::uint8_t* buffer, std::size_t,
                        std::size_t used) {
  int found = 0;
  for (CUpti_Activity* record = nullptr;
       cuptiActivityGetNextRecord(buffer, used, &record) == CUPTI_SUCCESS;) {
    found += record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL ? 1 : 0;
  }
  std::memset(buffer, 0, used);
  const std::lock_guard lock(mutex);
  kernels += found;
  spare.push_back(buffer);
}

void start() {
  for (int n = 0; n < 4; ++n) spare.push_back(new std::uint8_t[buffer_size]());
  std::uint8_t yes = 1;
  std::size_t size = sizeof yes;
  expect(cuptiActivitySetAttribute(CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER, &size, &yes) ==
                 CUPTI_SUCCESS &&
             cuptiSetThreadIdType(CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM) == CUPTI_SUCCESS &&
             cuptiActivityRegisterCallbacks(on_request, on_return) == CUPTI_SUCCESS,
         "CUPTI to start");
  for (const auto kind :
       {CUPTI_ACTIVITY_KIND_RUNTIME, CUPTI_ACTIVITY_KIND_DRIVER,
        CUPTI_ACTIVITY_KIND_INTERNAL_LAUNCH_API, CUPTI_ACTIVITY_KIND_SYNCHRONIZATION,
        CUPTI_ACTIVITY_KIND_CUDA_EVENT, CUPTI_ACTIVITY_KIND_MEMORY2,
        CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY,
        CUPTI_ACTIVITY_KIND_MEMCPY2, CUPTI_ACTIVITY_KIND_MEMSET}) {
    expect(cuptiActivityEnable(kind) == CUPTI_SUCCESS || kind == CUPTI_ACTIVITY_KIND_CUDA_EVENT,
           "CUPTI to enable each kind");
  }
#if CUPTI_API_VERSION >= 130000
  cuptiActivityEnableDriverApi(CUPTI_DRIVER_TRACE_CBID_cuKernelGetName, 0);  // as gpuprof does
#endif
}

int stop() {
  cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  const std::lock_guard lock(mutex);
  return kernels;
}

}  // namespace bare

enum Mode { unprofiled, bare_cupti, with_gpuprof };

double measure_launch(Mode mode) {
  example::require_cuda_device();
  const example::Stream stream = example::make_stream();
  const auto pass = [&] {
    GPUPROF_SCOPE("pass");
    const double ns = measure::ns_each(
        launches, [&] { check(cudaLaunchKernel(empty, 1, 1, nullptr, 0, stream.get())); });
    check(cudaStreamSynchronize(stream.get()));
    return ns;
  };
  pass();
  if (mode == bare_cupti) bare::start();
  if (mode == with_gpuprof) gpuprof::profile_start();
  pass();  // so that CUPTI's own thread exists, and is not pinned too
  measure::pin();
  measure::Samples samples;
  for (int n = 0; n < passes; ++n) samples.push_back(pass());

  constexpr int all = (passes + 1) * launches;
  if (mode == bare_cupti) expect(bare::stop() == all, "every kernel from CUPTI");
  if (mode == with_gpuprof)
    expect(gpuprof::profile_stop().scope("pass").kernels == all, "every kernel from gpuprof");
  return measure::quantile(samples, 0.5);
}

}  // namespace

int main() try {
  std::array<measure::Samples, 3> samples;
  for (int round = 0; round < rounds; ++round) {
    for (int turn = 0; turn < 3; ++turn) {
      const auto mode = static_cast<Mode>((round + turn) % 3);
      samples[mode].push_back(measure::in_child([mode] { return measure_launch(mode); }));
    }
  }
  using measure::by_round;
  using measure::print;
  print("launch, unprofiled", samples[unprofiled], "ns");
  print("launch, bare CUPTI", samples[bare_cupti], "ns");
  print("launch, gpuprof", samples[with_gpuprof], "ns");
  print("gpuprof / unprofiled",
        by_round(samples[with_gpuprof], samples[unprofiled], std::divides{}), "x");
  print("gpuprof / bare CUPTI (target: 1.10)",
        by_round(samples[with_gpuprof], samples[bare_cupti], std::divides{}), "x");
} catch (const std::exception& error) {
  std::printf("failed: %s\n", error.what());
  return 1;
}
