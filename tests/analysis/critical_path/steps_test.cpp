#include "support/steps.hpp"
#include "support/catch.hpp"

using namespace gpuprof;
using namespace test;

namespace {

/// Twelve steps of a millisecond. The first compiles for 50 ms, and the eighth has a slow kernel.
Profile looped(const std::function<std::string(int)>& name_of) {
  Steps steps;
  steps.scope("epoch", [&] {
    for (int step = 1; step <= 12; ++step) {
      steps.scope(name_of(step), [&] {
        if (step == 1) steps.scope("compile", [&] { steps.pause(50'000'000); });
        for (const int layer : {1, 2}) {
          steps.scope("layer", [&] {
            steps.awaited_kernel("gemm", step == 8 && layer == 2 ? 2'500'000 : 500'000);
          });
        }
      });
    }
  });
  return steps.stop();
}

}  // namespace

TEST_CASE("the step is found among other repeating scopes, with its warm-up and its outlier") {
  const auto [prefix, scope] = GENERATE(table<std::string, std::string>(
      {{"", "solve"}, {"ProfilerStep#", "ProfilerStep"}, {"iteration ", "iteration *"}}));
  const Profile profile = looped([&prefix = prefix](int step) {
    return prefix.empty() ? "solve" : prefix + std::to_string(step);
  });
  const StepReport found = profile.steps();
  CHECK(found.step_scope == scope);
  REQUIRE(found.rows.size() == 12);
  for (const StepStats& row : found.rows) {
    CHECK(row.kernels == 2);
    CHECK(row.gpu_busy_ns == (row.index == 8 ? 3'000'000 : 1'000'000));
    CHECK(std::pair(row.warm_up, row.outlier) == std::pair(row.index == 1, row.index == 8));
  }
  CHECK(found.median_step_ns == found.rows[3].duration_ns);
  REQUIRE(found.differences.size() == 2);
  CHECK((found.differences[0].step == 1 && found.differences[0].name == "compile"));
  const StepDifference& slow = found.differences[1];
  CHECK((slow.step == 8 && slow.name == "gemm" && slow.time_ns - slow.usual_ns == 2'000'000));
  CHECK(profile.steps({.scope = "layer"}).rows.size() == 24);
  const StepReport later = profile.steps({.start_ns = found.rows[5].start_ns});
  CHECK((later.rows.size() == 7 && later.differences.at(0).step == 8));
}

TEST_CASE("the verdict and the advice tell start-up from the steady state") {
  const Profile profile = looped([](int) { return "step"; });
  const CriticalPath path = profile.critical_path();
  CHECK(path.bound == Bound::host);
  REQUIRE(path.steady_state);
  CHECK((path.steady_state->steps == 11 && path.steady_state->bound == Bound::kernel));
  const Finding first = profile.advice().findings.at(0);
  CHECK((first.code == "host_code" && first.phase == RunPhase::start_up));
  CHECK(!profile.critical_path({.scope = "step", .scope_call = 3}).steady_state);
}

TEST_CASE("a program without a repeating scope has no steps, and is told what to do") {
  Steps steps;
  steps.scope("once", [&] { steps.kernel("k", 1000); });
  const StepReport found = steps.stop().steps();
  CHECK((found.rows.empty() && found.step_scope.empty() && !found.median_step_ns));
  CHECK_THAT(found.text(), has_text("--scope"));
}
