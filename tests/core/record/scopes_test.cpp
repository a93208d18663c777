#include <gpuprof/gpuprof.h>

#include <array>
#include <thread>

#include "core/record/inline_scopes.hpp"
#include "support/profiles.hpp"

using gpuprof::Profile;
using gpuprof::ScopePath;
using Paths = std::vector<ScopePath>;

namespace {

template <class Work>
Profile record(Work&& work) {
  return test::record(test::with_backend("none"), work);
}

Paths paths_of(const Profile& profile) {
  Paths paths;
  for (const auto& row : profile.scopes().rows) paths.push_back(row.path);
  return paths;
}

void recurse(int depth) {
  GPUPROF_SCOPE("level");
  if (depth > 1) recurse(depth - 1);
}

}  // namespace

TEST_CASE("scopes nest, and a literal keeps its name from window to window") {
  const auto work = [] {
    GPUPROF_SCOPE("step");
    for (int n = 0; n < 3; ++n) {
      GPUPROF_SCOPE("solve");
    }
  };
  work();
  for (int window = 0; window < 2; ++window) {
    const Profile profile = record(work);
    CHECK(paths_of(profile) == Paths{{"step"}, {"step", "solve"}});
    CHECK(profile.scope("solve").calls == 3);
    CHECK(profile.completeness().kept == 4);
    test::require_complete(profile);
  }
}

TEST_CASE("a scope's time agrees with the monotonic clock") {
  using Clock = std::chrono::steady_clock;
  std::array<Clock::time_point, 4> times;
  const Profile profile = record([&] {
    times[0] = Clock::now();
    {
      GPUPROF_SCOPE("sleep");
      times[1] = Clock::now();
      std::this_thread::sleep_for(std::chrono::milliseconds(150));  // past a second clock pair
      times[2] = Clock::now();
    }
    times[3] = Clock::now();
  });
  const std::int64_t slack = 2 * profile.clocks().at(0).uncertainty_ns.value() + 10'000;
  CHECK(profile.scope("sleep").host_ns >= (times[2] - times[1]).count() - slack);
  CHECK(profile.scope("sleep").host_ns <= (times[3] - times[0]).count() + slack);
}

TEST_CASE("run-time names are copied, and evaluated only inside a window") {
  int evaluated = 0;
  const auto work = [&] {
    for (const char digit : {'1', '2'}) {
      GPUPROF_SCOPE((++evaluated, std::string("string ") + digit));
      // NOLINTNEXTLINE(modernize-avoid-c-arrays): must not pass for a literal
      const char array[] = {digit, 0};
      GPUPROF_SCOPE(array);
      GPUPROF_SCOPE(std::string_view("view, cut short").substr(0, 4));
      GPUPROF_SCOPE(static_cast<const char*>(nullptr));
    }
  };
  work();
  CHECK(evaluated == 0);
  const Profile profile = record(work);
  CHECK(profile.scope({"string 1", "1", "view", "(null)"}).calls == 1);
  CHECK(profile.scope({"string 2", "2", "view", "(null)"}).calls == 1);
}

