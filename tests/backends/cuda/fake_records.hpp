// What a program would make the fake CUPTI record.
#pragma once

#include <cupti.h>

#include <chrono>

#include "fakes/fake_cupti.hpp"

namespace fake_records {

using namespace std::chrono_literals;
using fake_cupti::now;

constexpr auto runtime = CUPTI_CB_DOMAIN_RUNTIME_API;
constexpr auto driver = CUPTI_CB_DOMAIN_DRIVER_API;
constexpr CUpti_CallbackId launch_id = CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernel_v7000;
constexpr CUpti_CallbackId copy_id = CUPTI_RUNTIME_TRACE_CBID_cudaMemcpyAsync_ptsz_v7000;
// Older headers lack these two.
constexpr CUpti_CallbackId name_query_id = 719;
constexpr CUpti_CallbackId synchronise_context_v2_id = 790;
constexpr std::uint32_t cuda_13_0 = 130001;

inline fake_cupti::Settings settings(std::uint32_t version = cuda_13_0) {
#define OF_RUNTIME(name) \
  { {runtime, CUPTI_RUNTIME_TRACE_CBID_##name}, #name }
#define OF_DRIVER(name) \
  { {driver, CUPTI_DRIVER_TRACE_CBID_##name}, #name }
  return {.version = version,
          .clock_offset_ns = -std::chrono::nanoseconds(5h).count(),
          .call_names = {
              {{driver, name_query_id}, "cuKernelGetName"},
              {{driver, synchronise_context_v2_id}, "cuCtxSynchronize_v2"},
              OF_RUNTIME(cudaLaunchKernel_v7000),
              OF_RUNTIME(cudaMemcpyAsync_ptsz_v7000),
              OF_RUNTIME(cudaGetDevice_v3020),
              OF_RUNTIME(cudaEventQuery_v3020),
              OF_RUNTIME(cudaStreamSynchronize_v3020),
              OF_DRIVER(cuMemcpyHtoD_v2),
              OF_DRIVER(cuLaunchKernel),
              OF_DRIVER(cuMemsetD8Async),
              OF_DRIVER(cuGraphLaunch),
              OF_DRIVER(cuCtxGetDevice),
              OF_DRIVER(cuStreamSynchronize),
              OF_DRIVER(cuStreamSynchronize_ptsz),
              OF_DRIVER(cuStreamWaitEvent),
              OF_DRIVER(cuEventRecord),
              OF_DRIVER(cuEventQuery),
              OF_DRIVER(cuStreamBeginCapture_v2),
              OF_DRIVER(cuStreamEndCapture),
              OF_DRIVER(cuLaunchHostFunc),
              OF_DRIVER(cuStreamAddCallback),
              OF_DRIVER(cuMemAllocManaged),
              OF_DRIVER(cuMemCreate),
              OF_DRIVER(cuMemImportFromShareableHandle),
              OF_DRIVER(cuMemMap),
              OF_DRIVER(cuMemUnmap),
              OF_DRIVER(cuProfilerStart),
              OF_DRIVER(cuProfilerStop),
          }};
#undef OF_RUNTIME
#undef OF_DRIVER
}

template <class Record>
void* emit(const Record& record, bool finished = true) {
  return fake_cupti::emit(&record, sizeof record, finished);
}

/// A call that takes 20 us.
inline void call(std::uint32_t correlation, CUpti_CallbackId id = launch_id,
                 CUpti_CallbackDomain domain = runtime) {
  fake_cupti::make_call({domain, id, correlation}, [] {
    for (const std::uint64_t start = now(); now() < start + 20'000;) {
    }
  });
}

inline CUpti_ActivityKernel9 kernel(std::uint32_t correlation, std::uint64_t start,
                                    std::uint64_t end, const char* name = "_Z4spinl") {
  return {.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
          .registersPerThread = 40,
          .start = start,
          .end = end,
          .deviceId = 1,
          .contextId = 2,
          .streamId = 13,
          .gridX = 3,
          .gridY = 4,
          .gridZ = 5,
          .blockX = 6,
          .blockY = 7,
          .blockZ = 8,
          .staticSharedMemory = 256,
          .dynamicSharedMemory = 512,
          .correlationId = correlation,
          .name = name};
}

inline void launch(std::uint32_t correlation, const char* name = "_Z4spinl") {
  call(correlation);
  const std::uint64_t start = now();
  emit(kernel(correlation, start, start + 1234, name));
}

}  // namespace fake_records
