// Stopping and detaching on a real GPU. Each case needs a process of its own.
#include <atomic>
#include <barrier>
#include <iostream>
#include <thread>

#include "backends/cuda/gpu_rig.hpp"

using namespace gpuprof;
using namespace std::chrono_literals;
using example::check;
using test::Gpu;

namespace {

/// Waits for the stream again and again, as a program does, for longer than gpuprof takes to retry.
void go_on(cudaStream_t stream) {
  for (int n = 0; n < 40; ++n) {
    kernels::spin(stream, 0);
    check(cudaStreamSynchronize(stream));
    std::this_thread::sleep_for(20ms);
  }
}

}  // namespace

TEST_CASE_METHOD(Gpu, "1000 windows of 10 kernels each report exactly 10", "[windows]") {
  for (int window = 0; window < 1000; ++window) {
    const Profile profile = test::record({}, [&] {
      for (int n = 0; n < 10; ++n) kernels::spin(first.get(), 0);
    });
    kernels::spin(first.get(), 0);
    test::require_complete(profile);
    REQUIRE(test::kernels_in(profile) == 10);
  }
}

TEST_CASE_METHOD(Gpu,
                 "8 threads that launch graphs survive 500 windows, and a detach while they rest",
                 "[threads]") {
  constexpr int threads = 8;
  std::atomic<int> errors = 0;
  std::atomic<bool> resting = false;
  std::atomic<bool> done = false;
  std::barrier meeting(threads + 1);
  const auto launch = [&] {
    const example::Stream stream = example::make_stream();
    const test::Graph graph(stream.get(), [&] {
      for (int n = 0; n < 10; ++n) kernels::spin(stream.get(), 0);
    });
    while (!done) {
      for (int n = 0; n < 10; ++n) kernels::spin(stream.get(), 0);
      graph.launch();
      errors += cudaStreamSynchronize(stream.get()) != cudaSuccess ? 1 : 0;
      if (!resting) continue;
      meeting.arrive_and_wait();
      meeting.arrive_and_wait();
    }
  };
  std::vector<std::jthread> launchers;
  launchers.reserve(threads);
  for (int n = 0; n < threads; ++n) launchers.emplace_back(launch);

  std::uint64_t kernels = 0;
  int complete = 0;
  int advised = 0;
  for (int window = 1; window <= 500; ++window) {
    CHECK(profile_start().code == Status::Code::ok);
    std::this_thread::sleep_for(1ms);
    const Profile profile = profile_stop();
    kernels += test::kernels_in(profile);
    complete += profile.complete() ? 1 : 0;
    advised += test::says(profile, "stays_attached") ? 1 : 0;
    if (window % 100 != 0) continue;

    std::this_thread::sleep_for(window == 100 ? 1500ms : 10ms);  // once, past the grace period
    resting = true;
    meeting.arrive_and_wait();
    CHECK(test::cupti_is_held());
    CHECK(detach());
    CHECK_FALSE(test::cupti_is_held());
    resting = false;
    meeting.arrive_and_wait();
    std::this_thread::sleep_for(10ms);
  }
  done = true;
  launchers.clear();
  std::cout << kernels << " kernels, " << complete << " of 500 windows complete\n";
  CHECK(errors == 0);
  CHECK(complete == 500);
  CHECK(advised > 0);
}

TEST_CASE_METHOD(
    Gpu,
    "a stop does not wait for ever, nor does anything later, while a kernel waits for the host",
    "[blocked]") {
  const bool another_thread_waits = GENERATE(false, true);
  options.stop_timeout = 200ms;
  options.detach_after = 0ms;
  REQUIRE(profile_start(options));
  *pinned = 0;
  kernels::wait_for_host(first.get(), pinned);
  std::jthread freeing;
  if (another_thread_waits) freeing = std::jthread([] { example::device_array<float>(100); });
  std::this_thread::sleep_for(100ms);
  const Profile profile = profile_stop();
  if (!another_thread_waits) go_on(second.get());
  const bool restarted = static_cast<bool>(profile_start(options));
  profile_stop();
  // The kernel gives up after 20 s, so it is still there only if nothing has waited for it.
  CHECK(cudaStreamQuery(first.get()) == cudaErrorNotReady);
  *pinned = 1;
  check(cudaDeviceSynchronize());
  CHECK(restarted);
  CHECK((another_thread_waits ? test::says(profile, "cupti_blocked")
                              : profile.completeness().pending == 1));
  freeing = {};
  options.stop_timeout = 10s;
  CHECK(test::kernels_in(record([&] { kernels::spin(first.get(), 0); })) == 1);
}