TEST_CASE("overlong names are shortened and stay distinct") {
  const Profile profile = record([] {
    for (const char last : {'a', 'b'}) {
      GPUPROF_SCOPE(std::string(100'000, 'x') + last);
    }
  });
  const Paths paths = paths_of(profile);
  REQUIRE(paths.size() == 2);
  CHECK(paths[0][0].size() <= 16'384);
}

TEST_CASE("a scope entered before the window is not recorded, and one open at stop is cut") {
  Profile first;
  Profile second;
  {
    GPUPROF_SCOPE("before");
    gpuprof::profile_start(test::with_backend("none"));
    {
      GPUPROF_SCOPE("open");
      first = gpuprof::profile_stop();
      gpuprof::profile_start(test::with_backend("none"));
    }
    GPUPROF_SCOPE("later");
  }
  second = gpuprof::profile_stop();

  REQUIRE(paths_of(first) == Paths{{"open"}});
  CHECK(first.scope_calls()[0].cut);
  CHECK(test::end_of(first.scope_calls()[0]) == first.duration_ns());
  CHECK(test::says(first, "scopes_cut"));
  CHECK(paths_of(second) == Paths{{"later"}});
  CHECK(second.scope("later").cut == 0);
  test::require_complete(second);
}

TEST_CASE("nesting past the limit is dropped and counted") {
  const Profile profile = record([] { recurse(1030); });
  CHECK(profile.completeness().kept == 1024);
  CHECK(profile.completeness().dropped == 6);
  CHECK(test::says(profile, "too_deep"));
}

TEST_CASE("a range ends on another thread, and threads join ranges and scopes") {
  const Profile profile = record([] {
    GPUPROF_SCOPE("main");
    gpuprof::Range request("request");
    const gpuprof::RangeHandle here = gpuprof::current_scope();
    std::jthread([here, moved = std::move(request)] {
      {
        GPUPROF_JOIN(moved.handle());
        GPUPROF_SCOPE("parse");
      }
      {
        GPUPROF_JOIN(here);
        GPUPROF_SCOPE("help");
      }
      GPUPROF_JOIN(gpuprof::RangeHandle{});
      GPUPROF_SCOPE("alone");
    }).join();
  });
  CHECK(paths_of(profile) == Paths{{"main"},
                                   {"main", "request"},
                                   {"main", "request", "parse"},
                                   {"main", "help"},
                                   {"alone"}});
  CHECK(profile.scope("request").cut == 0);
  CHECK(profile.completeness().kept == 5);
}

TEST_CASE("a range from an earlier window is cut there and joins nothing later") {
  gpuprof::Range range;
  CHECK(record([&] { range = gpuprof::Range("long"); }).scope("long").cut == 1);
  const Profile later = record([&] {
    const gpuprof::Range fresh("fresh");  // has the same number in its own window
    GPUPROF_JOIN(range.handle());
    GPUPROF_SCOPE("inner");
    range.end();
  });
  CHECK(paths_of(later) == Paths{{"fresh"}, {"inner"}});
}

TEST_CASE("ends that are repeated, out of order or on the wrong thread do no harm") {
  const Profile profile = record([] {
    const auto outer = gpuprof_scope_begin("outer");
    const auto inner = gpuprof_scope_begin("inner");
    std::jthread([&] {
      GPUPROF_SCOPE("other thread");
      gpuprof_scope_end(outer);
      GPUPROF_SCOPE("still inside");
    }).join();
    gpuprof_scope_end(outer);
    for (int n = 0; n < 10'000; ++n) gpuprof_scope_end(n % 2 == 0 ? inner : outer - 1);
    std::jthread([] { gpuprof_scope_begin("never ended"); }).join();
    GPUPROF_SCOPE("after");
  });
  CHECK(paths_of(profile) == Paths{{"outer"},
                                   {"outer", "inner"},
                                   {"other thread"},
                                   {"other thread", "still inside"},
                                   {"never ended"},
                                   {"after"}});
  CHECK(profile.scope("inner").cut == 0);
  CHECK(profile.scope("never ended").cut == 1);
  CHECK(test::says(profile, "scopes_misnested"));
}

TEST_CASE("threads have the system's name, or the one chosen before or inside the window") {
  Profile profile;
  std::jthread([&] {
    gpuprof::set_thread_name("named early, and longer than the system allows");
    gpuprof::profile_start(test::with_backend("none"));
    { GPUPROF_SCOPE("a"); }
    std::jthread([] {
      { GPUPROF_SCOPE("b"); }
      gpuprof::set_thread_name("named late");
    }).join();
    std::jthread([] {
      pthread_setname_np(pthread_self(), "system name");
      GPUPROF_SCOPE("c");
    }).join();
    profile = gpuprof::profile_stop();
  }).join();
  const auto calls = profile.scope_calls();
  REQUIRE(calls.size() == 3);
  CHECK(calls[0].thread_name == "named early, and longer than the system allows");
  CHECK(calls[1].thread_name == "named late");
  CHECK(calls[2].thread_name == "system name");
}

TEST_CASE("scopes of an inline function keep their names in every translation unit") {
  const Profile profile = record([] {
    two_scopes();
    two_scopes_in_other_unit();
  });
  CHECK(profile.scope("upload").calls == 2);
  CHECK(profile.scope("solve").calls == 2);
}

TEST_CASE("an expression that starts with a literal is not one") {
  static_assert(gpuprof::detail::only_literals(R"("a \" b" "c")"));
  const Profile profile = record([] {
    for (const std::string mode : {"train", "infer"}) {
      GPUPROF_SCOPE("train" == mode ? "fwd" : "inf");
    }
  });
  CHECK(paths_of(profile) == Paths{{"fwd"}, {"inf"}});
}

TEST_CASE("the token of a scope that was closed from outside cannot end a later one") {
  const Profile profile = record([] {
    {
      GPUPROF_SCOPE("top");
      const auto a = gpuprof_scope_begin("a");
      const auto b = gpuprof_scope_begin("b");
      gpuprof_scope_end(a);
      GPUPROF_SCOPE("c");
      GPUPROF_SCOPE("d");
      gpuprof_scope_end(b);
      GPUPROF_SCOPE("e");
    }
    GPUPROF_SCOPE("f");
  });
  CHECK(profile.scope("e").path == ScopePath{"top", "c", "d", "e"});
  CHECK(profile.scope("f").path == ScopePath{"f"});
  CHECK_THAT(test::diagnostic(profile, "scopes_misnested").value().message,
             has_text("1 scope was"));
  CHECK(profile.completeness().dropped == 0);
}
