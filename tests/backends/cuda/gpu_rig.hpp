// What the tests on a real GPU share.
#pragma once

#include <cuda.h>

#include "backends/cuda/gpu_kernels.hpp"
#include "base/shared_library.hpp"
#include "cuda_device.cuh"
#include "support/profiles.hpp"

namespace test {

using namespace gpuprof;
using example::check;

template <class Function>
Function* symbol(const char* library, const char* name) {
  Function* function = nullptr;
  REQUIRE(SharedLibrary::find_loaded(library).bind(function, name));
  return function;
}
#define DRIVER(function) test::symbol<decltype(function)>("libcuda.so.1", GPUPROF_SPELL(function))
#define GPUPROF_SPELL(function) #function

inline std::uint64_t cupti_id_of(cudaStream_t stream) {
  const char* library =
      SharedLibrary::find_loaded("libcupti.so.13") ? "libcupti.so.13" : "libcupti.so.12";
  CUcontext context = nullptr;
  DRIVER(cuCtxGetCurrent)(&context);
  std::uint32_t id = 0;
  REQUIRE(symbol<int(CUcontext, CUstream, std::uint8_t, std::uint32_t*)>(
              library, "cuptiGetStreamIdEx")(context, stream, 0, &id) == 0);
  return id;
}

/// Whether gpuprof holds CUPTI, of which a process has one subscription.
inline bool cupti_is_held() {
  const char* library =
      SharedLibrary::find_loaded("libcupti.so.13") ? "libcupti.so.13" : "libcupti.so.12";
  void* subscriber = nullptr;
  void (*const ignore)() = [] {};
  if (symbol<int(void**, void (*)(), void*)>(library, "cuptiSubscribe")(&subscriber, ignore,
                                                                        nullptr) != 0)
    return true;
  symbol<int(void*)>(library, "cuptiUnsubscribe")(subscriber);
  return false;
}

inline std::uint64_t kernels_in(const Profile& profile) {
  return std::ranges::count(profile.activities(), ActivityKind::kernel, &Activity::kind);
}

/// What `work` puts into a stream, captured and instantiated.
class Graph {
 public:
  template <class Work>
  Graph(cudaStream_t stream, Work&& work) : stream_(stream) {
    cudaGraph_t graph = nullptr;
    check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
    work();
    check(cudaStreamEndCapture(stream, &graph));
    check(cudaGraphInstantiate(&executable_, graph, 0));
    check(cudaGraphDestroy(graph));
  }
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;
  ~Graph() { cudaGraphExecDestroy(executable_); }

  void launch() const { check(cudaGraphLaunch(executable_, stream_)); }

 private:
  cudaStream_t stream_;
  cudaGraphExec_t executable_ = nullptr;
};

struct Gpu {
  Gpu() {
    check(cudaHostAlloc(reinterpret_cast<void**>(&pinned), 4096, cudaHostAllocMapped));
    *pinned = 1;
    // Loading a kernel for the first time waits for those that are running.
    kernels::wait_for_host(first.get(), pinned);
    kernels::spin(first.get(), 0);
    check(cudaDeviceSynchronize());
  }
  Gpu(const Gpu&) = delete;
  Gpu& operator=(const Gpu&) = delete;
  ~Gpu() {
    CHECK(cudaDeviceSynchronize() == cudaSuccess);
    CHECK(cudaGetLastError() == cudaSuccess);
    cudaFreeHost(pinned);
  }

  Graph graph_of(int nodes) const {
    return {first.get(), [&] {
              for (int n = 0; n < nodes; ++n) kernels::spin(first.get(), 0);
            }};
  }

  template <class Work>
  Profile record(Work&& work) {
    Profile profile = ::test::record(options, work);
    test::require_complete(profile);
    return profile;
  }

  Options options = test::with_backend("cuda");
  example::DeviceArray<float> data = example::device_array<float>(1 << 20);
  example::Stream first = example::make_stream();
  example::Stream second = example::make_stream();
  int* pinned = nullptr;
};

}  // namespace test
