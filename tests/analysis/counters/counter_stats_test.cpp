#include "analysis/counters/counted.hpp"
#include "core/capture/split.hpp"
#include "support/readers.hpp"

using namespace gpuprof;
using namespace test;

namespace {

CounterStats row_of(const std::vector<CounterStats>& rows, const std::string& metric) {
  const auto found = std::ranges::find(rows, metric, &CounterStats::metric);
  REQUIRE(found != rows.end());
  return *found;
}

}  // namespace

TEST_CASE("counts add up over a scope, and rates are weighted by time") {
  CountedWindow window;
  window.open("step");
  window.replay("a", 100, {{"x.sum", 5}, {"x.avg.pct", 10}, {"SQ_WAVES", 1}, {"VALUBusy", 1}});
  window.replay("b", 300, {{"x.sum", 7}, {"x.avg.pct", 50}, {"SQ_WAVES", 1}, {"VALUBusy", 1}});
  window.launch("traced", 50);
  window.close();
  const Counters counters = window.finish().counters();
  const CounterStats sum = row_of(counters.scopes, "x.sum");
  CHECK(std::tuple(sum.total, sum.mean, sum.min, sum.max) == std::tuple(12, 6, 5, 7));
  CHECK(std::tuple(sum.calls, sum.calls_left_out, sum.time_ns) == std::tuple(2, 1, 400));
  CHECK(row_of(counters.scopes, "x.avg.pct").mean == 40);
  CHECK(!row_of(counters.scopes, "x.avg.pct").total);
  CHECK(row_of(counters.scopes, "SQ_WAVES").total == 2);
  CHECK(!row_of(counters.scopes, "VALUBusy").total);
}

TEST_CASE("a replayed kernel has no traced time, whatever its record says, and is one launch") {
  CountedWindow window;
  window.call("cudaLaunchKernel", 1, 10, 1000);
  for (const std::int64_t start : {100, 300, 500}) window.kernel("kernel", 1, start, 100);
  window.add(core::Counter{window.string("x.sum"), 3, MadeUpWindow::source, core::Correlation{1}});
  const Profile profile = window.stop(2000);
  REQUIRE(profile.activities().size() == 1);
  CHECK(profile.activities()[0].timing == Timing::untimed);
  CHECK(profile.activities()[0].counters == Values{{"x.sum", 3}});
  CHECK(!profile.summary().gpu_activities.at(0).time);
}

TEST_CASE("a metric that was refused reads unavailable") {
  CountedWindow window;
  window.add(core::MetricMissing{"dram__bytes.sum"});
  window.launch("kernel", 100);
  const Counters counters = window.finish().counters();
  CHECK(!counters.kernels.at(0).mean);
  CHECK_THAT(counters.text(), has_text("unavailable"));
  CHECK(Json::parse(counters.json())["kernels"][0]["total"].is_null());
}

TEST_CASE("samples and kernels' counters stand in order of time, also in merged windows") {
  CountedWindow window;
  const core::StringId name = window.string("dram__bytes_read.sum");
  for (const std::int64_t start : {2000, 0, 9'000'000})
    window.add(core::Sample{name, 64, core::Stamp{start}, 500, {}, MadeUpWindow::source});
  window.import("kernel", 3000, {{"SQ_WAVES", 4}});
  const Profile once = window.finish();
  std::vector<std::pair<std::int64_t, std::string>> found;
  for (const CounterSample& row : (once + once).samples().rows)
    found.emplace_back(row.start_ns.value(), row.kernel);
  CHECK(found ==
        decltype(found){
            {0, ""}, {10, "kernel"}, {2000, ""}, {3010, ""}, {3020, "kernel"}, {5010, ""}});
}

TEST_CASE("a sample across the window's end keeps the part of its count that lies inside") {
  MadeUpWindow window;
  for (const char* name : {"x.sum", "SIMD_UTILIZATION"})
    window.add(
        core::Sample{window.string(name), 80, core::Stamp{75}, 100, {}, MadeUpWindow::source});
  const std::vector<CounterSample> rows = window.stop(100).samples().rows;
  CHECK(std::tuple(rows.at(0).duration_ns, rows.at(0).value, rows.at(1).value) ==
        std::tuple(25, 20, 80));
}

TEST_CASE("when a window is cut, counters, samples and work go with their side") {
  CountedWindow window;
  for (const double value : {1, 2}) {
    window.open("pass");
    window.declare(value, value);
    window.replay("kernel", 10, {{"x.sum", value}});
    window.close();
    window.add(core::Sample{window.string("y.sum"),
                            value,
                            core::Stamp{value == 1 ? 5 : 45},
                            5,
                            {},
                            MadeUpWindow::source});
  }
  window.finish();
  const auto later = std::make_shared<core::Capture>(~std::size_t{0});
  core::part_since(
      window.capture(), core::Stamp{35}, true,
      [&](ThreadId thread, std::string_view records) { later->append(thread, records); });
  const Profile profile = detail::ProfileData::make_profile({later});
  CHECK(row_of(profile.counters().kernels, "x.sum").total == 2);
  CHECK(profile.roofline().scopes.at(0).flops == 2);
  CHECK(std::ranges::count(profile.samples().rows, "y.sum", &CounterSample::metric) == 1);
}
