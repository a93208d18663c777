// The CUDA backend on a real GPU, through the shared library.

#ifdef GPUPROF_TEST_CUBLAS
#include <cublas_v2.h>
#endif

#include <iostream>
#include <set>
#include <thread>

#include "backends/cuda/gpu_rig.hpp"

using namespace gpuprof;
using namespace std::chrono_literals;
using example::check;
using test::cupti_id_of;
using test::Gpu;
using test::symbol;

const char* reason_to_skip() {
  int count = 0;
  return cudaGetDeviceCount(&count) == cudaSuccess && count > 0 ? nullptr
                                                                : "there is no NVIDIA GPU";
}

TEST_CASE_METHOD(Gpu, "a kernel's row is exact, and agrees with cudaFuncGetAttributes") {
  const int size = GENERATE(1, 8, 70);
  cudaFuncAttributes attributes{};
  const Profile profile = record([&] {
    GPUPROF_SCOPE("tile");
    attributes = kernels::tiled(size, dim3(5, 6, 7), dim3(8, 4, 2), 2048, data.get());
  });
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, 0));

  REQUIRE(profile.activities().size() == 1);
  const Activity kernel = profile.scope("tile").activities.at(0);
  CHECK(kernel.name == "void device::tiled<" + std::to_string(size) + ">(float*)");
  CHECK(kernel.grid == Dim3{5, 6, 7});
  CHECK(kernel.block == Dim3{8, 4, 2});
  std::cout << "registers: compiled " << attributes.numRegs << ", reported "
            << kernel.registers.value() << '\n';
  // CUPTI reports what the launch took, which is never under 16.
  CHECK(kernel.registers == static_cast<std::uint64_t>(std::max(attributes.numRegs, 16)));
  CHECK((size == 1 || attributes.numRegs > 16));
  CHECK(kernel.static_shared_bytes == attributes.sharedSizeBytes);
  CHECK(kernel.dynamic_shared_bytes == 2048U);
  CHECK(kernel.device_name == properties.name);
  CHECK(test::call_with(profile, kernel.correlation).name == "cudaLaunchKernel");
}

TEST_CASE_METHOD(Gpu, "copies and fills have their bytes, directions and kinds of memory") {
  std::vector<char> pageable(4096);
  const Profile profile = record([&] {
    check(cudaMemcpy(data.get(), pageable.data(), 100, cudaMemcpyHostToDevice));
    check(cudaMemcpyAsync(data.get(), pinned, 200, cudaMemcpyHostToDevice, first.get()));
    check(cudaMemcpy(pageable.data(), data.get(), 300, cudaMemcpyDeviceToHost));
    check(cudaMemcpyAsync(pinned, data.get(), 400, cudaMemcpyDeviceToHost, first.get()));
    check(
        cudaMemcpyAsync(data.get() + 1024, data.get(), 500, cudaMemcpyDeviceToDevice, first.get()));
    check(cudaMemsetAsync(data.get(), 0, 600, first.get()));
  });
  std::vector<std::string> rows;
  for (const Activity& row : test::launched(profile)) {
    rows.push_back(row.name + " " + std::to_string(row.bytes.value()) + " " +
                   to_string(row.source_memory) + " " + to_string(row.destination_memory));
  }
  CHECK(rows ==
        std::vector<std::string>{
            "[CUDA memcpy HtoD] 100 pageable device", "[CUDA memcpy HtoD] 200 pinned device",
            "[CUDA memcpy DtoH] 300 device pageable", "[CUDA memcpy DtoH] 400 device pinned",
            "[CUDA memcpy DtoD] 500 device device", "[CUDA memset] 600 unknown device"});
}

