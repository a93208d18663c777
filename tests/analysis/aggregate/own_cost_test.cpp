#include "support/files.hpp"
#include "support/made_up.hpp"
#include "support/profiles.hpp"

using namespace gpuprof;

TEST_CASE("every report states what its events cost, with or without the events") {
  const std::string path = test::data_file("h100-launch-bound.gpuprof");
  const Profile profile = Profile::load(path);
  const auto others = static_cast<std::int64_t>(profile.api_calls().size()) - 2000;
  CHECK(profile.own_cost_ns() == 2000L * 1550 + others * 150 + 35);
  CHECK(Profile::load_totals(path).own_cost_ns() == profile.own_cost_ns());
  for (const View view : {View::summary, View::scopes, View::gpu_trace, View::advice}) {
    CHECK(profile.report(view).text().ends_with(
        "gpuprof's own cost: about 4ms of host time, 15% of the recorded time.\n"));
    CHECK_THAT(profile.report(view).json(), has_text("\"own_cost_ns\": 400"));
  }
}

TEST_CASE("a launch that was replayed for counters is all cost") {
  CHECK_THAT(Profile::load(test::data_file("h100-counters.gpuprof")).summary().text(),
             has_text("own cost: about 1s of host time, 100%"));
}

TEST_CASE("a cost that is only partly known says so, and another tool's is not guessed") {
  test::MadeUpWindow on_amd;
  on_amd.add(core::SourceDef{test::MadeUpWindow::source, "rocm", "HIP"});
  on_amd.add(core::Operation{on_amd.kernel_shape("add"), on_amd.queue(1), {}, core::Stamp{10}, 5});
  CHECK_THAT(on_amd.stop(100).summary().text(), has_text("own cost: at least 400ns"));
  test::MadeUpWindow window;
  window.call("cudaFree", 1, 0, 10);
  window.add(core::DiagnosticRecord{Severity::info, "imported", "import", "", ""});
  const Profile imported = window.stop(100);
  CHECK_FALSE(imported.own_cost_ns());
  CHECK_THAT(imported.summary().json(), has_text("\"own_cost_ns\": null"));
  CHECK_THAT(imported.summary().text(), !has_text("own cost"));
}
