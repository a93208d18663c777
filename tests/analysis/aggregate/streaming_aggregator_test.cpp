#include "analysis/aggregate/streaming_aggregator.hpp"

#include <map>
#include <random>
#include <sstream>

#include "core/capture/split.hpp"
#include "support/files.hpp"
#include "support/made_up.hpp"
#include "support/profiles.hpp"

using namespace gpuprof;
using core::Stamp;
using test::MadeUpWindow;

namespace {

constexpr std::int64_t length = 100'000;
const std::string none;

Profile profile_of(std::shared_ptr<const core::Capture> capture) {
  return detail::ProfileData::make_profile({std::move(capture)});
}

/// Three threads that nest scopes, launch on streams that overlap and lag, and allocate.
Profile random_window(MadeUpWindow& window, unsigned seed) {
  std::minstd_rand random(seed);
  const auto up_to = [&](unsigned limit) { return static_cast<std::int64_t>(random() % limit); };
  struct Launch {
    std::int64_t time;
    std::uint64_t id;
    std::int64_t start;
  };
  std::multimap<std::int64_t, Launch> running;  // by end
  std::array<int, 3> depths{};
  std::uint64_t id = 0;
  const auto deliver = [&](std::int64_t now) {
    for (; !running.empty() && running.begin()->first <= now; running.erase(running.begin())) {
      const auto& [end, launch] = *running.begin();
      window.kernel(launch.id % 3 == 0 ? "first" : "second", launch.id, launch.start,
                    end - launch.start, launch.id % 2);
    }
  };
  for (std::int64_t now = 10; now < length; now += 20 + up_to(50)) {
    const auto thread = static_cast<std::uint32_t>(1 + up_to(3));
    int& depth = depths[thread - 1];
    const std::int64_t choice = up_to(10);
    if (choice < 2 && depth < 4) {
      // Each thread has its own outermost scope. The first keeps it for the whole window.
      window.begin(depth++ == 0 ? "thread " + std::to_string(thread)
                                : std::string(1, static_cast<char>('a' + up_to(2))),
                   now, thread);
    } else if (choice < 4 && depth > (thread == 1 ? 1 : 0)) {
      --depth;
      window.end(now, thread);
    } else if (choice < 8 && depth > 0) {
      window.call("launch", ++id, now, 1 + up_to(9), thread);
      const std::int64_t start = now + 10 + up_to(up_to(10) == 0 ? 5000 : 100);
      running.emplace(start + up_to(300), Launch{now, id, start});
    } else if (choice == 8) {
      window.call("allocate", ++id, now, 5, thread);
      window.allocate(id, now + 1, 1 + up_to(8), 1 + up_to(1000), up_to(3) == 0);
    }
    deliver(now);
    if (up_to(40) != 0) continue;
    std::int64_t watermark = now;
    for (const auto& [end, launch] : running) watermark = std::min(watermark, launch.time);
    window.add(core::CompletionWatermark{Stamp{watermark}});
  }
  deliver(2 * length);
  return window.stop(length);
}

/// Empty if they are equal.
std::string first_difference(const Report& a, const Report& b) {
  std::istringstream first(a.json());
  std::istringstream second(b.json());
  for (std::string one, other; std::getline(first, one) && std::getline(second, other);) {
    if (one != other) return one + "\n" + other;
  }
  return {};
}

/// With enough new bytes ahead of it to be worth a cut.
void add_watermark(MadeUpWindow& window, std::int64_t time) {
  window.string(std::string(16, 'x'));
  window.add(core::CompletionWatermark{Stamp{time}});
}

Profile aggregated(const core::Capture& capture, analysis::StreamingAggregator::Limits limits) {
  analysis::StreamingAggregator aggregator(limits);
  capture.for_each_block(
      [&](ThreadId thread, std::string_view records) { aggregator.append(thread, records); });
  return profile_of(std::move(aggregator).finish(std::nullopt).to_capture());
}

}  // namespace

