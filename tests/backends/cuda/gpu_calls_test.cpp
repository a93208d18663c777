// What comes from CUPTI's callbacks, on a real GPU. Each case needs a process of its own.
#include <iostream>
#include <latch>
#include <thread>

#include "backends/cuda/gpu_rig.hpp"

using namespace test;
using namespace std::chrono_literals;

TEST_CASE_METHOD(Gpu, "a getter has one row, with a limit unless all calls are asked for",
                 "[getters]") {
  for (const ApiCalls calls : {ApiCalls::adaptive, ApiCalls::all, ApiCalls::adaptive}) {
    options.api_calls = calls;
    const Profile profile = record([&] {
      GPUPROF_SCOPE("step");
      for (int n = 0, device = 0; n < 3000; ++n) {
        check(cudaGetDevice(&device));
        check(cudaLaunchHostFunc(
            second.get(), [](void*) {}, nullptr));
        if (n % 100 == 0) kernels::spin(first.get(), 0);
      }
    });
    CHECK(profile.scope("step").kernels == 30);
    CHECK(profile.scope("step").operations == 3030);
    const Summary summary = profile.summary();
    for (const ApiStats& row : summary.api_calls) {
      INFO(row.name);
      CHECK(row.name.starts_with("cuda"));
      if (row.name != "cudaGetDevice") continue;
      CHECK(row.partial == (calls == ApiCalls::adaptive));
      CHECK(row.calls == (row.partial ? 1000 : 3000));
    }
  }
}

TEST_CASE_METHOD(Gpu, "a thread that waits across a stop keeps its scopes in the next window",
                 "[waits_across]") {
  options.auto_detach = false;
  REQUIRE(profile_start(options));
  std::latch restarted(1);
  std::jthread waiter([&] {
    kernels::spin(second.get(), 0);
    while (profiling()) std::this_thread::yield();
    kernels::spin(second.get(), 300'000'000);
    cudaStreamSynchronize(second.get());
    restarted.wait();
    for (const char* name : {"one", "two"}) {
      GPUPROF_SCOPE(name);
      kernels::spin(second.get(), 0);
    }
  });
  profile_stop();
  // These calls make gpuprof try to disable the callback that the other thread is inside.
  for (int n = 0; n < 1000; ++n, std::this_thread::sleep_for(300us))
    check(cudaStreamSynchronize(first.get()));
  const Profile profile = record([&] {
    restarted.count_down();
    waiter.join();
  });
  CHECK(profile.scope("one").kernels == 1);
  CHECK(profile.scope("two").kernels == 1);
}

TEST_CASE_METHOD(Gpu, "a host function between two kernels is on the critical path",
                 "[host_function]") {
  const Profile profile = record([&] {
    GPUPROF_SCOPE("step");
    kernels::spin(first.get(), 1000);
    check(cudaLaunchHostFunc(
        first.get(), [](void*) { std::this_thread::sleep_for(50ms); }, nullptr));
    kernels::spin(first.get(), 1000);
    check(cudaStreamSynchronize(first.get()));
  });
  if (const char* path = std::getenv("GPUPROF_TEST_SAVE")) profile.save(path);
  std::cout << profile.critical_path() << profile.gaps();
  const auto found = profile.scope("step").activities;
  REQUIRE(found.size() == 3);
  CHECK(found[1].name == "[CUDA host function]");
  CHECK(found[1].duration_ns >= 50'000'000);
  CHECK((found[1].stream == found[0].stream && found[1].context == found[0].context));
  CHECK(profile.critical_path().bound == Bound::host);
}
