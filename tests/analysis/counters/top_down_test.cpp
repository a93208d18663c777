#include <random>
#include <set>

#include "analysis/counters/counted.hpp"
#include "support/readers.hpp"

using namespace gpuprof;
using namespace test;
namespace metric = core::metric;

namespace {

SlotBreakdown tree_of(const Values& values) {
  CountedWindow window;
  window.replay("kernel", 1000, values);
  return window.finish().top_down().kernels.at(0);
}

}  // namespace

TEST_CASE("issued slots are split by their lanes, and stalled ones by the warps' reasons") {
  Values values = slot_counters(
      400, 24,
      {{"long_scoreboard", 3000}, {"wait", 2000}, {"barrier", 1000}, {"not_selected", 9000}});
  values[metric::executed] = 360;
  values[metric::active_lanes] = 32 * 300;
  values[metric::enabled_lanes] = 32 * 280;
  const SlotBreakdown tree = tree_of(values);
  for (const auto& [node, share] : Values{{"retiring", 0.28},
                                          {"predication", 0.02},
                                          {"divergence", 0.06},
                                          {"replay", 0.04},
                                          {"lost", 0.12},
                                          {"front_end", 0.1},
                                          {"back_end", 0.5},
                                          {"memory", 0.3},
                                          {"core", 0.2}}) {
    INFO(node);
    CHECK(is_near(tree.share(node), share));
  }
  CHECK(tree.dominant == "long_scoreboard");
  CHECK(is_near(tree.active, 0.8));
  CHECK(!tree.share("not_selected"));
}

TEST_CASE("every stall reason can be the dominant leaf, and has its own sentence") {
  std::set<std::string> sentences;
  for (const char* reason : metric::stall_reasons) {
    const SlotBreakdown tree = tree_of(slot_counters(100, 32, {{reason, 7}}));
    CHECK(tree.dominant == reason);
    sentences.insert(tree.explanation);
  }
  CHECK(sentences.size() == metric::stall_reasons.size());
  CHECK(tree_of(slot_counters(900, 32, {{"wait", 1}})).dominant == "retiring");
  CHECK(tree_of(slot_counters(900, 2, {{"wait", 1}})).dominant == "divergence");
}

TEST_CASE("parked warps do not hide busy tensor cores") {
  Values values = slot_counters(100, 32, {{"sleeping", 9}, {"gmma", 1}});
  values[metric::tensor_active] = 80;
  const SlotBreakdown tree = tree_of(values);
  CHECK(tree.dominant == "tensor_pipe");
  CHECK(is_near(tree.share("tensor_pipe"), 0.72));
}

TEST_CASE("each level sums to its parent, also when the counters disagree") {
  std::mt19937 random(7);
  CountedWindow window;
  window.open("all");
  for (int launch = 0; launch < 60; ++launch) {
    Values values = slot_counters(0, 0, {});
    values[metric::tensor_active] = 0;
    for (auto& [name, value] : values)
      value = random() % 4 == 0 ? 0 : static_cast<double>(random() % 50'000);
    values[metric::active_cycles] += 1;
    values[metric::tensor_active] /= 400;
    window.replay("kernel " + std::to_string(launch % 40), 1000, values);
  }
  window.close();
  const TopDown view = window.finish().top_down();
  REQUIRE(view.kernels.size() == 40);
  double slots = 0;
  for (const SlotBreakdown& tree : view.kernels) slots += tree.slots;
  CHECK(is_near(view.scopes.at(0).slots, slots));
  for (const auto* rows : {&view.kernels, &view.scopes}) {
    for (const SlotBreakdown& tree : *rows) {
      std::map<std::vector<std::string>, double> below;
      for (const SlotShare& node : tree.nodes) {
        REQUIRE(node.share >= 0);
        below[{node.path.begin(), node.path.end() - 1}] += node.share;
      }
      CHECK(is_near(below[{}], 1));
      for (const SlotShare& node : tree.nodes)
        CHECK((node.leaf || is_near(below[node.path], node.share)));
    }
  }
  CHECK(Json::parse(view.json())["kernels"][0]["shares"].contains("back_end/memory/drain"));
  CHECK(parse_csv(view.csv()).size() > 41);
}

TEST_CASE("without all its counters there is no tree, and the view says how to get one") {
  Values values = slot_counters(100, 32, {{"wait", 1}});
  values.erase(metric::stalled("gmma"));
  CHECK(tree_of(values).dominant == "wait");
  values.erase(metric::stalled("long_scoreboard"));
  CountedWindow window;
  window.replay("kernel", 1000, values);
  const TopDown view = window.finish().top_down();
  CHECK(view.kernels.empty());
  CHECK_THAT(view.text(), has_text("unavailable") && has_text("--metrics"));
}
