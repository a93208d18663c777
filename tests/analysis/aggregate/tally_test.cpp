#include <map>
#include <random>
#include <set>

#include "report/profile_data.hpp"
#include "support/made_up.hpp"
#include "support/profiles.hpp"

using namespace gpuprof;

TEST_CASE("sum, busy and span are three figures, and include nested scopes") {
  test::MadeUpWindow window;
  window.begin("step", 0);
  window.call("launch", 1, 1, 2);
  window.begin("solve", 10);
  window.call("launch", 2, 11, 2);
  window.call("copy", 3, 14, 2);
  window.end(20);
  window.begin("idle", 30);
  window.end(35);
  window.end(40);
  window.call("launch", 4, 50, 2);
  window.kernel("a", 1, 100, 100, 1);
  window.kernel("b", 2, 150, 100, 2);
  window.copy(ActivityKind::copy_htod, 3, 400, 10, 64);
  window.kernel("c", 4, 0, 0, 1, Timing::untimed);
  const Profile profile = window.stop(60);

  const ScopeDetail step = profile.scope("step");
  CHECK(step.host_ns == 40);
  CHECK(step.gpu_ns == 210);
  CHECK(step.gpu_busy_ns == 160);
  CHECK(step.gpu_span_ns == 310);
  CHECK(step.kernels == 2);
  CHECK(step.copied_bytes == 64U);
  CHECK(step.activities.size() == 3);
  CHECK(step.own_activities.size() == 1);
  CHECK(profile.scope({"step", "solve"}).api_calls.size() == 2);
  CHECK(profile.scope("idle").gpu_ns == 0);

  const ScopeDetail outside = profile.scope(ScopePath{});
  CHECK(outside.kernels == 1);
  CHECK(outside.activities.size() == 1);
  CHECK_FALSE(outside.gpu_ns);
  CHECK_FALSE(outside.host_ns);
}

TEST_CASE("picking a scope that is absent or ambiguous says so") {
  test::MadeUpWindow window;
  for (const char* name : {"a", "b", "a"}) window.begin(name, 0);
  const Profile profile = window.stop(10);
  CHECK_THROWS_WITH(profile.scope("c"), has_text("no scope named \"c\""));
  CHECK_THROWS_WITH(profile.scope("a"), has_text(R"({"a"} or {"a", "b", "a"})"));
  CHECK_THROWS_AS(profile.scope({"b"}), Error);
  CHECK(profile.scope({"a"}).calls == 1);
}

TEST_CASE("on random schedules the totals equal a count by the nanosecond") {
  std::mt19937 random(GENERATE(1, 2, 3, 4, 5, 6, 7, 8));
  test::MadeUpWindow window;
  std::map<ScopePath, std::multiset<std::int64_t>> covered;
  ScopePath open;
  for (std::int64_t time = 10; time < 2000; time += 10) {
    const auto choice = random() % 3;
    if (choice == 0 && open.size() < 4) {
      window.begin(open.emplace_back(1, static_cast<char>('a' + random() % 2)), time);
    } else if (choice == 1 && !open.empty()) {
      window.end(time);
      open.pop_back();
    } else {
      const auto start = time + static_cast<std::int64_t>(random() % 100);
      const auto length = 1 + static_cast<std::int64_t>(random() % 40);
      window.call("launch", time, time, 5);
      window.kernel("k", time, start, length, random() % 3);
      for (std::size_t depth = open.empty() ? 0 : 1; depth <= open.size(); ++depth) {
        const ScopePath path(open.begin(), open.begin() + static_cast<long>(depth));
        for (std::int64_t tick = start; tick < start + length; ++tick) covered[path].insert(tick);
      }
    }
  }
  const Profile profile = window.stop(2000);
  for (const auto& [path, ticks] : covered) {
    const ScopeDetail scope = profile.scope(path);
    CHECK(scope.gpu_ns == std::ssize(ticks));
    CHECK(scope.gpu_busy_ns == std::ssize(std::set(ticks.begin(), ticks.end())));
    CHECK(scope.gpu_span_ns >= scope.gpu_busy_ns);
    CHECK(scope.gpu_span_ns <= *ticks.rbegin() + 1 - *ticks.begin());
  }
}

TEST_CASE(
    "a scope's peak is what its own allocations held at once, and a window starts from none") {
  test::MadeUpWindow window;
  std::uint64_t id = 0;
  const auto memory = [&](std::int64_t time, std::uint64_t address, std::uint64_t bytes,
                          bool freed = false) {
    window.call("memory", ++id, time, 2);
    window.allocate(id, time, address, bytes, freed);
  };
  memory(1, 9, 5000, true);  // allocated before the window
  window.begin("outer", 10);
  memory(11, 1, 100);
  window.begin("inner", 20);
  memory(21, 2, 30);
  memory(25, 2, 30, true);
  memory(31, 2, 40);
  window.end(40);
  memory(41, 2, 40, true);
  window.end(50);
  memory(51, 3, 7);
  const gpuprof::Profile once = window.stop(60);
  const gpuprof::Profile twice = once + once;
  CHECK(twice.scope("inner").memory.value().peak_bytes == 40);
  CHECK(twice.scope("inner").memory.value().allocated_bytes == 140);
  CHECK(twice.scope("outer").memory.value().peak_bytes == 140);
  CHECK(twice.summary().memory.value().allocations == 8);
  CHECK(once.allocations().at(1).freed_ns == 25);
  CHECK_FALSE(twice.allocations().at(0).freed_ns);
}

TEST_CASE(
    "the whole's span reaches from the first operation to the last, as always-on mode needs") {
  test::MadeUpWindow window;
  window.call("launch", 1, 0, 5);
  window.kernel("first", 1, 10, 5);
  window.kernel("last", 1, 60, 20);
  const Profile profile = window.stop(100);
  const auto span_of = [](const Profile& one) {
    return detail::ProfileData::of(one)->totals().scopes[analysis::Totals::whole].figures.span_ns;
  };
  CHECK(span_of(profile) == 70);
  CHECK(span_of(profile + profile) == 140);
}
