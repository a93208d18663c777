#include "analysis/critical_path/paths.hpp"
#include "support/made_up.hpp"
#include "support/readers.hpp"

namespace {

using namespace gpuprof;

Profile three_gaps() {
  test::MadeUpWindow window;
  window.call("cudaLaunchKernel", 1, 100, 10);
  window.kernel("a", 1, 120, 100, 13);
  window.call("cudaLaunchKernel", 2, 110, 10);
  window.kernel("b", 2, 130, 50, 14);
  window.call("cudaLaunchKernel", 3, 120, 10);
  window.kernel("c", 3, 223, 17, 13);
  window.begin("load", 200);
  window.end(500);
  window.call("cudaLaunchKernel", 4, 500, 10);
  window.kernel("d", 4, 520, 10, 13);
  window.begin("grow", 510);
  window.call("cudaMalloc", 5, 520, 200);
  window.end(720);
  window.call("cudaLaunchKernel", 6, 720, 10);
  window.kernel("e", 6, 740, 10, 13);
  return window.stop(1000);
}

TEST_CASE("a device's time is busy, idle or outside its work") {
  const Gaps gaps = three_gaps().gaps();
  REQUIRE(gaps.devices.size() == 1);
  const Load& load = gaps.devices[0];
  CHECK(std::vector{load.span_ns, load.busy_ns, load.idle_ns, load.overlapped_ns,
                    load.outside_ns} == std::vector<std::int64_t>{630, 137, 493, 50, 370});
  CHECK((load.min_latency_ns == 20 && load.median_latency_ns == 20 && load.max_latency_ns == 103));
  CHECK(load.max_depth == 3U);
  CHECK(load.mean_depth == (120.0 + 70 + 120 + 30 + 30) / 200);
  REQUIRE(gaps.queues.size() == 2);
  CHECK((gaps.queues[1].stream == 14U && gaps.queues[1].busy_ns == 50));
}

TEST_CASE("each gap has its cause and the host's scope") {
  const Gaps gaps = three_gaps().gaps();
  std::string text;
  for (const IdleGap& gap : gaps.gaps()) {
    text += std::to_string(gap.duration_ns) + " " + to_string(gap.cause) + " " + gap.name + " [" +
            (gap.scope.empty() ? "" : gap.scope[0]) + "] " + gap.next +
            (gap.outside ? "!\n" : "\n");
  }
  CHECK(text ==
        "120 host (no scope) [] a!\n3 queue_gap c [] c\n280 host load [load] d\n210 api_call "
        "cudaMalloc [grow] e\n250 host (no scope) [] !\n");
  CHECK(test::time_of(gaps.idle_by_cause, Cause::host) == 260);
  CHECK(test::time_of(gaps.idle_by_cause, Cause::launch_latency) == 20);
  CHECK(test::Json::parse(gaps.json())["device_loads"][0]["idle_ns"] == 493);
  CHECK(test::parse_csv(gaps.csv()).size() == 2 + 5);
}

TEST_CASE("gaps can be limited to a scope") {
  const Load load = three_gaps().gaps({.scope = "load"}).devices.at(0);
  CHECK((load.busy_ns == 37 && load.idle_ns == 3 && load.outside_ns == 260));
}

TEST_CASE("a device without any gap is still shown") {
  test::MadeUpWindow window;
  window.kernel("a", 0, 0, 100);
  CHECK_THAT(window.stop(0).gaps().text(), has_text("100.00%") && has_text("launches_missing"));
  CHECK(test::MadeUpWindow().stop(10).gaps().text() == "No timed device work was recorded.\n");
}

}  // namespace
