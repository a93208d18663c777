#include "support/made_up.hpp"
#include "support/profiles.hpp"

using namespace gpuprof;
using core::Correlation;
using test::MadeUpWindow;

TEST_CASE("work belongs to the innermost scope of the launching thread, whenever it runs") {
  MadeUpWindow window;
  window.kernel("late", 2, 900, 50);  // records come in any order
  window.begin("outer", 0);
  window.begin("inner", 100);
  window.begin("elsewhere", 100, 2);
  window.end(200);
  window.end(400);
  window.end(1000, 2);
  window.call("launch", 2, 95, 50);  // skew puts its start before the scope
  window.call("launch", 3, 250, 50);
  window.call("launch", 4, 450, 50);
  window.kernel("middle", 3, 300, 50);
  window.kernel("unscoped", 4, 500, 50);
  window.kernel("no call", 9, 120, 50);
  const auto activities = test::launched(window.stop(1000));
  REQUIRE(activities.size() == 4);
  CHECK(activities[0].scope == ScopePath{"outer", "inner"});
  CHECK(activities[1].scope == ScopePath{"outer"});
  CHECK(activities[2].scope.empty());
  CHECK(activities[3].scope.empty());
}

TEST_CASE("a runtime call and the driver call inside it count once") {
  MadeUpWindow window;
  window.call("cuLaunchKernel", 1, 20, 50);
  window.call("cudaLaunchKernel", 1, 10, 100);
  window.kernel("k", 1, 200, 10);
  const Profile profile = window.stop(300);
  REQUIRE(profile.summary().api_calls.size() == 1);
  CHECK(profile.summary().api_calls[0].time->total_ns == 100);
  CHECK(test::call_names(profile) ==
        std::vector<std::string>{"cudaLaunchKernel", "cuLaunchKernel"});
}

TEST_CASE("each event is in exactly one class, and only kept ones have times") {
  MadeUpWindow window;
  window.kernel("k", 1, 100, 0);  // no length is legal
  window.kernel("k", 2, 200, 40);
  window.kernel("k", 3, 300, -5);
  window.kernel("k", 4, -MadeUpWindow::start_ns, 10);
  window.kernel("k", 5, 100, INT64_MAX / 32);
  window.kernel("k", 6, 0, 0, 7, Timing::untimed);
  window.kernel("k", 7, 0, 0, 7, Timing::pending);
  window.add(core::Loss{{}, core::LossCause::vendor, 11});
  const Profile profile = window.stop(1000);
  const Completeness counts = profile.completeness();
  CHECK(std::vector{counts.kept, counts.dropped, counts.invalid, counts.untimed, counts.pending} ==
        std::vector<std::uint64_t>{2, 11, 3, 1, 1});
  const ActivityStats row = profile.summary().gpu_activities.at(0);
  CHECK(row.calls == 7);
  CHECK(row.time->total_ns == 40);
  CHECK(row.time->mean_ns == 20);
  CHECK(profile.duration_ns() == 1000);
  CHECK_FALSE(test::launched(profile)[2].start_ns);
}

TEST_CASE("a window lasts until its last operation, and windows add up without gaps") {
  MadeUpWindow window;
  window.begin("s", 10);
  window.call("launch", 1, 20, 10);
  window.end(800);  // while stop was waiting
  window.kernel("k", 1, 50, 950);
  const Profile one = window.stop(100);
  CHECK(one.duration_ns() == 1000);
  CHECK(one.scope("s").host_ns == 90);
  CHECK(one.scope("s").cut == 1);

  Profile total;
  total += one;
  const Report before = total.trace();
  const std::string text = before.text();
  total += total;
  CHECK(total.duration_ns() == 2000);
  CHECK(total.activities().at(1).start_ns == 1050);
  CHECK(total.scope("s").kernels == 2);
  CHECK(total.devices().size() == 1);
  CHECK(before.text() == text);
  CHECK(one.windows() == 1);
}

