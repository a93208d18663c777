#include <gpuprof/gpuprof.hpp>

#include <random>

#include "analysis/counters/counted.hpp"
#include "support/files.hpp"
#include "support/profiles.hpp"
#include "support/readers.hpp"

using namespace gpuprof;
using namespace test;
using Words = std::vector<std::string>;

TEST_CASE("counters give a point for each level, and the roof that binds") {
  CountedWindow window;
  window.replay("stream", 5000, roofline_counters(10'000, 400'000, 400'000, 400'000));
  window.replay("resident", 4000, roofline_counters(10'000, 1000, 1'200'000, 1'200'000));
  window.replay("chain", 3000, roofline_counters(1'350'000, 1000, 1000, 1000));
  window.replay("product", 2000, roofline_counters(0, 20'000, 200'000, 0, 16'000'000));
  const Roofline roofline = window.finish().roofline();
  REQUIRE(roofline.kernels.size() == 4);
  const std::array roofs{std::pair(Resource::dram, 0.8), std::pair(Resource::l2, 0.75),
                         std::pair(Resource::fp32, 0.9), std::pair(Resource::tensor, 0.5)};
  for (std::size_t index = 0; index < roofs.size(); ++index) {
    const RooflinePoint& point = roofline.kernels[index];
    CHECK(point.roof == roofs[index].first);
    CHECK(is_near(point.share, roofs[index].second));
    CHECK((point.replayed && !point.declared && point.missing.empty()));
  }
  const RooflinePoint& resident = roofline.kernels[1];
  CHECK(is_near(resident.demand(Resource::dram)->intensity, 20));
  CHECK(is_near(resident.demand(Resource::l2)->intensity, 1.0 / 60));
  CHECK(is_near(resident.demand(Resource::l1)->share, 0.15));
  CHECK(is_near(resident.flops_per_second, 5e9));
  CHECK(!roofline.kernels[3].demand(Resource::l1)->intensity);

  const Json json = Json::parse(roofline.json())["kernels"][2];
  CHECK(json["name"] == "chain");
  CHECK(json["flops_fp32"].dump() == "2700000");
  CHECK(json["flops_tensor_fp8"].is_null());
  CHECK(json["source"] == "measured");
  CHECK(json["time_source"] == "replayed");
  CHECK_THAT(roofline.text(), has_text("3.0000us*") && has_text("is from counter replay"));
}

TEST_CASE("a declaration stands for its kernels, except those that declare their own") {
  CountedWindow window;
  for (int step = 0; step < 2; ++step) {
    window.open("step");
    window.launch("undeclared", 700);
    window.open("solve");
    window.declare(100'000, 30'000);
    window.declare(0, 20'000);
    window.launch("first", 400);
    window.open("inner");
    window.launch("product", 2000);
    window.declare(8'000'000, 1000, Resource::tensor);
    window.close();
    window.launch("second", 600);
    window.close();
    window.close();
  }
  const Profile profile = window.finish();
  const Roofline roofline = profile.roofline();
  REQUIRE(roofline.scopes.size() == 3);
  const RooflinePoint& step = roofline.scopes[0];
  CHECK(step.scope == Words{"step"});
  CHECK(std::tuple(step.calls, step.calls_left_out, step.time_ns, step.flops) ==
        std::tuple(6, 2, 6000, 16'200'000));
  CHECK(step.demand(Resource::dram)->amount == 102'000);
  CHECK(roofline.scopes[1].calls_left_out == 0);

  REQUIRE(roofline.kernels.size() == 4);
  CHECK(roofline.kernels[0].name == "product");
  CHECK(roofline.kernels[0].roof == Resource::tensor);
  CHECK(is_near(roofline.kernels[0].share, 0.25));
  CHECK((roofline.kernels[0].declared && !roofline.kernels[0].replayed));
  CHECK(roofline.kernels[2].demands.empty());
  CHECK_THAT(roofline.text(), has_text("unavailable  second") && has_text("6 of 8") &&
                                  has_text("declared  product"));

  const Roofline one = profile.roofline({.scope = "inner", .scope_call = 2});
  REQUIRE(one.kernels.size() == 1);
  CHECK(one.kernels[0].flops == 8'000'000);
}

TEST_CASE("kernels that overlap share their time") {
  CountedWindow window;
  window.open("both");
  window.declare(0, 75'000);
  window.launch("half", 1000);
  window.launch("half", 1000, 500);
  window.close();
  const RooflinePoint point = window.finish().roofline().kernels.at(0);
  CHECK(point.time_ns == 1500);
  CHECK(is_near(point.share, 0.5));
}

TEST_CASE("work that would give a false rate is left out, with the cause") {
  CountedWindow window;
  window.open("pass");
  const auto says = [&](const std::string& cause) {
    window.declare(1000, 1000);
    window.launch("kernel", 100);
    window.close();
    const Roofline roofline = window.finish().roofline();
    CHECK(roofline.scopes.empty());
    CHECK_THAT(roofline.text(), has_text("work_left_out") && has_text(cause));
  };
  SECTION("no number") {
    window.declare(GENERATE(-1.0, NAN, INFINITY), 1);
    says("negative or no number");
  }
  SECTION("no precision") {
    window.declare(1, 1, GENERATE(Resource::dram, Resource{200}));
    says("precision");
  }
  SECTION("no times") {
    window.launch("lost", 0, 0, Timing::pending);
    says("no times");
  }
  SECTION("two devices") {
    window.add(core::QueueDef{core::QueueId{900}, MadeUpWindow::source, 1});
    window.add(core::Operation{window.kernel_config("far"), core::QueueId{900},
                               core::Correlation{1}, core::Stamp{50}, 5});
    says("several devices");
  }
  SECTION("dropped") {
    window.add(core::Loss{{}, GENERATE(core::LossCause::buffer_full, core::LossCause::links), 1});
    says("were dropped");
  }
  SECTION("at the end of a cut file") {
    window.add(core::DiagnosticRecord{Severity::error, "file_cut"});
    says("only a part");
  }
  SECTION("never ended") {
    window.declare(1, 1);
    window.launch("first", 100);
    window.open("inner");
    window.declare(-1, 1);
    says("only a part");
  }
}

TEST_CASE("replayed and traced times never share a row") {
  CountedWindow traced;
  CountedWindow counted;
  for (CountedWindow* window : {&traced, &counted}) {
    window->open("pass");
    window->declare(1000, 1000);
    window == &traced ? window->launch("kernel", 100) : window->replay("kernel", 130, {});
    window->close();
  }
  const Roofline roofline = (traced.finish() + counted.finish()).roofline();
  REQUIRE(roofline.kernels.size() == 2);
  CHECK(std::pair(roofline.kernels[0].time_ns.value(), roofline.kernels[0].replayed) ==
        std::pair(130L, true));
  CHECK(std::pair(roofline.kernels[1].time_ns.value(), roofline.kernels[1].replayed) ==
        std::pair(100L, false));
}

TEST_CASE("what is missing is named, and is never 0") {
  CountedWindow window;
  window.replay("bytes", 1000,
                {{"dram__bytes_read.sum", 30'000},
                 {"dram__bytes_write.sum", 20'000},
                 {"smsp__sass_thread_inst_executed_op_ffma_pred_on.sum", 5}});
  window.open("doubles");
  window.declare(500, 0, Resource::fp64);
  window.launch("doubles", 10);
  window.close();
  const Roofline roofline = window.finish().roofline();
  const RooflinePoint& bytes = roofline.kernels.at(0);
  CHECK(bytes.missing == Words{"fp32", "fp64", "fp16", "tensor", "l2", "l1"});
  CHECK(!bytes.flops);
  CHECK(roofline.kernels.at(1).missing == Words{"fp64 ceiling", "dram"});
  CHECK(!roofline.kernels[1].roof);
  CHECK_THAT(roofline.text(),
             has_text("≥50.0%") && has_text("no ceiling for fp64") && has_text("gpuprof peaks"));
  CHECK(Json::parse(roofline.json())["kernels"][0]["flops_fp32"].is_null());
}

TEST_CASE("AMD's counters feed it, and its caches where the line size is known") {
  const std::string device = GENERATE("gfx90a", "gfx942");
  CountedWindow window(device);
  window.import("kernel", 1000,
                {{"SQ_INSTS_VALU_ADD_F32", 1},
                 {"SQ_INSTS_VALU_MUL_F32", 10},
                 {"SQ_INSTS_VALU_FMA_F32", 100},
                 {"SQ_INSTS_VALU_MFMA_MOPS_BF16", 3},
                 {"FETCH_SIZE", 1.5},
                 {"WRITE_SIZE", 0.5},
                 {"TCP_TOTAL_CACHE_ACCESSES_sum", 50}});
  const RooflinePoint point = window.finish().roofline().kernels.at(0);
  CHECK(point.demand(Resource::fp32)->amount == 64 * 211);
  CHECK(point.demand(Resource::tensor)->amount == 1536);
  CHECK(point.demand(Resource::dram)->amount == 2048);
  CHECK((point.demand(Resource::l1) != nullptr) == (device == "gfx90a"));
  CHECK(std::ranges::count(point.missing, "l2") == (device == "gfx90a" ? 1 : 0));
  CHECK(!point.replayed);
}

TEST_CASE("the passes of an imported run are joined launch by launch, and its ranks are not") {
  const auto run = [](const char* counter) {
    CountedWindow window;
    window.add(core::DiagnosticRecord{Severity::info, "imported"});
    for (const double value : {1, 2})
      window.import("kernel", 100, {{counter, value}, {"SQ_WAVES", 4}});
    return window.finish();
  };
  const Profile passes = run("FETCH_SIZE") + run("WRITE_SIZE");
  const RooflinePoint point = passes.roofline().kernels.at(0);
  CHECK(std::tuple(point.calls, point.calls_left_out, point.time_ns) == std::tuple(2, 0, 200));
  CHECK(point.demand(Resource::dram)->amount == 6 * 1024);
  for (const CounterStats& row : (run("FETCH_SIZE") + run("FETCH_SIZE")).counters().kernels)
    CHECK(row.calls == 4);
}

TEST_CASE("half-precision FMAs that only load constants are no FLOPs") {
  const auto halves_of = [](double ffma, double hadd) {
    Values values = roofline_counters(ffma, 1, 1, 1);
    values["smsp__sass_thread_inst_executed_op_hfma_pred_on.sum"] = 200;
    values["smsp__sass_thread_inst_executed_op_hadd_pred_on.sum"] = hadd;
    CountedWindow window;
    window.replay("kernel", 100, values);
    return window.finish().roofline().kernels.at(0).demand(Resource::fp16)->amount;
  };
  CHECK(halves_of(100, 0) == 0);
  CHECK(halves_of(100, 5) == 810);
  CHECK(halves_of(0, 0) == 800);
}

TEST_CASE(
    "bytes that only a part of the work declares, or work from before a flight recorder's past, "
    "give no rate") {
  CountedWindow window;
  window.add(core::DiagnosticRecord{Severity::info, "flight_recorder"});
  window.launch("outside", 100);
  window.declare(1, 1);
  window.open("pass");
  window.declare(10, 80);
  window.declare(1000, 0);
  window.launch("kernel", 100);
  window.close();
  const Roofline roofline = window.finish().roofline();
  REQUIRE(roofline.scopes.size() == 1);
  CHECK(roofline.scopes[0].missing == Words{"dram"});
}

TEST_CASE("a supplied ceiling beats a measured one") {
  CountedWindow window;
  window.declare(500'000, 10);
  window.launch("kernel", 1000);
  const Profile profile = window.finish();
  const auto share_with = [&](const SuppliedCeiling& ceiling) {
    return profile.roofline({.ceilings = {ceiling}}).kernels.at(0).share;
  };
  CHECK(is_near(share_with({Resource::fp64, 1}), 0.5));
  for (const char* device : {"", "cuda", "cuda:0", "T*"})
    CHECK(is_near(share_with({Resource::fp32, 5e12, device}), 0.1));
  CHECK_THROWS_WITH(share_with({Resource::fp32, 5e12, "cuda:1"}), has_text("no device \"cuda:1\""));
  for (const double rate : {0.0, -1.0, 1e99, double{NAN}})
    CHECK_THROWS_AS(share_with({Resource::fp32, rate}), Error);
  CHECK_THAT(profile.roofline({.ceilings = {{Resource::fp32, 1e11}}}).text(),
             has_text("above_roof") && has_text("supplied"));
}

TEST_CASE("in random trees, a scope's counted work is that of the kernels in it") {
  std::mt19937 random(GENERATE(1U, 2U, 3U, 4U, 5U, 6U));
  CountedWindow window;
  ScopePath open;
  std::map<ScopePath, std::pair<double, std::int64_t>> expected;
  for (int step = 0; step < 200; ++step) {
    const unsigned choice = random() % 4;
    if (choice == 0 && open.size() < 5) {
      window.open(open.emplace_back(1, 'a' + random() % 3));
    } else if (choice == 1 && !open.empty()) {
      window.close();
      open.pop_back();
    } else {
      const auto ffma = static_cast<double>(random() % 1000);
      const std::int64_t length = 1 + static_cast<std::int64_t>(random() % 1000);
      window.replay(std::string(1, 'k' + random() % 4), static_cast<double>(length),
                    roofline_counters(ffma, 1, 1, 1));
      ScopePath path = open;
      do {
        expected[path].first += 2 * ffma;
        expected[path].second += length;
        if (!path.empty()) path.pop_back();
      } while (!path.empty());
    }
  }
  const Profile profile = window.finish();
  const Roofline roofline = profile.roofline();
  REQUIRE(roofline.scopes.size() == expected.size());
  std::vector<ScopePath> tree;
  for (const ScopeStats& row : profile.scopes().rows) {
    if (expected.contains(row.path) && !row.path.empty()) tree.push_back(row.path);
  }
  std::vector<ScopePath> order;
  for (const RooflinePoint& point : roofline.scopes) {
    CHECK(std::pair(point.flops.value(), point.time_ns.value()) == expected.at(point.scope));
    if (!point.scope.empty()) order.push_back(point.scope);
  }
  CHECK(order == tree);
}

TEST_CASE("a stored capture keeps its counters, samples, work and ceilings") {
  const Profile profile = Profile::load(data_file("counters.gpuprof"));
  const Roofline roofline = profile.roofline();
  const auto saxpy = std::ranges::find(roofline.kernels, "saxpy", &Launches::name);
  REQUIRE(saxpy != roofline.kernels.end());
  CHECK(saxpy->declared);
  CHECK(saxpy->roof == Resource::dram);
  CHECK(is_near(saxpy->demand(Resource::dram)->intensity, 1.0 / 6));
  CHECK(profile.top_down().kernels.at(0).dominant == "long_scoreboard");
  CHECK(std::ranges::count(profile.samples().rows, "", &CounterSample::kernel) == 2);
  CHECK_THAT(profile.counters().text(), has_text("unavailable"));
}
