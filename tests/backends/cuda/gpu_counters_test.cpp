// Windows with counters among ordinary ones, on a real GPU. gpu_metrics_test.py checks the values.
#include "backends/cuda/gpu_rig.hpp"

using namespace test;
using namespace std::chrono_literals;

TEST_CASE_METHOD(Gpu, "counted windows and traced ones take turns", "[counters]") {
  Options counting = with_backend("cuda");
  counting.counters = {.metrics = {"inst_executed"}, .max_launches = 2};
  const Graph graph = graph_of(3);
  const auto work = [&] {
    GPUPROF_SCOPE("step");
    std::jthread other([&] { kernels::spin(second.get(), 10'000); });
    for (int time = 0; time < 3; ++time) kernels::spin(first.get(), 10'000);
    graph.launch();
  };
  for (int round = 0; round < 3; ++round) {
    const Profile counted = test::record(counting, work);
    INFO(counted.trace().text());
    CHECK(counted.activities().size() == 7);
    CHECK(!says(counted, "stop_timed_out"));
    CHECK(counted.completeness().untimed == 2);
    CHECK(counted.completeness().invalid + counted.completeness().pending == 0);
    CHECK(counted.counters().kernels.at(0).min > 0);
    const Profile traced = test::record(with_backend("cuda"), work);
    require_complete(traced);
    CHECK(kernels_in(traced) == 7);
    check(cudaDeviceSynchronize());
    if (round == 1) REQUIRE(detach());
  }

  BenchmarkOptions settings{.recording = counting};
  const BenchmarkResult result = gpuprof::benchmark(
      "spin", [&] { kernels::spin(first.get(), 10'000); }, settings);
  INFO(result.text());
  CHECK(result.counters.at("smsp__inst_executed.sum") > 0);
}

TEST_CASE_METHOD(Gpu, "samples cover a long window, one after another", "[sampling]") {
  Options sampling = with_backend("cuda");
  sampling.counters.sampled = {"gr__cycles_active.sum"};
  for (int round = 0; round < 2; ++round) {
    const Profile profile = test::record(sampling, [&] {
      kernels::spin(first.get(), 1'000'000'000);
      check(cudaDeviceSynchronize());
    });
    require_complete(profile);
    std::int64_t covered = 0;
    for (const CounterSample& sample : profile.samples().rows)
      covered += sample.value > 0 ? sample.duration_ns.value() : 0;
    CHECK(std::abs(covered - 1'000'000'000) < 5'000'000);
  }
}
