// The analyses against a simulator that knows the truth.
#include "analysis/critical_path/paths.hpp"
#include "analysis/critical_path/simulator.hpp"

namespace {

using gpuprof::Cause;
using test::Simulator;

constexpr unsigned seeds = 24;

std::int64_t true_time(const Simulator& run, Cause cause) {
  std::int64_t sum = 0;
  for (const test::Stretch& one : run.path) sum += one.cause == cause ? one.end - one.start : 0;
  return sum;
}

/// The time that would have to change its cause, as a share of the window.
double misplaced(const Simulator& truth, const gpuprof::Profile& profile) {
  const gpuprof::CriticalPath path = profile.critical_path();
  std::int64_t sum = 0;
  for (int cause = 0; cause <= static_cast<int>(Cause::untraced); ++cause)
    sum += std::abs(true_time(truth, Cause(cause)) - test::time_of(path.by_cause, Cause(cause)));
  return static_cast<double>(sum) / 2 / static_cast<double>(truth.window_ns);
}

TEST_CASE("the critical path is the true one, segment by segment") {
  std::map<Cause, int> seen;
  for (unsigned seed = 0; seed < seeds; ++seed) {
    CAPTURE(seed);
    const Simulator run(seed);
    test::require_consistent(run.profile);
    std::vector<test::Stretch> found;
    for (const gpuprof::Segment& one : run.profile.critical_path().segments()) {
      found.push_back({one.kind, one.start_ns, one.start_ns + one.duration_ns, one.name});
      ++seen[one.kind];
    }
    REQUIRE((found == run.path));
  }
  CHECK(seen.size() == 7);  // all but `untraced`
}

TEST_CASE("a what-if gives the time of the program that was really changed") {
  for (unsigned seed = 0; seed < seeds; ++seed) {
    CAPTURE(seed);
    const Simulator run(seed);
    if (run.threads() > 1) continue;  // their turns are a dependency that nothing records
    const Simulator changed(seed, {{{"a", 4}, {"b", 2}}});
    const std::int64_t predicted = run.profile.what_if({{"a", 4}, {"b", 2}}).predicted_ns;
    CHECK(changed.window_ns < run.window_ns);
    CHECK(std::abs(predicted - changed.window_ns) <= changed.window_ns / 200);
    const std::int64_t back = changed.profile.what_if({{"a", 0.25}, {"b", 0.5}}).predicted_ns;
    CHECK(std::abs(back - run.window_ns) <= run.window_ns / 200);
  }
}

TEST_CASE("a skewed device clock costs little accuracy, and never the tiling") {
  for (unsigned seed = 0; seed < seeds; ++seed) {
    CAPTURE(seed);
    const std::int64_t sign = seed % 3 == 0 ? 1 : -1;
    const Simulator skewed(seed, {.skew_ns = sign * 6000});  // more than any latency
    test::require_consistent(skewed.profile);
    CHECK(misplaced(skewed, skewed.profile) < 0.06);
    test::require_consistent(Simulator(seed, {.skew_ns = sign * 3'000'000}).profile);
  }
}

TEST_CASE("missing records cost accuracy, and never the tiling") {
  for (unsigned seed = 0; seed < seeds; ++seed) {
    CAPTURE(seed);
    test::require_consistent(Simulator(seed, {.skew_ns = -5000, .lost_percent = 4 * seed}).profile);
  }
}

TEST_CASE("without any record of a wait, the times alone give nearly the true path") {
  for (unsigned seed = 0; seed < seeds; ++seed) {
    CAPTURE(seed);
    const Simulator run(seed, {.without_waits = true});
    test::require_consistent(run.profile);
    CHECK(misplaced(run, run.profile) < 0.06);
  }
}

}  // namespace
