// Release 0.4's headers for Catch2, GoogleTest and Google Benchmark. This file is frozen.
#include <gpuprof/catch2.hpp>
#include <gpuprof/external.hpp>
#include <gpuprof/google_benchmark.hpp>
#include <gpuprof/gtest.hpp>

#include <gmock/gmock.h>

using namespace gpuprof::expect;

namespace {

void launch() {
  static gpuprof::ExternalDevice gpu({"Scripted GPU"});
  GPUPROF_SCOPE("step");
  gpu.submit({"spin"}).finish(1000, 3000);
}

}  // namespace

TEST_CASE("predicates are matchers") {
  const gpuprof::Profile profile = gpuprof::profile(launch, {{"external"}});
  CHECK_THAT(profile, launches(1));
  CHECK_THAT(profile.scope("step"), !launches(2));
  CHECK(Catch::StringMaker<gpuprof::Profile>::convert(profile) == testing::PrintToString(profile));
  CHECK(testing::PrintToString(profile.scope("step")) == Subject(profile.scope("step")).name());
  CHECK(holds(profile, launches(1)));
  CHECK_FALSE(holds(profile, launches(2)));
  CHECK(testing::Value(profile, launches(1)));
}

TEST_CASE("a Google Benchmark case gets the device's time") {
  static double device_ns = 0;
  const auto spin = [](benchmark::State& state) {
    gpuprof::BenchmarkOptions options;
    options.recording.backends = {"external"};
    gpuprof::measure(state, launch, options);
    device_ns = state.counters["device_median_ns"];
  };
  benchmark::RegisterBenchmark("spin", spin)->UseManualTime()->Iterations(30);
  benchmark::RunSpecifiedBenchmarks();
  CHECK(device_ns == 2000);
}
