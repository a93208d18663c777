// Always-on mode over the fake CUPTI, on a clock of the test's own.
#include <future>

#include "backends/cuda/fake_records.hpp"
#include "backends/cuda/fake_session.hpp"
#include "core/record/session/always_on.hpp"

using namespace gpuprof;
using namespace fake_records;
using test::says;

namespace {

constexpr std::int64_t millisecond = 1'000'000;

/// Attaching and detaching take 10 ms each, and a step half as long again in between.
struct Program {
  std::int64_t read_clock() {
    if (std::exchange(attached, fake_cupti::subscribed()) != attached) time += 10 * millisecond;
    return time;
  }

  void step(const char* kernel = "a", std::int64_t length = 2 * millisecond) {
    unprofiled += length;
    time += fake_cupti::subscribed() ? length * 3 / 2 : length;
    GPUPROF_SCOPE("step");
    if (fake_cupti::subscribed()) launch(++id, kernel);
  }

  double slowdown() const {
    return static_cast<double>(time) / static_cast<double>(unprofiled) - 1;
  }
  Profile profile() const { return detail::ProfileData::make_profile({mode.capture()}); }

  explicit Program(AlwaysOnOptions options = {}, std::uint32_t version = cuda_13_0)
      : session(settings(version)),
        mode(
            session.recorder, std::move(options), [this] { return read_clock(); }, 1) {}

  std::int64_t time = 0;
  std::int64_t unprofiled = 0;
  bool attached = false;
  std::uint32_t id = 0;
  test::FakeCudaSession session;
  session::AlwaysOn mode;
};

}  // namespace

TEST_CASE("at quiet points, it detaches after each window and never passes its budget") {
  const double budget = GENERATE(0.01, 0.1);
  Program program({.budget = budget});
  const auto steps = static_cast<int>(400 / budget);
  program.mode.quiet_point();
  double worst = 0;
  for (int step = 0; step < steps; ++step) {
    program.step();
    program.mode.quiet_point();
    worst = std::max(worst, program.slowdown());
  }
  program.mode.end();
  CHECK(worst <= budget);
  CHECK_FALSE(fake_cupti::subscribed());

  const Profile profile = program.profile();
  const Estimate estimate = profile.estimate();
  INFO(estimate.text());
  CHECK(profile.complete());
  const Sampling sampling = estimate.sampling.value();
  CHECK(sampling.windows >= 12);
  CHECK(sampling.active_ns >= program.time - program.unprofiled);
  CHECK(static_cast<double>(sampling.active_ns) <= budget * static_cast<double>(sampling.run_ns));
  CHECK(std::llround(estimate.gpu_activities.at(0).calls.value) == steps);
  CHECK(std::llround(estimate.gpu_activities.at(0).gpu_ns.value) == std::int64_t{1234} * steps);
  CHECK(std::llround(estimate.scopes.at(0).calls.value) == steps);
  CHECK(profile.summary().gpu_activities.at(0).calls == 5 * sampling.windows);
}

TEST_CASE("windows do not mostly follow the long steps") {
  Program program({.budget = 0.2, .window = std::chrono::milliseconds(1)});
  for (int pair = 0; pair < 3000; ++pair) {
    program.step("long", 19 * millisecond);
    program.mode.quiet_point();
    program.step("short", millisecond);
    program.mode.quiet_point();
  }
  const Estimate estimate = program.profile().estimate();
  INFO(estimate.text());
  REQUIRE(estimate.gpu_activities.size() == 2);
  const Approximate share = estimate.gpu_activities[0].share.value();
  CHECK(share.error.value() < 0.1);
  CHECK(share.value - 0.5 < 1.5 * share.error.value());
}

TEST_CASE("without quiet points, a program with several threads is never attached to") {
  Program program;
  std::promise<void> done;
  std::jthread other([&] { done.get_future().wait(); });
  for (int step = 0; step < 300; ++step) {
    program.step("a", 100 * millisecond);
    program.mode.tick();
  }
  done.set_value();
  CHECK(program.id == 0);
  const Profile profile = program.profile();
  CHECK(says(profile, "always_on_empty"));
  CHECK_THAT(test::diagnostic(profile, "always_on_waits").value().fix, has_text("quiet_point"));
}