TEST_CASE("a program with one thread is detached automatically, many times, with its graph intact",
          "[alone]") {
  Options options = test::with_backend("cuda");
  options.detach_after = 0ms;
  prepare(options);  // before CUDA starts, which then gives CUPTI another thread
  Gpu gpu;
  for (int round = 0; round < 20; ++round) {
    const test::Graph graph = gpu.graph_of(10);
    const auto launch = [&] { graph.launch(); };
    const Profile profile = test::record(options, launch);
    REQUIRE(test::kernels_in(profile) == 10);
    CHECK_FALSE(test::says(profile, "stays_attached"));
    // Not cupti_is_held, which would start a thread. A new attachment does not know the graph.
    CHECK(test::says(profile, "graph_predates_attach") == (round != 0));
    graph.launch();
    check(round % 2 == 0 ? cudaStreamSynchronize(gpu.first.get()) : cudaDeviceSynchronize());
    graph.launch();
    check(cudaDeviceSynchronize());
  }
  CHECK_FALSE(test::cupti_is_held());
}

TEST_CASE_METHOD(Gpu, "gpuprof stays attached where it is told to, or cannot be sure", "[stays]") {
  options.detach_after = 0ms;
  const auto stays = [&] {
    record([&] { kernels::spin(first.get(), 0); });
    go_on(second.get());
    return test::cupti_is_held();
  };
  options.auto_detach = false;
  CHECK(stays());
  options.auto_detach = true;
  options.detach_after = 1h;
  CHECK(stays());
  options.detach_after = 0ms;
  {
    const std::jthread idle([](const std::stop_token& token) {
      while (!token.stop_requested()) std::this_thread::sleep_for(1ms);
    });
    CHECK(stays());
  }
  {
    record([] {});
    check(cudaStreamBeginCapture(first.get(), cudaStreamCaptureModeRelaxed));
    go_on(second.get());
    cudaGraph_t graph = nullptr;
    CHECK(cudaStreamEndCapture(first.get(), &graph) == cudaSuccess);
    CHECK(test::cupti_is_held());
  }
  CUcontext other = nullptr;
  REQUIRE(test::symbol<CUresult(CUcontext*, unsigned, CUdevice)>("libcuda.so.1", "cuCtxCreate_v2")(
              &other, 0, 0) == CUDA_SUCCESS);
  DRIVER(cuCtxPopCurrent)(&other);
  CHECK(stays());
  DRIVER(cuCtxDestroy)(other);
  CHECK_FALSE(stays());
}

TEST_CASE_METHOD(Gpu, "flushes do no harm to a thread that is preempted as it launches",
                 "[preempted]") {
  options.summary_only = true;
  std::uint64_t launched = 0;
  const Profile profile = record([&] {
    std::jthread reader([](const std::stop_token& stop) {
      while (!stop.stop_requested()) snapshot(1ms);
    });
    cpu_set_t one_core{};
    CPU_SET(sched_getcpu(), &one_core);
    REQUIRE(sched_setaffinity(0, sizeof one_core, &one_core) == 0);
    std::jthread rival([](const std::stop_token& stop) {
      for (; !stop.stop_requested(); std::this_thread::sleep_for(200us)) {
        for (const auto end = std::chrono::steady_clock::now() + 300us;
             std::chrono::steady_clock::now() < end;) {
        }
      }
    });
    for (; launched < 300'000; ++launched) kernels::spin(first.get(), 0);
  });
  CHECK(profile.summary().gpu_activities.at(0).calls == launched);
}
