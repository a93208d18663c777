// Always-on mode attaches and detaches again and again, on a real GPU.
#include <barrier>
#include <cmath>

#include "backends/cuda/gpu_rig.hpp"

using namespace test;
using namespace std::chrono_literals;

namespace {

std::uint64_t windows_so_far() {
  return always_on_snapshot().estimate().sampling->windows;
}

}  // namespace

TEST_CASE_METHOD(Gpu, "threads that launch graphs are counted exactly, at quiet points",
                 "[quiet_points]") {
  constexpr int threads = 4;
  std::atomic<int> errors = 0;
  bool done = false;
  int steps = -1;
  std::barrier end_of_step(threads, [&]() noexcept {
    quiet_point();
    done = ++steps % 100 == 0 && windows_so_far() >= 20;
  });
  const auto launch = [&] {
    const example::Stream stream = example::make_stream();
    const Graph graph(stream.get(), [&] {
      for (int n = 0; n < 9; ++n) kernels::spin(stream.get(), 10'000);
    });
    for (end_of_step.arrive_and_wait(); !done; end_of_step.arrive_and_wait()) {
      GPUPROF_SCOPE("step");
      kernels::spin(stream.get(), 10'000);
      graph.launch();
      errors += cudaStreamSynchronize(stream.get()) != cudaSuccess ? 1 : 0;
    }
  };
  REQUIRE(always_on_start({.budget = 0.5, .recording = options}));
  {
    std::vector<std::jthread> launchers(threads);
    for (std::jthread& launcher : launchers) launcher = std::jthread(launch);
  }
  const Profile profile = always_on_stop();
  if (const char* path = std::getenv("GPUPROF_TEST_SAVE")) profile.save(path);
  require_complete(profile);
  CHECK(errors == 0);
  CHECK_FALSE(cupti_is_held());
  CHECK(std::llround(profile.estimate().gpu_activities.at(0).calls.value) ==
        10LL * steps * threads);
}

TEST_CASE_METHOD(Gpu, "one thread with a graph and long steps needs no quiet points", "[timed]") {
  const Graph graph(first.get(), [&] {
    for (int n = 0; n < 10; ++n) kernels::spin(first.get(), 2'000'000);
  });
  REQUIRE(always_on_start({.budget = 0.5, .recording = options}));
  int steps = 0;
  for (; steps < 1000 && (steps % 20 != 0 || windows_so_far() < 12); ++steps) {
    graph.launch();
    check(cudaStreamSynchronize(first.get()));
  }
  const Estimate estimate = always_on_snapshot().estimate();
  INFO(estimate.text() << steps << " steps");
  REQUIRE(estimate.sampling->windows >= 12);
  const Approximate calls = estimate.gpu_activities.at(0).calls;
  CHECK(std::abs(calls.value - 10 * steps) <= calls.error.value());
  // It stays on, so that the process exits with it.
}
