// What every backend must do, on the one that GPUPROF_TEST_BACKEND names.
#include <gpuprof/catch2.hpp>

#include "analysis/critical_path/paths.hpp"
#include "api/known_work.hpp"
#include "api/recorder.hpp"
#include "support/declared.hpp"
#include "support/files.hpp"
#include "support/profiles.hpp"

using namespace gpuprof;
using namespace gpuprof::expect;
using namespace test;

namespace {

std::string backend_name() {
  const char* name = std::getenv("GPUPROF_TEST_BACKEND");
  return name != nullptr ? name : "opencl";
}

std::optional<Device> last_device() {
  static const std::vector<BackendInfo> all = backends();
  const auto info = std::ranges::find(all, backend_name(), &BackendInfo::name);
  return info != all.end() && info->available ? std::optional(info->devices.back()) : std::nullopt;
}

struct Rig {
  Rig() { api::do_known_work(*work); }

  template <class Work>
  Profile record(Work&& body) {
    Profile profile = test::record(options, body);
    require_complete(profile);
    require_consistent(profile);
    return profile;
  }
  void launch(int stream, unsigned groups = 1) const { work->increment(stream, groups, 32); }

  Device device = last_device().value();
  std::unique_ptr<core::Workload> work =
      api::recorder().devices_of(device.backend)->make_workload(device.index);
  Options options = with_backend(device.backend.c_str());
};

}  // namespace

const char* reason_to_skip() {
  return last_device() ? nullptr : "that backend has no device";
}

TEST_CASE_METHOD(Rig, "counts, bytes, places, order and clock") {
  const Profile profile = record([&] { CHECK(api::do_known_work(*work)); });
  const auto checks = api::check_known_work(profile, device);
  CHECK(checks.size() == 6);
  for (const SelfTest::Check& check : checks) {
    INFO(check.name << ": " << check.detail);
    CHECK(check.passed);
  }
  CHECK(profile.activities()[0].device_name == device.name);
  check_declared(profile, device.backend);
}

TEST_CASE_METHOD(Rig, "a window has what was launched in it, and its stop waits for that") {
  for (unsigned window = 1; window <= 20; ++window) {
    launch(0, 99);
    const Profile profile = record([&] {
      launch(0, window);
      launch(1, window);
    });
    launch(1, 99);
    REQUIRE_THAT(profile,
                 launches(2) && has_grid({window}) && uses_streams(2) && never_synchronises());
  }
  work->wait(0);
  work->wait(1);
}

TEST_CASE_METHOD(Rig, "each thread's work is in its own scope") {
  const Profile profile = record([&] {
    std::vector<std::jthread> threads;
    for (unsigned index = 0; index < 4; ++index) {
      threads.emplace_back([this, index] {
        GPUPROF_SCOPE(std::to_string(index));
        for (int round = 0; round < 50; ++round) launch(static_cast<int>(index % 2), index + 1);
      });
    }
  });
  for (unsigned index = 0; index < 4; ++index)
    CHECK_THAT(profile.scope(std::to_string(index)),
               launches(50) && has_grid({index + 1}) && uses_streams(1));
}

TEST_CASE_METHOD(Rig, "waits lead to the streams that they wait for") {
  const Profile profile = record([&] {
    launch(0);
    work->block_other_stream(0);
    launch(1);
    work->wait(1);
  });
  const auto found = launched(profile);
  REQUIRE(found.size() == 2);
  CHECK(*found[1].start_ns >= end_of(found[0]));
  const auto waits = profile.waits();
  const auto between = std::ranges::find(waits, WaitKind::stream_for_event, &Wait::kind);
  REQUIRE(between != waits.end());
  CHECK(between->stream == found[1].stream);
  CHECK(between->awaited_stream == found[0].stream);
  CHECK(waits.back().kind == WaitKind::host_for_stream);
  CHECK(waits.back().stream == found[1].stream);
  CHECK_THAT(profile, synchronises(1));
}

TEST_CASE_METHOD(Rig, "a what-if follows the waits from stream to stream") {
  const Profile profile = record([&] {
    launch(0);
    work->block_other_stream(0);
    launch(1);
    work->wait(1);
  });
  // However slow they are, the two kernels run one after the other.
  const auto first = launched(profile).at(0);
  const double slow_ns = 1000 * static_cast<double>(first.duration_ns.value());
  const Prediction both = profile.what_if({{"kernel:*", 0.001}});
  const double second_ns = 1000 * static_cast<double>(launched(profile).at(1).duration_ns.value());
  CHECK(static_cast<double>(both.predicted_ns) >= slow_ns + second_ns);
}

TEST_CASE_METHOD(Rig, "an allocation has its size, its scope and its end") {
  const auto found = record([&] {
                       GPUPROF_SCOPE("scratch");
                       work->allocate_and_free(12'288);
                     }).allocations();
  REQUIRE(found.size() == 1);
  CHECK(found[0].bytes == 12'288);
  CHECK(found[0].scope == ScopePath{"scratch"});
  CHECK(found[0].freed_ns >= found[0].start_ns);
}

TEST_CASE_METHOD(Rig, "a snapshot, totals and a streamed file agree with the window") {
  const TemporaryFolder folder;
  const int mode = GENERATE(0, 1, 2);
  options.summary_only = mode == 1;
  if (mode == 2) options.stream_to = folder / "out";
  const Profile profile = record([&] {
    for (int round = 0; round < 3; ++round) launch(0);
    CHECK_THAT(snapshot(1min), launches(3));
    launch(1);
  });
  CHECK_THAT(mode == 2 ? Profile::load(folder / "out") : profile, launches(4));
}

TEST_CASE_METHOD(Rig, "a full buffer is counted") {
  options.buffer_bytes = 64 << 10;
  constexpr int count = 3000;
  const Profile profile = test::record(options, [&] {
    for (int round = 0; round < count; ++round) launch(0);
  });
  CHECK(profile.activities().size() + profile.completeness().dropped >= count);
  CHECK(profile.complete() == (profile.completeness().dropped == 0));
}

TEST_CASE_METHOD(Rig, "a benchmark sees one evaluation's work") {
  BenchmarkOptions settings{.max_warmup = 0ms,
                            .max_time = 1min,
                            .max_samples = 5,
                            .evaluations_per_sample = 3,
                            .recording = options};
  const BenchmarkResult result = gpuprof::benchmark(
      "launch", [&] { launch(0); }, settings);
  INFO(result.text());
  CHECK(result.launches == 1);
  CHECK(result.samples == 5);
}