TEST_CASE(
    "windows from before CUDA was in use do not stand for the time in which none could open") {
  Program program;
  std::promise<void> done;
  std::jthread other([&] { done.get_future().wait(); });
  for (int step = 0; step < 2000; ++step) {
    fake_driver::initialised = step >= 200;
    program.step("a", 50 * millisecond);
    program.mode.tick();
  }
  done.set_value();
  const Profile profile = program.profile();
  const Sampling sampling = profile.estimate().sampling.value();
  CHECK(sampling.windows > 0);
  CHECK(sampling.covered_ns <= 10'100 * millisecond);
  CHECK((says(profile, "always_on_partial") && !profile.complete()));
}

TEST_CASE("a scope that outlasts timed windows gets no estimate, and its short parts do") {
  AlwaysOnOptions options{.budget = 0.5};
  options.recording.backends = {"none"};
  Program program(options);
  for (int pass = 0; pass < 50; ++pass) {
    GPUPROF_SCOPE("long");
    for (int step = 0; step < 30; ++step) {
      program.step();
      program.mode.tick();
    }
  }
  const Profile profile = program.profile();
  CHECK(says(profile, "always_on_long_scopes"));
  REQUIRE_FALSE(profile.estimate().scopes.empty());
  const Estimate estimate = profile.estimate();
  for (const Estimated& scope : estimate.scopes) CHECK(scope.path.back() == "step");
}

TEST_CASE("the first quiet point lets go of a CUPTI that the program had prepared") {
  Program program;
  program.session->prepare({});
  REQUIRE(fake_cupti::subscribed());
  program.mode.quiet_point();
  CHECK_FALSE(fake_cupti::subscribed());
}

TEST_CASE("a CUPTI that could not be finalised is never attached") {
  Program program({.budget = 0.5}, 22);  // of CUDA 12.4
  for (int step = 0; step < 1000; ++step) {
    program.step();
    program.mode.quiet_point();
  }
  CHECK(program.id == 0);
  CHECK_THAT(test::diagnostic(program.profile(), "always_on_waits").value().message,
             has_text("12.5"));
}

#ifndef __SANITIZE_THREAD__  // whose own thread is taken for the program's
TEST_CASE("without quiet points, no window opens until CUPTI has detached after the last") {
  Program program({.budget = 0.1});
  const auto run = [&](bool waits) {
    for (int step = 0; step < 300; ++step) {
      program.step("a", 10 * millisecond);
      if (waits) fake_cupti::driver_call(CUPTI_DRIVER_TRACE_CBID_cuStreamSynchronize);
      program.mode.tick();
    }
    return program.profile();
  };
  const Profile stuck = run(false);
  CHECK(stuck.estimate().sampling->windows == 1);
  CHECK(says(stuck, "over_budget"));
  CHECK((says(stuck, "always_on_attached") && !stuck.complete()));
  run(true);
  CHECK_FALSE(fake_cupti::subscribed());
  for (int round = 0; round < 40; ++round) run(true);
  CHECK(program.profile().estimate().sampling->windows > 2);
  CHECK_FALSE(says(program.profile(), "over_budget"));
}

TEST_CASE("timed windows that always open just after a launch grow until they see the next") {
  Program program({.budget = 0.5});
  const int step_ms = GENERATE(20, 300);
  const int steps = 200;
  for (int step = 0; step < steps; ++step) {
    if (fake_cupti::subscribed()) launch(++program.id);
    program.mode.tick();  // attaching waits for the step before, and this launch comes first
    for (int ms = 0; ms < step_ms; ++ms) {
      program.time += millisecond;
      if (fake_cupti::subscribed()) program.mode.tick();
    }
    // A detach that is refused, as when a thread is just ending, is retried on the real clock.
    test::wait_until([] {
      fake_cupti::driver_call(CUPTI_DRIVER_TRACE_CBID_cuStreamSynchronize);
      return core::Buffer::window() != core::WindowId::none || !fake_cupti::subscribed();
    });
  }
  const Estimate estimate = program.profile().estimate();
  INFO(estimate.text());
  REQUIRE(estimate.gpu_activities.size() == 1);
  const Approximate calls = estimate.gpu_activities[0].calls;
  CHECK(std::abs(calls.value - steps) <= calls.error.value());
}
#endif

TEST_CASE("the program's own window goes first, and holds only its own work") {
  Program program({.budget = 0.5});
  while (!fake_cupti::subscribed()) {
    program.step();
    program.mode.quiet_point();
  }
  program.step("sampled");
  CHECK_FALSE(profiling());
  CHECK(says(program.session.stop(), "not_started"));
  REQUIRE(program.session.start().code == Status::Code::ok);
  for (int step = 0; step < 100; ++step) {
    program.step("own");
    program.mode.quiet_point();
  }
  const Profile own = program.session.stop();
  test::require_complete(own);
  CHECK(own.scope("step").kernels == 100);
  CHECK(own.activities().size() == 100);
  CHECK(program.profile().estimate().sampling->windows == 0);
}
