#include "analysis/critical_path/paths.hpp"
#include "support/files.hpp"
#include "support/made_up.hpp"
#include "support/readers.hpp"

namespace {

using namespace gpuprof;
using test::MadeUpWindow;
using test::outline;

constexpr core::SourceId source = MadeUpWindow::source;

core::Correlation id(std::uint64_t number) {
  return core::Correlation{number};
}

/// Two passes through "step", each of which launches a kernel and leaves without waiting.
Profile two_steps() {
  MadeUpWindow window;
  window.begin("step", 10);
  window.call("cudaLaunchKernel", 1, 20, 10);
  window.end(40);
  window.kernel("void ns::scale<float>(float*)", 1, 35, 100, 13);
  window.begin("step", 200);
  window.call("cudaLaunchKernel", 2, 210, 10);
  window.end(230);
  window.kernel("step", 2, 225, 50, 13);
  window.call("cudaDeviceSynchronize", 3, 240, 40);
  return window.stop(300);
}

TEST_CASE("segments have their cause, name, scope and place in every format") {
  const CriticalPath path = two_steps().critical_path();
  CHECK(outline(path) ==
        "host 10, host 10, api_call 10, host 10, host 160, host 10, api_call 10, launch_latency 5, "
        "kernel 50, api_call 5, host 20");
  CHECK(path.bound == Bound::host);
  CHECK(path.by_scope[1].path == ScopePath{"step"});
  CHECK(path.by_scope[1].total_ns == 105);

  const auto json = test::Json::parse(path.json());
  CHECK(json["window_ns"] == 300);
  CHECK(json["bound"] == "host");
  CHECK(json["segments"][8] ==
        test::Json::parse(R"({"kind": "kernel", "name": "step", "start_ns": 225, "duration_ns": 50,
      "scope": ["step"], "device": 0, "stream": 13, "correlation": 2, "inferred": false})"));
  CHECK(test::parse_csv(path.csv()).size() == 2 + 11);
  CHECK_THAT(path.text(), has_text("Host-bound") && has_text("the 10 longest of 11"));
}

TEST_CASE("a scope's path runs from each pass's start to the end of its work") {
  const Profile profile = two_steps();
  CHECK(outline(profile.critical_path({.scope = "step", .scope_call = 1})) ==
        "host 10, api_call 10, launch_latency 5, kernel 100");
  CHECK(profile.critical_path({.scope = "st*"}).window_ns == 125 + 75);
  CHECK(profile.what_if({{"scale", 2}}, {.scope = "step"}).predicted_ns == 75 + 75);
  CHECK_THROWS_WITH(profile.critical_path({.scope = "solve"}),
                    has_text("no pass through a scope named \"solve\""));
  CHECK_THROWS_WITH(profile.gaps({.scope = "step", .scope_call = 3}),
                    has_text("the last is number 2"));
}

TEST_CASE("slack is what a kernel can grow by before the window does") {
  const Profile profile = two_steps();
  const std::vector<KernelSlack> kernels = profile.critical_path().kernels;
  REQUIRE(kernels.size() == 2);
  CHECK((kernels[0].name == "step" && kernels[0].min_slack_ns == 0 &&
         kernels[0].gain_if_halved_ns == 25));
  CHECK((kernels[1].on_path_ns == 0 && kernels[1].min_slack_ns == 90));
  CHECK(profile.what_if({{"ns::scale", 100.0 / 190}}).predicted_ns == 300);
  CHECK(profile.what_if({{"ns::scale", 100.0 / 200}}).predicted_ns == 310);
}

TEST_CASE("a what-if names a kernel or a scope, and says so when it is not clear") {
  const Profile profile = two_steps();
  CHECK(profile.what_if({{"kernel:step", 2}}).predicted_ns == 275);
  CHECK(profile.what_if({{"scope:step", 5}}).predicted_ns == 300 - 105 * 4 / 5);
  CHECK_THROWS_WITH(profile.what_if({{"step", 2}}), has_text("kernel:step or scope:step"));
  CHECK_THROWS_WITH(profile.what_if({{"cale", 2}}), has_text("no kernel, copy or scope named"));
  CHECK_THROWS_WITH(profile.what_if({{"scale", 0}}), has_text("at least 0.001"));
}

TEST_CASE("merged windows, totals and empty profiles tile too") {
  const test::TemporaryFolder folder;
  two_steps().save(folder / "one");
  const Profile merged = two_steps() + Profile::load_totals(folder / "one") + two_steps();
  test::require_consistent(merged);
  CHECK(test::time_of(merged.critical_path().by_cause, Cause::untraced) == 300);
  CHECK_THAT(merged.critical_path().text(), has_text("summary_only"));
  test::require_consistent(Profile());
  CHECK(Profile().critical_path().text() == "No time was recorded.\n");
  CHECK(outline(MadeUpWindow().stop(50).critical_path()) == "host 50");
}

TEST_CASE("a loop of queries is one wait") {
  const bool has_results = GENERATE(true, false);
  MadeUpWindow window;
  window.call("cudaLaunchKernel", 1, 0, 10);
  window.kernel("k", 1, 15, 100, 13);
  for (std::int64_t start = 20; start <= 120; start += 10) {
    window.add(core::Call{source, window.string("cudaStreamQuery"), id(start), core::Stamp{start},
                          4, has_results ? std::optional(start < 120 ? 600 : 0) : std::nullopt});
  }
  CHECK(outline(window.stop(124).critical_path()) ==
        "api_call 10, launch_latency 5, kernel 100, api_call* 9");
}

TEST_CASE("a stream that has overlapped the default stream is not tied to it") {
  const bool overlaps = GENERATE(false, true);
  MadeUpWindow window;
  window.call("cudaLaunchKernel", 1, 0, 10);
  window.kernel("first", 1, 15, 5000, 7);
  window.call("cudaLaunchKernel", 2, 10, 10);
  window.kernel("second", 2, overlaps ? 25 : 5020, 6000, 13);
  CHECK(outline(window.stop(20).critical_path()) ==
        (overlaps ? "api_call 10, api_call 10, launch_latency 5, kernel 6000"
                  : "api_call 10, launch_latency 5, kernel 5000, stream_wait 5, kernel 6000"));
}

TEST_CASE("a graph's nodes follow each other across its streams, and a wait covers them all") {
  MadeUpWindow window;
  window.call("cudaGraphLaunch", 1, 0, 10);
  window.kernel("first", 1, 15, 100, 13);
  window.kernel("second", 1, 118, 50, 14);
  window.call("cudaStreamSynchronize", 2, 10, 162);
  window.add(core::Wait{source, id(2), WaitKind::host_for_stream, 1, 13});
  CHECK(outline(window.stop(172).critical_path()) ==
        "api_call 10, launch_latency 5, kernel 100, stream_wait* 3, kernel 50, api_call 4");
}

TEST_CASE("out of order, only wait lists, barriers and user events order commands") {
  MadeUpWindow window;
  window.add(core::SourceDef{source, "opencl", "OpenCL"});
  const core::QueueId queue{99};
  window.add(core::QueueDef{queue, source, 0, 5, 1, {}, true});
  const auto enqueue = [&](const char* name, std::uint64_t call, std::int64_t at,
                           std::int64_t start, std::int64_t length) {
    window.call("clEnqueueNDRangeKernel", call, at, 10);
    window.add(
        core::Operation{window.kernel_config(name), queue, id(call), core::Stamp{start}, length});
  };
  window.call("clCreateUserEvent", 1, 0, 10);
  window.add(core::Signal{source, id(1), 77});
  enqueue("gated", 2, 10, 105, 100);
  window.add(core::Wait{source, id(2), WaitKind::stream_for_event, 0, 1, 77});
  enqueue("free", 3, 20, 35, 68);
  window.call("clEnqueueBarrier", 4, 30, 10);
  window.add(core::Wait{source, id(4), WaitKind::barrier, 0, 1});
  enqueue("after", 5, 40, 207, 10);
  window.call("clSetUserEventStatus", 6, 100, 2);
  window.add(core::Signal{source, id(6), 77});
  CHECK(outline(window.stop(102).critical_path({.top = 0})) ==
        "api_call 10, api_call 10, api_call 10, api_call 10, api_call 10, host 50, stream_wait 5, "
        "kernel 100, queue_gap 2, kernel 10");
}

TEST_CASE("the path follows a worker that the main thread waits for, and no bystander") {
  const bool bystander = GENERATE(false, true);
  MadeUpWindow window;
  window.begin("backward", 1'000'000);
  window.end(2'000'000);
  std::uint64_t call = 0;
  for (std::int64_t at = bystander ? 50'000 : 1'050'000; at < (bystander ? 2'900'000 : 2'000'000);
       at += 100'000) {
    window.begin("operator", at, 2);
    window.call("cudaLaunchKernel", ++call, at + 10, 10, 2);
    window.kernel("k", call, at + 30, 10, 13);
    window.end(at + 40'000, 2);
  }
  window.begin("optimiser", 2'000'000);
  window.end(3'000'000);
  const Profile profile = window.stop(3'000'000);
  std::map<std::string, std::int64_t> by_scope;
  for (const ScopeTime& row : profile.critical_path().by_scope)
    by_scope[row.path.empty() ? "" : row.path[0]] = row.total_ns;
  CHECK(by_scope["optimiser"] == 1'000'000);
  CHECK((by_scope["backward"] == 1'000'000) == bystander);
  if (!bystander) CHECK(profile.what_if({{"operator", 2}}).predicted_ns == 3'000'000 - 200'000);
}

TEST_CASE("a thread that joins two workers waits for both, and one that works on for neither") {
  const bool joins = GENERATE(true, false);
  MadeUpWindow window;
  window.begin("main", 0);
  for (const auto& [name, thread, end] :
       {std::tuple("a", 2, 10'000'000), std::tuple("b", 3, 9'900'000)}) {
    window.begin(name, 50'000, thread);
    window.end(end, thread);
  }
  const std::int64_t end = joins ? 10'010'000 : 15'000'000;
  window.end(end);
  const Profile profile = window.stop(end);
  CHECK(profile.what_if({{"a", 2}}).predicted_ns == (joins ? 9'900'000 : end));
  if (joins) CHECK(profile.what_if({{"b", 2}}).predicted_ns == end);
}

TEST_CASE("streams that take turns on a full device are kernel-bound") {
  const std::int64_t length = GENERATE(10'000, 1'000'000);
  MadeUpWindow window;
  const core::LaunchConfigId config =
      window.config({.kind = ActivityKind::kernel, .name = window.string("k"), .grid = Dim3{64}});
  for (std::int64_t launch = 0; launch < 40; ++launch) {
    window.call("cudaLaunchKernel", launch + 1, launch * 1000, 1000);
    window.add(core::Operation{config, window.queue(13 + launch % 2), id(launch + 1),
                               core::Stamp{30'000 + launch * (length + 1000)}, length});
  }
  const Profile profile = window.stop(40'000);
  CHECK(test::time_of(profile.critical_path().by_cause, Cause::kernel) == 40 * length);
  CHECK(profile.what_if({{"k", 2}}).predicted_ns == profile.duration_ns() - 20 * length);
  CHECK_THAT(profile.advice().text(), !has_text("serial_streams"));
}

TEST_CASE("a wait without a record survives a device clock that is ahead") {
  MadeUpWindow window;
  window.call("cudaLaunchKernel", 1, 0, 5000);
  window.kernel("k", 1, 10'000, 80'000, 13);
  window.call(GENERATE("cudaDeviceSynchronize", "cudaStreamSynchronize"), 2, 6000, 83'000);
  CHECK(window.stop(95'000).critical_path().bound == Bound::kernel);
}

TEST_CASE("waits without records are for one stream after another") {
  MadeUpWindow window;
  window.call("cudaLaunchKernel", 1, 0, 10);
  window.kernel("long", 1, 30, 1000, 13);
  window.call("cudaLaunchKernel", 2, 10, 10);
  window.kernel("short", 2, 40, 900, 14);
  window.call("cudaStreamSynchronize", 3, 20, 1015);
  window.call("cudaStreamSynchronize", 4, 1035, 5);
  CHECK(window.stop(2000).what_if({{"long", 2}}).predicted_ns == 2000 - 95);
}

TEST_CASE("a slow free is the host's time, even if it waited") {
  MadeUpWindow window;
  window.call("cudaLaunchKernel", 1, 0, 5000);
  window.kernel("k", 1, 7000, 15'000, 13);
  window.call("cudaFree", 2, 5000, 630'000);
  const Profile profile = window.stop(635'000);
  CHECK(profile.critical_path().bound == Bound::host);
  CHECK_THAT(profile.advice().text(), !has_text("compilation"));
}

TEST_CASE("host time in a join belongs to the joined range") {
  MadeUpWindow window;
  window.add(core::RangeBegin{core::Stamp{0}, core::RangeId{1}, "job"});
  window.add(core::JoinBegin{{core::Stamp{10}}, core::RangeId{1}}, 2);
  window.end(90, 2);
  window.add(core::RangeEnd{core::Stamp{100}, core::RangeId{1}});
  const Profile profile = window.stop(100);
  CHECK(profile.critical_path().by_scope[0].path == ScopePath{"job"});
  CHECK(profile.critical_path().by_scope[0].total_ns == 80);
  CHECK(profile.critical_path({.scope = "job"}).window_ns == 100);
}

/// Launches take 4 us, and block while 100 kernels are unfinished.
Profile full_queue(std::int64_t kernel_ns) {
  MadeUpWindow window;
  std::vector<std::int64_t> ends;
  std::int64_t now = 0;
  for (std::uint64_t call = 1; call <= 600; ++call) {
    const std::int64_t end = std::max(now + 4000, call > 100 ? ends[call - 101] + 2000 : 0);
    window.call("cudaLaunchKernel", call, now, end - now);
    const std::int64_t start = std::max(end, ends.empty() ? 0 : ends.back()) + 1000;
    window.kernel("k", call, start, kernel_ns, 13);
    ends.push_back(start + kernel_ns);
    now = end;
  }
  return window.stop(now);
}

TEST_CASE("launches that a full queue holds up get shorter with the kernels") {
  CHECK(full_queue(40'000).critical_path().bound == Bound::kernel);
  CHECK(full_queue(40'000).what_if({{"k", 2}}).predicted_ns == full_queue(20'000).duration_ns());
}

TEST_CASE("a background thread that ends last takes the path only if it goes on for long") {
  const auto bound_with = [](std::int64_t beats) {
    MadeUpWindow window;
    window.call("cudaLaunchKernel", 1, 1'000, 1'000);
    window.kernel("k", 1, 2'000, 995'000, 13);
    window.call("cudaDeviceSynchronize", 2, 3'000, 995'000);
    for (std::int64_t beat = 0; beat < beats; ++beat) {
      window.begin("tick", beat * 100'000, 2);
      window.end((beat + 1) * 100'000, 2);
    }
    return window.stop(beats * 100'000 + 10).critical_path().bound;
  };
  CHECK(bound_with(11) == Bound::kernel);
  CHECK(bound_with(30) == Bound::host);
}

TEST_CASE("waits that form a cycle are survived") {
  MadeUpWindow window;
  window.call("cudaEventSynchronize", 1, 0, 50);
  window.add(core::Wait{source, id(1), WaitKind::host_for_event, 1, {}, 5, 9});
  window.call("cudaEventRecord", 2, 60, 10);
  window.add(core::Signal{source, id(2), 5, 1, {}, 9});
  test::require_consistent(window.stop(100));
}

TEST_CASE("real captures tile, and the gate's workload on an H200 is kernel-bound") {
  for (const char* name : {"format-1", "format-1-run", "cuda-waits", "core-use", "gate-base"}) {
    CAPTURE(name);
    test::require_consistent(Profile::load(test::data_file(name + std::string(".gpuprof"))));
  }
  CHECK(Profile::load(test::data_file("gate-base.gpuprof")).critical_path().bound == Bound::kernel);
}

}  // namespace
