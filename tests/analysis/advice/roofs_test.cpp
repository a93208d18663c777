#include "analysis/counters/counted.hpp"

using namespace gpuprof;
using namespace test;

namespace {

constexpr double kernel_ns = 1'000'000;

Values joined(Values values, const Values& more) {
  values.insert(more.begin(), more.end());
  return values;
}

std::vector<Finding> findings_on(const Values& values) {
  CountedWindow window;
  window.open("step");
  window.replay("kernel", kernel_ns, values);
  window.close();
  return window.finish().advice().findings;
}

}  // namespace

TEST_CASE("a kernel far below its roof gets its top-down leaf as the cause") {
  const Values stalled = slot_counters(50, 32, {{"lg_throttle", 1}});
  const std::vector<Finding> found =
      findings_on(joined(roofline_counters(1, 7e6, 7e6, 7e6), stalled));
  REQUIRE(found.size() == 1);
  CHECK(found[0].code == "below_roof");
  CHECK(found[0].scope == ScopePath{"step"});
  CHECK(std::abs(found[0].at_stake_ns - 900'000) <= 1);
  CHECK_THAT(found[0].evidence, has_text("7.0% of its dram roof") && has_text("measured") &&
                                    has_text("counter replay"));
  CHECK_THAT(found[0].fix, has_text("fewer and wider"));

  CHECK(findings_on(joined(roofline_counters(1, 9e7, 9e7, 9e7), stalled)).empty());
  CHECK(findings_on({{"dram__bytes.sum", 1}}).empty());
  CHECK(findings_on(joined(roofline_counters(1, 1, 1, 1), slot_counters(950, 32, {}))).empty());
}

TEST_CASE("idle lanes are a finding where they cost slots") {
  const std::vector<Finding> found = findings_on(slot_counters(800, 8, {{"wait", 1}}));
  REQUIRE(found.size() == 1);
  CHECK(found[0].code == "divergence");
  CHECK(std::abs(found[0].at_stake_ns - 600'000) <= 1);
  CHECK(findings_on(slot_counters(800, 30, {{"wait", 1}})).empty());
  CHECK(findings_on(slot_counters(20, 8, {{"long_scoreboard", 1}})).empty());
}

TEST_CASE("declared work gets one finding, for its kernel or else its scope") {
  const bool mixed = GENERATE(false, true);
  CountedWindow window;
  window.open("step");
  window.open("solve");
  window.declare(1e7, 1e3);
  window.launch("first", 500'000);
  window.launch(mixed ? "second" : "first", 500'000);
  window.open("tuned");
  window.declare(9e8, 1e3);
  window.launch("third", 1'000'000);
  window.close();
  window.close();
  window.close();
  std::vector<Finding> found = window.finish().advice().findings;
  std::erase_if(found, [](const Finding& one) { return one.code != "below_roof"; });
  REQUIRE(found.size() == 1);
  CHECK(found[0].name == (mixed ? "" : "first"));
  CHECK(found[0].scope == ScopePath{"step", "solve"});
  CHECK_THAT(found[0].evidence, has_text("1.0% of its fp32 roof") && has_text("declared"));
}
