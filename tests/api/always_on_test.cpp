#include <nlohmann/json.hpp>

#include "support/files.hpp"
#include "support/profiles.hpp"

using namespace gpuprof;
using namespace std::chrono_literals;

namespace {

AlwaysOnOptions eager() {
  return {.budget = 0.5, .window = 1ms, .recording = test::with_backend("none")};
}

/// Returns the number of steps.
int run_three_windows() {
  REQUIRE(always_on_start(eager()).code == Status::Code::ok);
  CHECK(always_on_start().code == Status::Code::already_started);
  quiet_point();
  int steps = 0;
  test::wait_until([&] {
    for (const int last = steps + 100; steps < last; ++steps) {
      {
        GPUPROF_SCOPE("step");
        for (int part = 0; part < 3; ++part) {
          GPUPROF_SCOPE("part");
          std::this_thread::sleep_for(10us);
        }
      }
      quiet_point();
    }
    const Estimate so_far = always_on_snapshot().estimate();
    return so_far.sampling->windows >= 3 && so_far.scopes.size() >= 2;
  });
  return steps;
}

}  // namespace

TEST_CASE("with quiet points, counts that are the same in each step come out exact") {
  const int steps = run_three_windows();
  const Profile profile = always_on_stop();
  CHECK(profile.complete());
  const test::TemporaryFolder folder;
  profile.save(folder / "run");
  for (const Profile& one :
       {profile, Profile::load(folder / "run"), Profile::load_totals(folder / "run")}) {
    CHECK(one.estimate().json() == profile.estimate().json());
    CHECK(std::llround(one.estimate().scopes.at(1).calls.value) == 3LL * steps);
  }
  CHECK(std::llround((profile + profile).estimate().scopes.at(0).calls.value) == 2LL * steps);

  const auto json = nlohmann::json::parse(profile.estimate().json());
  CHECK(json["steps"] == steps);
  CHECK(json["scopes"][1]["path"] == ScopePath{"step", "part"});
  CHECK(json["scopes"][1]["calls_error"] == 0);
  CHECK_THAT(profile.estimate().text(), has_text("on a budget of 50.00%") && has_text("step/part"));
  CHECK_THAT(profile.estimate().csv(), has_text("\"Calls\",\"Calls Error\",\"Name\""));
}

TEST_CASE("without them, a thread of gpuprof's times the windows") {
  REQUIRE(always_on_start(eager()));
  test::wait_until([] {
    for (int step = 0; step < 1000; ++step) {
      GPUPROF_SCOPE("step");
    }
    const Estimate so_far = always_on_snapshot().estimate();
    return so_far.sampling->windows >= 3 && !so_far.scopes.empty();
  });
  const Estimate estimate = always_on_stop().estimate();
  CHECK(estimate.sampling->steps == 0);
  CHECK(estimate.sampling->covered_ns == estimate.sampling->run_ns);
  CHECK(test::says(always_on_stop(), "not_started"));
}

TEST_CASE("options that cannot be used are refused with the cause") {
  const auto refusal = [](const AlwaysOnOptions& options) {
    const Status status = always_on_start(options);
    CHECK(status.code == Status::Code::failed);
    return status.message;
  };
  for (const double budget : {0.0, 1.0, -0.01, std::nan("")})
    CHECK_THAT(refusal({.budget = budget}), has_text("is a share"));
  CHECK_THAT(refusal({.window = 0ms}), has_text("window"));
  AlwaysOnOptions options;
  options.recording.buffer_bytes = 1;
  CHECK_THAT(refusal(options), has_text("buffer_bytes"));
  options.recording.stream_to = "file";
  CHECK_THAT(refusal(options), has_text("stream_to"));
  quiet_point();
  CHECK(test::says(always_on_snapshot(), "not_started"));
}

TEST_CASE("a stored run keeps its estimates") {
  const Estimate estimate = Profile::load(test::data_file("always-on.gpuprof")).estimate();
  CHECK(std::pair(estimate.sampling->windows, estimate.sampling->steps) ==
        std::pair<std::uint64_t, std::uint64_t>(20, 9200));
  const Estimated& spin = estimate.gpu_activities.at(0);
  CHECK(spin.name == "device::spin(long)");
  CHECK(std::llround(spin.calls.value) == 9200LL * 4 * 10);
  CHECK(std::llround(spin.gpu_ns.value / 1e6) == 4044);
  CHECK(std::llround(spin.gpu_ns.error.value() / 1e3) == 263);
  CHECK(estimate.scopes.at(0).path == ScopePath{"step"});
}

TEST_CASE("any other profile has no estimate, and says why") {
  const Estimate estimate = Profile::load(test::data_file("format-1.gpuprof")).estimate();
  CHECK_FALSE(estimate.sampling);
  CHECK_THAT(estimate.text(), has_text("not from always-on mode"));
  CHECK(nlohmann::json::parse(estimate.json())["windows"].is_null());
}