TEST_CASE("a source that leaks operations keeps only those launched in the window") {
  MadeUpWindow window;
  window.add(core::SourceDef{MadeUpWindow::source, "cuda", "CUDA", true});
  window.call("launch", 10, 0, 10);
  window.call("launch", 12, 20, 10);
  for (const std::uint64_t id : {0, 9, 10, 11, 12, 13}) window.kernel("k", id, 100, 10);
  SECTION("when all calls are there") {
    CHECK(window.stop(200).activities().size() == 4);
  }
  SECTION("when calls were lost, nothing is thrown away") {
    window.add(core::Loss{{}, core::LossCause::buffer_full, 1});
    CHECK(window.stop(200).activities().size() == 6);
  }
}

TEST_CASE("a wait leads to the latest signal of its event, or to the one with its serial") {
  MadeUpWindow window;
  for (std::int64_t id = 1; id <= 6; ++id) window.call("call", id, id * 10, 5);
  const auto wait = [&](std::uint64_t id, std::uint64_t serial) {
    window.add(core::Wait{MadeUpWindow::source, Correlation{id}, WaitKind::stream_for_event, 1, 9,
                          77, serial});
  };
  wait(1, 0);
  window.add(core::Signal{MadeUpWindow::source, Correlation{2}, 77, 1, 3, 500});
  window.add(core::Signal{MadeUpWindow::source, Correlation{3}, 77, 1, 4, 501});
  wait(4, 0);
  wait(5, 500);
  window.add(core::Signal{MadeUpWindow::source, Correlation{6}, 77, 1, 5, 502});
  const auto waits = window.stop(100).waits();
  REQUIRE(waits.size() == 3);
  CHECK_FALSE(waits[0].awaited_correlation);
  CHECK(waits[1].awaited_correlation == 3U);
  CHECK(waits[1].awaited_stream == 4U);
  CHECK(waits[2].awaited_correlation == 2U);
}

TEST_CASE("kernel names are demangled, and others left alone") {
  MadeUpWindow window;
  window.kernel("_ZN2ns5scaleIfEEvPT_i", 1, 0, 30);
  window.kernel("f", 2, 0, 20);
  window.kernel("_Z!", 3, 0, 10);
  window.kernel("_Z4castPDF16bS_PDF16_", 4, 0, 5);
  const Profile profile = window.stop(100);
  const auto rows = profile.summary().gpu_activities;
  CHECK(rows.at(0).name == "void ns::scale<float>(float*, int)");
  CHECK(rows.at(1).name == "f");
  CHECK(rows.at(2).name == "_Z!");
  CHECK(rows.at(3).name == "cast(__bf16*, __bf16*, _Float16*)");
  CHECK(profile.summary({TimeUnit::automatic, false}).gpu_activities[0].name ==
        "_ZN2ns5scaleIfEEvPT_i");
}

TEST_CASE("a name too long for the demangler is still readable, and apart from its siblings") {
  MadeUpWindow window;
  for (const char last : {'f', 'd'})
    window.kernel("_ZN7cutlass6KernelIJ" + std::string(2000, 'i') + last + "EEEvv", 1, 0, 30);
  const auto rows = window.stop(100).summary().gpu_activities;
  REQUIRE(rows.size() == 2);
  CHECK_THAT(rows[0].name, has_text("cutlass::Kernel<"));
}

TEST_CASE("a handed-over operation that had finished lies before the call that handed it over") {
  MadeUpWindow window;
  constexpr core::ClockId clock{9};
  constexpr std::int64_t second = 1'000'000'000;
  window.add(core::ClockDef{clock, MadeUpWindow::source, "device", second});
  window.call("gpuprof::track", 1, 3 * second, 10);
  window.add(core::Operation{.config = window.kernel_config("k"),
                             .queue = window.queue(1, clock),
                             .correlation = Correlation{1},
                             .length = 500,
                             .queued_before = 2 * second,
                             .handed_over = true,
                             .ended_before_call = true});
  CHECK(test::end_of(window.stop(4 * second).activities().at(0)) == 3 * second + 10);
}
