#include "support/files.hpp"
#include "support/made_up.hpp"
#include "support/profiles.hpp"

using namespace gpuprof;

TEST_CASE("each call and operation costs what its backend declares") {
  test::MadeUpWindow window;
  window.add(
      core::ApiFacts{.backend = "cuda", .call_ns = 1, .launch_ns = 100, .operation_ns = 10'000});
  window.add(core::DriverCost{"cuda", 0, 1'000'000});
  window.add(core::CallRole{.name = "start", .launches = true});
  window.call("query", 1, 0, 5);
  window.call("start", 2, 10, 5);
  window.call("start", 3, 20, 5);
  for (const std::uint64_t launch : {2, 2, 3, 3}) window.kernel("add", launch, 30, 5);
  const Profile profile = window.stop(100);
  CHECK(profile.own_cost_ns() == 4'04'02'03);
  CHECK_THAT(profile.summary().text(), has_text("own cost: about"));
}

TEST_CASE("launches that are far apart cost more, up to what their backend declares") {
  const auto cost_of = [](std::int64_t duration_ns) {
    test::MadeUpWindow window;
    window.add(core::ApiFacts{.backend = "cuda", .launch_ns = 1, .cold_launch_ns = 500});
    window.call("cudaLaunchKernel", 1, 0, 5);
    window.call("cudaLaunchKernel", 2, 10, 5);
    return window.stop(duration_ns).own_cost_ns();
  };
  CHECK(cost_of(80) == 2 + 10);
  CHECK(cost_of(1'000'000) == 2 + 1000);
}

TEST_CASE("scopes add to the cost in proportion to their number") {
  const auto cost_of = [](std::int64_t scopes) {
    test::MadeUpWindow window;
    for (std::int64_t time = 0; time < scopes; ++time) {
      window.begin("step", time);
      window.end(time);
    }
    return window.stop(100).own_cost_ns().value();
  };
  CHECK(cost_of(1) > 0);
  CHECK(cost_of(7) == 7 * cost_of(1));
}

TEST_CASE("every view of a real capture states the cost that release 0.4 gave it") {
  const Profile profile = Profile::load(test::data_file("h100-launch-bound.gpuprof"));
  for (const View view : {View::summary, View::scopes, View::gpu_trace, View::advice}) {
    CHECK(profile.report(view).text().ends_with(
        "gpuprof's own cost: about 4ms of host time, 15% of the recorded time (modelled).\n"));
    CHECK_THAT(profile.report(view).json(), has_text("\"own_cost_ns\": 400"));
  }
}

TEST_CASE("a launch that was replayed for counters is all cost, with or without the events") {
  const std::string path = test::data_file("h100-counters.gpuprof");
  for (const Profile& profile : {Profile::load(path), Profile::load_totals(path)})
    CHECK_THAT(profile.summary().text(), has_text("own cost: about 1s of host time, 100%"));
}

TEST_CASE("a cost that is only partly known says so, and another tool's is not guessed") {
  test::MadeUpWindow on_amd;
  on_amd.add(core::SourceDef{test::MadeUpWindow::source, "rocm", "HIP"});
  on_amd.add(core::Operation{on_amd.kernel_config("add"), on_amd.queue(1), {}, core::Stamp{10}, 5});
  CHECK_THAT(on_amd.stop(100).summary().text(), has_text("own cost: at least "));
  test::MadeUpWindow window;
  window.call("cudaFree", 1, 0, 10);
  window.add(core::WindowFact{core::Fact::imported});
  const Profile imported = window.stop(100);
  CHECK_FALSE(imported.own_cost_ns());
  CHECK_THAT(imported.summary().json(), has_text("\"own_cost_ns\": null"));
  CHECK_THAT(imported.summary().text(), !has_text("own cost"));
}
