#include "core/record/session/session.hpp"

#include <thread>

#include "core/record/session/toy_rig.hpp"
#include "support/files.hpp"
#include "support/profiles.hpp"

using namespace gpuprof;
using namespace gpuprof::core;
using namespace std::chrono_literals;
using test::many_scopes;
using test::Rig;
using test::ToyBackend;

namespace {

struct ThrowingBackend : ToyBackend {
  explicit ThrowingBackend(std::string step) : failing(std::move(step)) {}
  void fail_at(const std::string& step) const {
    if (step == failing) throw std::runtime_error("broken " + step);
  }
  bool attach(bool, std::vector<Diagnostic>&) override { return fail_at("attach"), true; }
  void start(Sink, const Options&) override { fail_at("start"); }
  void stop(const Deadline&) override { fail_at("stop"); }
  bool collect() override { return fail_at("collect"), true; }
  void finish() override { fail_at("finish"); }
  std::string failing;
};

}  // namespace

TEST_CASE("a new backend's work appears in the reports, and stop waits for it") {
  Rig rig;
  REQUIRE(rig.program.start({}).code == Status::Code::ok);
  {
    GPUPROF_SCOPE("play");
    rig.toy.launch(20ms);
  }
  const Profile profile = rig.stop();
  test::require_complete(profile);
  const Activity kernel = profile.scope("play").activities.at(0);
  CHECK(kernel.name == "toy_kernel");
  CHECK(kernel.backend == "toy");
  CHECK(kernel.device_name == "Toy device");
  CHECK(kernel.duration_ns == 20'000'000);
  CHECK(test::end_of(kernel) <= profile.duration_ns());
  const ApiCall launch = profile.api_calls().at(0);
  std::int64_t slack = 1000;
  for (const Clock& clock : profile.clocks()) slack += 2 * clock.uncertainty_ns.value();
  CHECK(kernel.start_ns >= launch.start_ns.value() - slack);
  CHECK(kernel.start_ns <= test::end_of(launch) + slack);
}

TEST_CASE("work that outlasts the deadline is pending") {
  Rig rig;
  Options options;
  options.stop_timeout = 20ms;
  rig.program.start(options);
  rig.toy.launch(10h);
  const Profile profile = rig.stop();
  CHECK(profile.completeness().pending == 1);
  CHECK_FALSE(profile.complete());
  CHECK(profile.summary().gpu_activities.at(0).calls == 1);
  CHECK_FALSE(profile.summary().gpu_activities[0].time);
}

TEST_CASE("options choose backends, and one that is missing or misspelt gets cause and fix") {
  Rig rig;
  SECTION("unasked, a missing backend is only a note") {
    CHECK(rig.program.start({}).code == Status::Code::ok);
    CHECK(test::diagnostic(rig.stop(), "backend_not_built")->severity == Severity::info);
  }
  SECTION("asked for, it is an error, and scopes are still recorded") {
    const Status status = rig.program.start(test::with_backend("absent"));
    { GPUPROF_SCOPE("host"); }
    const Profile profile = rig.stop();
    CHECK(status.code == Status::Code::degraded);
    CHECK_THAT(status.message, has_text("Build it."));
    CHECK_FALSE(profile.complete());
    CHECK(profile.scope("host").calls == 1);
    CHECK(profile.devices().empty());
  }
  SECTION("misspelt") {
    CHECK_THAT(rig.program.start(test::with_backend("tov")).message, has_text("toy, absent, none"));
    CHECK(test::says(rig.stop(), "unknown_backend"));
  }
}

TEST_CASE("a backend that throws becomes a diagnostic") {
  const std::string step = GENERATE("attach", "start", "stop", "collect", "finish");
  Rig rig(std::make_unique<ThrowingBackend>(step));
  CHECK(rig.program.start({}));
  { GPUPROF_SCOPE("survivor"); }
  const Profile profile = rig.stop();
  CHECK_THAT(test::diagnostic(profile, "backend_failed").value().message,
             has_text("broken " + step));
  CHECK(profile.scope("survivor").calls == 1);
}

TEST_CASE("starting twice, stopping without a start and bad options are reported and harmless") {
  Rig rig;
  CHECK(test::says(rig.stop(), "not_started"));
  Options tiny;
  tiny.buffer_bytes = 100;
  CHECK_THAT(rig.program.start(tiny).message, has_text("between 64 KiB and 4 GiB"));
  CHECK_FALSE(profiling());

  CHECK(rig.program.start({}));
  { GPUPROF_SCOPE("first"); }
  const Status second = rig.program.start({});
  CHECK_FALSE(second);
  CHECK(second.code == Status::Code::already_started);
  const Profile profile = rig.stop();
  CHECK(profile.scope("first").calls == 1);
  CHECK(test::says(profile, "already_started"));
}

TEST_CASE("past its cap a capture spills to an unlinked file") {
  const test::TemporaryFolder folder;
  const test::Variable temporary("TMPDIR", folder / "");
  Options options = test::with_backend("none");
  options.memory_bytes = 1000;
  const auto spilled = [&] {
    std::error_code gone;
    return std::ranges::any_of(
        std::filesystem::directory_iterator("/proc/self/fd"), [&](const auto& entry) {
          return std::filesystem::read_symlink(entry, gone).string().starts_with(folder / "");
        });
  };
  const Profile profile = test::record(options, [&] {
    many_scopes(20'000);
    for (int tries = 0; tries < 30'000 && !spilled(); ++tries) std::this_thread::sleep_for(1ms);
  });
  CHECK(spilled());
  CHECK(folder.entries() == 0);
  CHECK(profile.scope("one of many").calls == 20'000);
}

TEST_CASE("with nowhere to spill, memory stays bounded and the loss is counted") {
  const test::Variable temporary("TMPDIR", "/nonexistent");
  Options options = test::with_backend("none");
  options.memory_bytes = 1000;
  options.buffer_bytes = 128 << 10;
  const Profile profile = test::record(options, [] { many_scopes(200'000); });
  const Completeness counts = profile.completeness();
  CHECK(counts.kept < 10'000);
  CHECK(counts.kept + counts.dropped == 200'000);
  CHECK_THAT(test::diagnostic(profile, "spill_failed").value().message, has_text("/nonexistent"));
}
