// The calls that only HIP 7 has, and its last error, on the simulated device.
#include <gpuprof/catch2.hpp>

#include <thread>

#include "backends/rocm/kernels.hpp"
#include "simulated_hsa/log.hpp"
#include "support/profiles.hpp"

using namespace gpuprof;
using namespace test;

TEST_CASE("launches that take a configuration have its grid and stream") {
  hipStream_t stream = nullptr;
  hipFunction_t function = nullptr;
  REQUIRE(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking) == hipSuccess);
  REQUIRE(hipGetFuncBySymbol(&function, kernels::tagged_function()) == hipSuccess);
  int tag = 1;
  const int* go = nullptr;
  std::array<void*, 2> arguments{&tag, static_cast<void*>(&go)};
  simulated_hsa::take_log();
  const Profile profile = record(with_backend("rocm"), [&] {  // nothing waits but the stop
    const hipLaunchConfig_t of_runtime{{7, 2}, {32}, 128, stream, nullptr, 0};
    const HIP_LAUNCH_CONFIG of_driver{5, 1, 3, 64, 1, 1, 256, stream, nullptr, 0};
    CHECK(hipLaunchKernelExC(&of_runtime, kernels::tagged_function(), arguments.data()) ==
          hipSuccess);
    CHECK(hipDrvLaunchKernelEx(&of_driver, function, arguments.data(), nullptr) == hipSuccess);
    CHECK(hipDrvLaunchKernelEx(nullptr, function, arguments.data(), nullptr) != hipSuccess);
  });
  CHECK(hipGetLastError() != hipSuccess);
  require_complete(profile);
  const auto found = launched(profile);
  REQUIRE(found.size() == simulated_hsa::take_log().size());
  REQUIRE(found.size() == 2);
  CHECK(std::tuple(found[0].grid, found[0].block, found[0].dynamic_shared_bytes) ==
        std::tuple(Dim3{7, 2}, Dim3{32}, 128U));
  CHECK(std::tuple(found[1].grid, found[1].block, found[1].dynamic_shared_bytes) ==
        std::tuple(Dim3{5, 1, 3}, Dim3{64}, 256U));
  CHECK(found[0].stream != 0);
  CHECK(found[0].stream == found[1].stream);
}

TEST_CASE("both of the last errors are what they are without a window") {
  const auto errors = [] {
    void* memory = nullptr;
    int count = 0;
    std::vector<hipError_t> seen{hipMalloc(&memory, std::size_t{1} << 50),
                                 hipGetDeviceCount(&count)};
    seen.insert(seen.end(), {hipExtGetLastError(), hipPeekAtLastError()});
    kernels::tagged(nullptr, 1);
    seen.insert(seen.end(), {hipExtGetLastError(), hipGetLastError(), hipGetLastError()});
    return seen;
  };
  const std::vector<hipError_t> expected = errors();
  const Profile profile = record(with_backend("rocm"), [&] { CHECK(errors() == expected); });
  CHECK(launched(profile).size() == 1);
  // The first error stays set, and so hides the result of the call after it.
  CHECK(profile.api_calls().at(0).result == hipErrorOutOfMemory);
  CHECK(profile.api_calls().at(1).result == std::nullopt);
}

// gpuprof flushes the per-thread default streams with this wait, and a capture may begin meanwhile.
TEST_CASE("a wait for the default stream does not ruin another thread's capture") {
  hipStream_t blocking = nullptr;
  REQUIRE(hipStreamCreate(&blocking) == hipSuccess);
  REQUIRE(hipStreamBeginCapture(blocking, hipStreamCaptureModeGlobal) == hipSuccess);
  kernels::tagged(blocking, 1);
  std::jthread([] {
    hipStreamCaptureMode relaxed = hipStreamCaptureModeRelaxed;
    static_cast<void>(hipThreadExchangeStreamCaptureMode(&relaxed));
    static_cast<void>(hipStreamSynchronize(nullptr));
  }).join();
  hipGraph_t graph = nullptr;
  CHECK(hipStreamEndCapture(blocking, &graph) == hipSuccess);
}

// Without gpuprof's wait, HIP's thread reads a destroyed stream as it delivers the records.
TEST_CASE("a stream can be destroyed right after a graph with branches has run on it") {
  constexpr int rounds = 60;
  constexpr int launches_in_round = 10;
  const auto check = [](hipError_t result) { REQUIRE(result == hipSuccess); };
  const Profile profile = record(with_backend("rocm"), [&] {
    for (int round = 0; round < rounds; ++round) {
      std::array<hipStream_t, 2> streams{};
      std::array<hipEvent_t, 2> events{};
      for (hipStream_t& stream : streams) check(hipStreamCreate(&stream));
      for (hipEvent_t& event : events) check(hipEventCreate(&event));
      check(hipStreamBeginCapture(streams[0], hipStreamCaptureModeGlobal));
      check(hipEventRecord(events[0], streams[0]));
      check(hipStreamWaitEvent(streams[1], events[0], 0));
      for (hipStream_t stream : streams) kernels::tagged(stream, 1);
      check(hipEventRecord(events[1], streams[1]));
      check(hipStreamWaitEvent(streams[0], events[1], 0));
      kernels::tagged(streams[0], 2);
      hipGraph_t graph = nullptr;
      hipGraphExec_t executable = nullptr;
      check(hipStreamEndCapture(streams[0], &graph));
      check(hipGraphInstantiate(&executable, graph, nullptr, nullptr, 0));
      for (int launch = 0; launch < launches_in_round; ++launch)
        check(hipGraphLaunch(executable, streams[0]));
      check(hipStreamSynchronize(streams[0]));
      check(hipGraphExecDestroy(executable));
      check(hipStreamDestroy(streams[1]));
      check(hipStreamDestroy(streams[0]));
    }
  });
  require_complete(profile);
  CHECK(launched(profile).size() == std::size_t{3} * rounds * launches_in_round);
}
