#include <thread>

#include "support/profiles.hpp"

using gpuprof::Profile;

TEST_CASE("profile warms up once, then records one call") {
  int calls = 0;
  const Profile profile = gpuprof::profile(
      [&] {
        GPUPROF_SCOPE("call " + std::to_string(calls));
        ++calls;
      },
      test::with_backend("none"));
  CHECK(calls == 2);
  REQUIRE(profile.scope_calls().size() == 1);
  CHECK(profile.scope("call 1").calls == 1);
}

TEST_CASE("a callable that throws leaves no window open") {
  const auto step = [] {
    if (gpuprof::profiling()) throw std::logic_error("inside");
  };
  CHECK_THROWS_AS(gpuprof::profile(step, test::with_backend("none")), std::logic_error);
  CHECK_FALSE(gpuprof::profiling());
}

TEST_CASE("profile inside a window leaves that window alone") {
  Profile inner;
  const Profile outer = test::record(
      test::with_backend("none"), [&] { inner = gpuprof::profile([] { GPUPROF_SCOPE("step"); }); });
  CHECK(outer.scope("step").calls == 2);
  CHECK(test::says(inner, "not_started"));
}

TEST_CASE("threads may start and stop at once, and share a profile") {
  std::atomic<int> started{0};
  std::atomic<int> stopped{0};
  const Profile shared = test::record(test::with_backend("none"), [] { GPUPROF_SCOPE("shared"); });
  {
    std::vector<std::jthread> threads;
    threads.reserve(4);
    for (int thread = 0; thread < 4; ++thread) {
      threads.emplace_back([&] {
        for (int round = 0; round < 50; ++round) {
          started += gpuprof::profile_start(test::with_backend("none"))
                         ? static_cast<int>(shared.scope("shared").calls)
                         : 0;
          stopped += test::says(gpuprof::profile_stop(), "not_started") ? 0 : 1;
        }
      });
    }
  }
  CHECK(started > 0);
  CHECK(started == stopped);
}

TEST_CASE("an empty profile has every report") {
  const Profile empty;
  CHECK(empty.complete());
  CHECK_THAT(empty.summary().text(), has_text("No device work"));
  CHECK_THAT(empty.trace().json(), has_text("\"gpu_trace\": []"));
  CHECK(empty.scope(gpuprof::ScopePath{}).kernels == 0);
}