TEST_CASE("totals that are aggregated part by part equal those of the whole window") {
  MadeUpWindow window;
  const unsigned seed = GPUPROF_TEST_SAMPLED != 0 ? 1 : GENERATE(1U, 2U, 3U, 4U, 5U, 6U);
  const Profile whole = random_window(window, seed);
  const bool uses_second_thread = GENERATE(false, true);
  // With the larger, many parts have been read before the first is cut.
  const std::size_t part_bytes = GENERATE(1, 1000);
  REQUIRE(window.capture().size() > 10 * part_bytes);
  const Profile totals =
      aggregated(window.capture(), {part_bytes, 100'000, 1000, false, uses_second_thread});
  CHECK(totals.activities().empty());
  CHECK(first_difference(totals.summary(), whole.summary()) == none);
  CHECK(first_difference(totals.scopes(), whole.scopes()) == none);
  CHECK(first_difference((totals + whole + totals).summary(), (whole + whole + whole).summary()) ==
        none);
}

TEST_CASE("whole and streamed loading give the same aggregate views of every stored capture") {
  int captures = 0;
  for (const auto& entry : std::filesystem::directory_iterator(GPUPROF_TEST_DATA)) {
    if (entry.path().extension() != ".gpuprof") continue;
    ++captures;
    const Profile whole = Profile::load(entry.path());
    const Profile totals = Profile::load_totals(entry.path());
    for (const View view : {View::summary, View::scopes, View::ranks, View::estimate}) {
      CAPTURE(entry.path(), view);
      CHECK(totals.report(view).text() == whole.report(view).text());
      CHECK(totals.report(view).csv() == whole.report(view).csv());
      CHECK(totals.report(view).json() == whole.report(view).json());
    }
  }
  CHECK(captures >= 16);
}

TEST_CASE("a scope that was open at the start is not reported as open at the end") {
  MadeUpWindow window;
  window.add(core::Continuation{});
  window.begin("carried", -10);
  window.end(10);
  window.begin("open", 20);
  const Profile whole = window.stop(100);
  for (const Profile& profile :
       {whole, profile_of(analysis::aggregate_of(window.capture()).to_capture())}) {
    CHECK(profile.scope("carried").cut == 1);
    CHECK_THAT(test::diagnostic(profile, "scopes_cut").value().message, has_text("1 scope was"));
  }
}

TEST_CASE("past their limits, totals round percentiles and merge scopes, and say so") {
  MadeUpWindow window;
  const Profile whole = random_window(window, 1);
  const Profile few_scopes = aggregated(window.capture(), {1, 100'000, 6});
  CHECK(test::says(few_scopes, "too_many_scopes"));
  CHECK(few_scopes.scope("thread 1").gpu_ns == whole.scope("thread 1").gpu_ns);
  CHECK(test::says(aggregated(window.capture(), {1, 10, 1000}), "percentiles_rounded"));
}

TEST_CASE("the two sides of any time share the launches out, each with its own work") {
  MadeUpWindow window;
  const unsigned seed = GENERATE(1U, 2U, 3U);
  const Profile whole = random_window(window, seed);
  const std::int64_t time = 25'000 * seed + 3;
  const auto earlier = std::make_shared<core::Capture>(~std::size_t{0});
  const auto later = std::make_shared<core::Capture>(~std::size_t{0});
  core::part_until(window.capture(), {Stamp{time}, {}}, core::into(*earlier));
  core::part_since(window.capture(), Stamp{time}, true, core::into(*later));

  std::map<std::uint64_t, std::optional<std::int64_t>> launched_at;
  for (const ApiCall& call : whole.api_calls()) launched_at[call.correlation] = call.start_ns;
  std::map<std::uint64_t, ScopePath> expected;
  for (const Activity& activity : whole.activities())
    expected[activity.correlation] = activity.scope;
  std::map<std::uint64_t, ScopePath> found;
  int misplaced = 0;
  for (const auto& part : {earlier, later}) {
    for (const Activity& activity : profile_of(part).activities()) {
      misplaced += (launched_at[activity.correlation] < time) != (part == earlier) ? 1 : 0;
      found[activity.correlation] = activity.scope;
    }
  }
  CHECK(misplaced == 0);
  CHECK(found == expected);
}

TEST_CASE("a range keeps its path across a cut, after the scope in which it began has ended") {
  MadeUpWindow window;
  window.begin("submit", 10);
  window.add(core::RangeBegin{Stamp{20}, core::RangeId{1}, "request"});
  window.end(30);
  window.add(core::CompletionWatermark{Stamp{50}});
  window.add(core::JoinBegin{{Stamp{60}}, core::RangeId{1}}, 2);
  window.call("launch", 1, 62, 2, 2);
  window.end(70, 2);
  window.kernel("work", 1, 65, 10);
  window.add(core::RangeEnd{Stamp{80}, core::RangeId{1}}, 2);
  const Profile whole = window.stop(100);
  CHECK(whole.scope({"submit", "request"}).kernels == 1);
  CHECK(aggregated(window.capture(), {1, 100, 100}).scopes().json() == whole.scopes().json());
}

TEST_CASE("a scope or range that has ended can be joined across cuts") {
  MadeUpWindow window;
  window.begin("step", 5);
  window.begin("submit", 10);
  window.add(core::ScopeShare{core::RangeId{1}});
  window.add(core::RangeBegin{Stamp{20}, core::RangeId{2}, "request"});
  window.end(30);
  window.add(core::RangeEnd{Stamp{35}, core::RangeId{2}}, GENERATE(1U, 2U));
  if (GENERATE(false, true)) window.end(40);
  for (std::uint64_t id = 1; id <= 6; ++id) {
    const auto time = static_cast<std::int64_t>(100 * id);
    add_watermark(window, time);
    window.add(core::JoinBegin{{Stamp{time + 10}}, core::RangeId{1 + id % 2}}, 2);
    window.call("launch", id, time + 12, 2, 2);
    window.kernel("work", id, time + 15, 10);
    if (id % 3 == 0) add_watermark(window, time + 13);
    window.end(time + 20, 2);
  }
  const Profile whole = window.stop(1000);
  const Profile totals = aggregated(window.capture(), {1, 100, 100});
  CHECK(totals.scope("request").kernels == 3);
  CHECK(totals.scope("submit").kernels == 6);
  for (const char* name : {"step", "submit", "request"}) {
    CHECK(totals.scope(name).calls == 1);
    CHECK(totals.scope(name).host_ns == whole.scope(name).host_ns);
    CHECK(totals.scope(name).gpu_busy_ns == whole.scope(name).gpu_busy_ns);
  }
  CHECK(totals.completeness().kept == whole.completeness().kept);
}

TEST_CASE("a call that is under way at a cut keeps its time, its scope and its work") {
  constexpr std::int64_t second = 1'000'000'000;
  MadeUpWindow window;
  const std::int64_t cut = GENERATE(1, 9) * second;
  const bool returned_first = GENERATE(false, true);
  window.begin("read", 10);
  if (!returned_first) add_watermark(window, cut);
  // The drain pairs the clocks ten times a second.
  window.add(core::ClockPair{core::ClockId::host, Stamp{10 * second},
                             MadeUpWindow::start_ns + 10 * second, 0});
  window.call("blocking", 1, 20, 10 * second);
  window.kernel("work", 1, 10 * second, 10);
  window.end(10 * second + 30);
  if (returned_first) add_watermark(window, cut);
  const Profile whole = window.stop(11 * second);
  const Profile totals = aggregated(window.capture(), {1, 100, 100});
  CHECK(totals.scope("read").kernels == 1);
  CHECK(first_difference(totals.summary(), whole.summary()) == none);
}

TEST_CASE("counters that come ahead of their launch's call stay with its kernel") {
  MadeUpWindow window;
  window.kernel("replayed", 1, 0, 0, 7, Timing::pending);
  window.kernel("replayed", 1, 0, 0, 7, Timing::pending);
  window.add(core::Counter{window.string("dram__bytes.sum"), 5, MadeUpWindow::source,
                           core::Correlation{1}});
  add_watermark(window, 50);
  window.call("launch", 1, 40, 30);
  const Profile whole = window.stop(100);
  const Profile totals = aggregated(window.capture(), {1, 100, 100});
  CHECK(totals.completeness().pending == 0);
  CHECK(totals.summary().gpu_activities.at(0).calls == 1);
  CHECK(totals.completeness().untimed == whole.completeness().untimed);
}

TEST_CASE("work that never settles does not make a streamed window pile up") {
  MadeUpWindow window;
  window.add(core::RunMark{});
  window.call("launch", 1, 1, 2);
  // With long ticks, the kernel's record comes many seconds after its end.
  const std::int64_t tick = GENERATE(10, 10'000'000);
  for (std::int64_t time = tick; time < 1000 * tick; time += tick) {
    window.begin("tick", time);
    window.end(time + 5);
    window.add(core::ClockPair{core::ClockId::host, Stamp{time + 6},
                               MadeUpWindow::start_ns + time + 6, 0});
  }
  window.kernel("late", 1, 5, 9000);
  window.stop(1000 * tick);
  const Profile totals =
      aggregated(window.capture(), {1000, 100, 100, false, GENERATE(false, true)});
  CHECK(test::says(totals, "folded_early"));
  CHECK(totals.scope("tick").calls == 999);
  CHECK(totals.summary().gpu_activities.at(0).calls == 1);
  CHECK(totals.summary().gpu_activities.at(0).time.value().total_ns == 9000);
}

TEST_CASE("a scope whose record comes after the cut that it began before is counted once") {
  namespace core = gpuprof::core;
  using core::Stamp;
  const ThreadId thread{1};
  gpuprof::analysis::StreamingAggregator aggregator({1, 1024, 1024});
  aggregator.append(
      ThreadId::none,
      core::encoded(core::ClockDef{core::ClockId::host, {}, "monotonic", 1'000'000'000},
                    core::ClockPair{}, core::WindowStart{}));
  aggregator.append(thread, core::encoded(core::NamedScopeBegin{{Stamp{10}}, "open"}));
  aggregator.append(ThreadId::none, core::encoded(core::CompletionWatermark{Stamp{100}}));
  aggregator.append(thread,
                    core::encoded(core::NamedScopeBegin{{Stamp{99}}, "late"},
                                  core::ScopeEnd{{Stamp{150}}}, core::ScopeEnd{{Stamp{160}}}));
  aggregator.append(ThreadId::none,
                    core::encoded(core::WindowStop{Stamp{200}},
                                  core::ClockPair{{}, Stamp{200}, 200}, core::WindowEnd{}));
  const gpuprof::Profile totals = gpuprof::detail::ProfileData::make_profile(
      {std::move(aggregator).finish(std::nullopt).to_capture()});
  CHECK(totals.scope("open").calls == 1);
  CHECK(totals.scope("late").calls == 1);
  CHECK(totals.scope("late").host_ns == 50);
}