TEST_CASE_METHOD(Gpu, "a kernel that spins for a known time reads within 1 us of it") {
  for (const std::int64_t ns : {10'000, 100'000, 1'000'000, 10'000'000}) {
    const Profile profile = record([&] {
      for (int n = 0; n < 21; ++n) kernels::spin(first.get(), ns);
    });
    const Durations time = profile.summary().gpu_activities.at(0).time.value();
    std::cout << "CUDA spin of " << ns << " ns: min " << time.min_ns << ", median "
              << time.median_ns << ", max " << time.max_ns << '\n';
    CHECK(time.count == 21);
    // The kernel counts on the GPU's timer and CUPTI on the host's, whose rates differ by up to
    // 50 ppm. That shows only in the longest kernel.
    CHECK(std::abs(time.median_ns - ns) <= (ns <= 1'000'000 ? 1000 : 1000 + ns / 20'000));
  }
}

TEST_CASE_METHOD(Gpu,
                 "kernels on two streams overlap, between their launch and the wait for them") {
  const Profile profile = record([&] {
    GPUPROF_SCOPE("both");
    kernels::spin(first.get(), 50'000'000);
    kernels::spin(second.get(), 50'000'000);
    check(cudaDeviceSynchronize());
  });
  const ScopeDetail both = profile.scope("both");
  REQUIRE(both.activities.size() == 2);
  CHECK(both.gpu_busy_ns < both.gpu_ns);
  for (const Activity& kernel : both.activities) {
    CHECK(kernel.start_ns >= test::call_with(profile, kernel.correlation).start_ns);
    CHECK(test::end_of(kernel) <= test::end_of(both.api_calls.back()) + 5000);
  }
}

TEST_CASE_METHOD(Gpu, "events and synchronisation become waits, on the right streams") {
  cudaEvent_t event = nullptr;
  check(cudaEventCreate(&event));
  const Profile profile = record([&] {
    kernels::spin(first.get(), 1000);
    check(cudaEventRecord(event, first.get()));
    check(cudaStreamWaitEvent(second.get(), event));
    kernels::spin(second.get(), 1000);
    check(cudaEventSynchronize(event));
    check(cudaStreamSynchronize(second.get()));
  });
  check(cudaEventDestroy(event));
  const std::array ids{cupti_id_of(first.get()), cupti_id_of(second.get())};

  CHECK(test::launched(profile).at(0).stream == ids[0]);
  CHECK(test::launched(profile).at(1).stream == ids[1]);
  const auto waits = profile.waits();
  REQUIRE(waits.size() == 3);
  CHECK(waits[0].kind == WaitKind::stream_for_event);
  CHECK(waits[0].stream == ids[1]);
  CHECK(waits[0].awaited_stream == ids[0]);
  CHECK(test::call_with(profile, waits[0].awaited_correlation.value()).name == "cudaEventRecord");
  CHECK(waits[1].awaited_correlation == waits[0].awaited_correlation);
  CHECK(waits[2].kind == WaitKind::host_for_stream);
}

TEST_CASE_METHOD(Gpu,
                 "driver calls and a second context are recorded, with a copy between contexts") {
  CUcontext primary = nullptr;
  CUcontext other = nullptr;
  CUdeviceptr memory = 0;
  int devices = 0;
  check(cudaGetDeviceCount(&devices));
  DRIVER(cuCtxGetCurrent)(&primary);
  REQUIRE(symbol<CUresult(CUcontext*, unsigned, CUdevice)>("libcuda.so.1", "cuCtxCreate_v2")(
              &other, 0, devices - 1) == CUDA_SUCCESS);
  REQUIRE(DRIVER(cuMemAlloc)(&memory, 4096) == CUDA_SUCCESS);
  const Profile profile = record([&] {
    CHECK(DRIVER(cuMemsetD8)(memory, 1, 4096) == CUDA_SUCCESS);
    DRIVER(cuCtxSetCurrent)(primary);
    kernels::spin(first.get(), 1000);
    CHECK(DRIVER(cuMemcpyPeer)(reinterpret_cast<CUdeviceptr>(data.get()), primary, memory, other,
                               4096) == CUDA_SUCCESS);
  });
  DRIVER(cuCtxDestroy)(other);
  const auto found = test::launched(profile);
  REQUIRE(found.size() >= 3);
  CHECK(test::call_with(profile, found[0].correlation).name == "cuMemsetD8");
  CHECK(found[0].context != found[1].context);
  CHECK(found[0].device == static_cast<std::uint64_t>(devices - 1));
  CHECK(found[2].bytes == 4096U);
  if (devices == 1) WARN("skipped the copy between devices: there is one GPU");
}

TEST_CASE_METHOD(Gpu, "kernels launched inside Thrust and cuBLAS land in the caller's scope") {
  float sum = 0;
  const Profile thrust = record([&] {
    GPUPROF_SCOPE("thrust");
    sum = kernels::fill_and_sum(data.get(), 1 << 20);
  });
  CHECK(sum == 2 << 20);
  CHECK(thrust.scope("thrust").kernels >= 2);
  CHECK(thrust.scope(ScopePath{}).operations == 0);
  CHECK_THAT(thrust.scopes().text(), has_text("cub::"));
#ifdef GPUPROF_TEST_CUBLAS
  cublasHandle_t handle = nullptr;
  REQUIRE(cublasCreate(&handle) == CUBLAS_STATUS_SUCCESS);
  const Profile blas = record([&] {
    GPUPROF_SCOPE("gemm");
    constexpr int n = 512;
    const float one = 1;
    CHECK(cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, data.get(), n, data.get(), n,
                      &one, data.get() + (1 << 19), n) == CUBLAS_STATUS_SUCCESS);
  });
  cublasDestroy(handle);
  CHECK(blas.scope("gemm").kernels >= 1);
  CHECK(blas.scope(ScopePath{}).operations == 0);
  CHECK_THAT(blas.scopes().text(), has_text("gemm_") || has_text("sgemm"));
#else
  WARN("skipped cuBLAS: it was not found at build time");
#endif
}

TEST_CASE_METHOD(Gpu, "each of many threads gets exactly its own launches") {
  const Profile profile = record([&] {
    std::vector<std::jthread> threads;
    threads.reserve(8);
    for (int index = 0; index < 8; ++index) {
      threads.emplace_back([index] {
        const example::Stream stream = example::make_stream();
        for (int n = 0; n < 3000 + index; ++n) {
          GPUPROF_SCOPE("thread " + std::to_string(index));
          kernels::spin(stream.get(), 0);
        }
      });
    }
  });
  for (unsigned index = 0; index < 8; ++index) {
    CHECK(profile.scope("thread " + std::to_string(index)).kernels == 3000 + index);
  }
  CHECK(profile.scope(ScopePath{}).operations == 0);
}

TEST_CASE_METHOD(Gpu, "membership goes by the launch, window after window") {
  prepare(options);
  for (int window = 0; window < 200; ++window) {
    kernels::spin(first.get(), 2'000'000);  // still running at the start
    const Profile profile = record([&] {
      for (int n = 0; n < window % 4; ++n) kernels::spin(first.get(), 1000);
    });
    REQUIRE(profile.activities().size() == static_cast<std::size_t>(window % 4));
  }
}

TEST_CASE_METHOD(Gpu, "a graph's nodes belong to the scope that launched it") {
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  check(cudaStreamBeginCapture(first.get(), cudaStreamCaptureModeGlobal));
  for (int n = 0; n < 5; ++n) kernels::spin(first.get(), 1000);
  check(cudaStreamEndCapture(first.get(), &graph));
  check(cudaGraphInstantiate(&executable, graph, 0));
  for (int window = 0; window < 3; ++window) {
    const Profile profile = record([&] {
      for (const char* name : {"once", "again"}) {
        GPUPROF_SCOPE(name);
        check(cudaGraphLaunch(executable, first.get()));
      }
    });
    CHECK(profile.scope("once").kernels == 5);
    CHECK(profile.scope("again").kernels == 5);
  }
  check(cudaGraphExecDestroy(executable));
  check(cudaGraphDestroy(graph));
}

TEST_CASE_METHOD(Gpu, "stop gives up on a kernel that waits for the host") {
  options.stop_timeout = 100ms;
  prepare(options);
  *pinned = 0;
  const Profile stuck = test::record(options, [&] {
    kernels::wait_for_host(first.get(), pinned);
    check(cudaMemsetAsync(data.get(), 0, 64, first.get()));
  });
  *pinned = 1;
  CHECK(stuck.completeness().pending == 2);
  CHECK(record([&] { kernels::spin(first.get(), 1000); }).activities().size() == 1);
}
