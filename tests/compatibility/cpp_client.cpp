// A C++17 program written against release 0.4. This file is frozen.
// Usage: cpp_client DATA_FOLDER
#include <gpuprof/expect.hpp>
#include <gpuprof/external.hpp>
#include <gpuprof/gpuprof.hpp>
#include <gpuprof/self_test.hpp>

#include <algorithm>
#include <cmath>
#include <sstream>
#include <thread>

#include "check.h"

bool every_function_links();

namespace {

using namespace gpuprof;
using namespace std::chrono_literals;
using Names = std::vector<std::string>;

std::string data_folder;

Profile stored(const std::string& name) {
  return Profile::load(data_folder + "/" + name + ".gpuprof");
}

bool has(const std::string& text, const std::string& part) {
  return text.find(part) != std::string::npos;
}

bool says(const Profile& profile, const std::string& code) {
  const std::vector<Diagnostic> all = profile.diagnostics();
  return std::any_of(all.begin(), all.end(), [&](const auto& one) { return one.code == code; });
}

template <class Call>
bool throws(Call call) {
  try {
    call();
  } catch (const Error&) {
    return true;
  }
  return false;
}

template <class Value>
std::string streamed(const Value& value) {
  std::ostringstream out;
  out << value;
  return out.str();
}

/// A device whose operations take exactly the time that the program gives them.
class ScriptedGpu {
 public:
  void run(const ExternalWork& work, std::uint64_t length_ns) {
    device_.submit(work).finish(ticks_, ticks_ + length_ns);
    ticks_ += length_ns;
  }

 private:
  ExternalDevice device_{{"Scripted GPU", "driver 1", false}};
  std::uint64_t ticks_ = 1000;
};

const Options external{{"external"}};

void recording_options_keep_their_order() {
  const Options options{{"none"},
                        1ms,
                        2,
                        3,
                        true,
                        "file",
                        4ms,
                        true,
                        false,
                        5ms,
                        false,
                        false,
                        {{"m"}, {"k"}, 6, true, {"s"}, 7us}};
  CHECK(options.backends == Names{"none"} && options.stop_timeout == 1ms);
  CHECK(options.buffer_bytes == 2 && options.memory_bytes == 3 && options.opencl_tracked_only);
  CHECK(options.stream_to == "file" && options.keep_last == 4ms && options.summary_only);
  CHECK(!options.auto_detach && options.detach_after == 5ms);
  CHECK(!options.nvtx && !options.unified_memory);
  const CounterOptions& counters = options.counters;
  CHECK(counters.metrics == Names{"m"} && counters.kernels == Names{"k"});
  CHECK(counters.max_launches == 6 && counters.single_pass);
  CHECK(counters.sampled == Names{"s"} && counters.sample_interval == 7us);

  const Options nvtx_alone{{}, {}, 0, 0, false, "", {}, false, false, {}, true, false};
  CHECK(nvtx_alone.nvtx && !nvtx_alone.unified_memory && !nvtx_alone.summary_only);

  const AlwaysOnOptions always{0.25, 2ms, options};
  CHECK(always.budget == 0.25 && always.window == 2ms && always.recording.buffer_bytes == 2);

  const BenchmarkOptions timing{
      1, 2,  3,  Resource::fp64, [] {}, true,   "d", 4ms, 5ms, 0.5, 6ms, 7ms, 8,
      9, 10, 11, 12ms,           false, options};
  CHECK(timing.flops == 1 && timing.bytes == 2 && timing.items == 3);
  CHECK(timing.precision == Resource::fp64 && timing.setup && timing.cold_cache);
  CHECK(timing.device == "d" && timing.min_warmup == 4ms && timing.max_warmup == 5ms);
  CHECK(timing.noise_target == 0.5 && timing.min_time == 6ms && timing.max_time == 7ms);
  CHECK(timing.min_samples == 8 && timing.max_samples == 9 && timing.evaluations_per_sample == 10);
  CHECK(timing.repetitions == 11 && timing.timeout == 12ms && !timing.progress);
  CHECK(timing.recording.buffer_bytes == 2);

  const ExternalDeviceInfo info{"n", "d", true, 2.5, 48, [] {}};
  CHECK(info.name == "n" && info.driver == "d" && info.is_cpu == true);
  CHECK(info.ns_per_tick == 2.5 && info.timestamp_bits == 48 && info.collect);

  const ExternalWork work{"n", ActivityKind::fill, 1, 2, Dim3{3, 4, 5}, Dim3{6}};
  CHECK(work.name == "n" && work.kind == ActivityKind::fill && work.queue == 1 && work.bytes == 2U);
  CHECK(work.grid->x == 3 && work.grid->y == 4 && work.grid->z == 5 && work.block == Dim3{6, 1, 1});
  CHECK(*work.grid != *work.block);
}

void analysis_options_keep_their_order() {
  const Device device{
      "cuda", 1, "n", "d", 2, 3, false, {4, 5, 6, 7, 8, 9}, {{Resource::l2, 1, 2, 3}}};
  CHECK(device.backend == "cuda" && device.index == 1 && device.name == "n" &&
        device.driver == "d");
  CHECK(device.compute_units == 2U && device.memory_bytes == 3U && device.is_cpu == false);
  const UnitLimits& unit = device.unit_limits;
  CHECK(unit.warp_size == 4 && unit.threads == 5 && unit.blocks == 6 && unit.registers == 7);
  CHECK(unit.shared_bytes == 8 && unit.reserved_shared_bytes == 9);
  const Ceiling& ceiling = device.ceilings.at(0);
  CHECK(ceiling.supplied == 1 && ceiling.measured == 2 && ceiling.theoretical == 3);
  CHECK(ceiling.per_second() == 1 && is_memory(ceiling.resource));

  const ReportOptions report{
      TimeUnit::us, false, true,       false, device,
      "s",          1,     {{"k", 3}}, 4,     {{Resource::dram, 5, "cuda:0"}}};
  CHECK(report.time_unit == TimeUnit::us && !report.demangle);
  CHECK(report.gpu_activities && !report.api_calls && report.device->name == "n");
  CHECK(report.scope == "s" && report.scope_call == 1 && report.top == 4);
  CHECK(report.what_if.at(0).name == "k" && report.what_if.at(0).factor == 3);
  const SuppliedCeiling& supplied = report.ceilings.at(0);
  CHECK(supplied.resource == Resource::dram && supplied.per_second == 5 &&
        supplied.device == "cuda:0");

  const ExportOptions exported{1, 2, "s", 3, false, true, "t", 4, {supplied}, true};
  CHECK(exported.start_ns == 1 && exported.end_ns == 2 && exported.scope == "s");
  CHECK(exported.scope_call == 3 && !exported.demangle && exported.progress);
  CHECK(exported.title == "t" && exported.max_events == 4);
  CHECK(exported.ceilings.size() == 1 && exported.for_hta);

  const DiffOptions gate{0.5, 1, 0.25, true, false, true, {"o"}, {"i"}};
  CHECK(gate.fail_over == 0.5 && gate.ignore_under_ns == 1 && gate.run_noise == 0.25);
  CHECK(gate.fail_on_launches && !gate.fail_on_bytes && gate.fail_on_synchronisations);
  CHECK(gate.only == Names{"o"} && gate.ignore == Names{"i"});

  const PeakOptions peak{"d", true, {{Resource::l1, 1}}};
  CHECK(peak.device == "d" && peak.refresh && peak.supplied.at(0).first == Resource::l1);
}

void options_keep_their_defaults() {
  const Options options;
  CHECK(options.backends.empty() && options.stop_timeout == 10s && options.stream_to.empty());
  CHECK(options.buffer_bytes == 64U << 20U && options.memory_bytes == 64U << 20U);
  CHECK(!options.opencl_tracked_only && options.keep_last == 0s && !options.summary_only);
  CHECK(options.auto_detach && options.detach_after == 1s && options.nvtx &&
        options.unified_memory);
  CHECK(options.counters.sample_interval == 200us && options.counters.max_launches == 0);
  CHECK(AlwaysOnOptions{}.budget == 0.01 && AlwaysOnOptions{}.window == 10ms);
  const ReportOptions report;
  CHECK(report.time_unit == TimeUnit::automatic && report.demangle && report.top == 10);
  CHECK(report.gpu_activities && report.api_calls && report.scope_call == 0);
  const ExportOptions exported;
  CHECK(exported.demangle && !exported.progress && exported.max_events == 2'000'000);
  CHECK(DiffOptions{}.fail_over == 0.05 && DiffOptions{}.ignore_under_ns == 100);
}

void names_are_spelled_as_before() {
  const auto is = [](const char* found, std::string_view expected) { return found == expected; };
  CHECK(is(to_string(ActivityKind::copy_htod), "copy_htod") && is_copy(ActivityKind::copy_htod));
  CHECK(is(to_string(MemoryKind::pinned), "pinned") && is(to_string(Timing::pending), "pending"));
  CHECK(is(to_string(WaitKind::barrier), "barrier") && is(to_string(Resource::l2), "l2"));
  CHECK(is(to_string(Cause::queue_gap), "queue_gap") && is(to_string(Bound::launch), "launch"));
  CHECK(is(to_string(BenchmarkResult::Status::threw), "threw"));
  CHECK(parse_resource("tensor_fp8") == Resource::tensor_fp8);
  int next = 0;
  for (const char* name :
       {"summary", "gpu-trace", "api-trace", "scopes", "ranks", "critical-path", "gaps", "advice",
        "roofline", "top-down", "counters", "samples", "estimate"})
    CHECK(parse_view(name) == static_cast<View>(next++));
  next = 0;
  for (const char* name : {"auto", "col", "s", "ms", "us", "ns"})
    CHECK(parse_time_unit(name) == static_cast<TimeUnit>(next++));
  CHECK(parse_format("csv") == Format::csv && throws([] { parse_format("runes"); }));
  CHECK(version() == std::to_string(GPUPROF_VERSION_MAJOR) + "." +
                         std::to_string(GPUPROF_VERSION_MINOR) + "." +
                         std::to_string(GPUPROF_VERSION_PATCH));
}

void windows_record_scopes_and_ranges() {
  CHECK(prepare({{"none"}}).code == Status::Code::ok && !profiling());
  CHECK(profile_start({{"none"}}) && profiling());
  CHECK(profile_start().code == Status::Code::already_started && !detach());
  Range request;
  {
    GPUPROF_SCOPE("outer");
    request = Range("request");
    std::thread([outer = current_scope(), &request] {
      set_thread_name("worker");
      GPUPROF_JOIN(outer);
      GPUPROF_SCOPE(std::string("joined"));
      GPUPROF_JOIN(request.handle());
      GPUPROF_SCOPE("reply");
    }).join();
  }
  request.end();
  CHECK(snapshot().scope("outer").calls == 1 && snapshot(0ms).windows() == 1);
  track(nullptr);
  const Profile first = profile_stop();
  CHECK(first.scope({"outer", "request", "reply"}).calls == 1);
  CHECK(first.scope(ScopePath{"outer", "joined"}).calls == 1);
  CHECK(first.scope_calls().back().thread_name == "worker" && first.completeness().kept == 4);
  CHECK(throws([&] { first.scope("absent"); }) && detach());

  Profile total;
  total += first;
  total.save("cpp_client.gpuprof");
  CHECK((Profile::load("cpp_client.gpuprof") + first).duration_ns() == 2 * first.duration_ns());
  CHECK(Profile::load_totals("cpp_client.gpuprof").scope("reply").calls == 1);
  CHECK(throws([] { Profile::load("absent.gpuprof"); }) && says(profile_stop(), "not_started"));

  CHECK(always_on_start({0.5, 1ms, {{"none"}}}));
  for (int point = 0; point < 4; ++point) quiet_point();
  CHECK(always_on_snapshot().estimate().sampling.value().budget == 0.5);
  CHECK(always_on_stop().estimate().sampling.value().steps == 3);
}

Profile scripted_step() {
  ScriptedGpu gpu;
  const auto step = [&] {
    GPUPROF_SCOPE("step");
    GPUPROF_WORK(6000, 300, Resource::fp64);
    gpu.run({"", ActivityKind::copy_htod, 1, 64}, 1000);
    gpu.run({"_Z4spinl", ActivityKind::kernel, 2, {}, Dim3{8}, Dim3{16, 4}}, 3000);
  };
  return profile(step, external);
}

void device_work_is_recorded() {
  const Profile step = scripted_step();
  const Activity kernel = step.activities().at(1);
  CHECK(step.complete() && kernel.name == "spin(long)" && kernel.duration_ns == 3000);
  CHECK(kernel.scope == ScopePath{"step"} && kernel.device_name == "Scripted GPU");
  CHECK(step.api_calls().at(1).correlation == kernel.correlation);
  CHECK(step.devices().at(0).driver == "driver 1" && !step.clocks().empty());
  CHECK(step.scope("step").gpu_ns == 4000 && step.scope("step").source && step.own_cost_ns() > 0);
  CHECK(step.roofline().scopes.at(0).demand(Resource::fp64)->amount == 6000);

  ExternalDevice gpu({"Calibrated GPU", "", {}, 2});
  CHECK(!gpu.submit({"outside"}) && profile_start(external));
  gpu.calibrate(0, std::chrono::steady_clock::now().time_since_epoch() / 1ns, 7);
  ExternalSpan span;
  span = gpu.submit({"late"});
  ExternalSpan moved(std::move(span));
  moved.finish(10, 60);
  CHECK(profile_stop().activities().at(0).duration_ns == 100);
}

void predicates_decide() {
  using namespace gpuprof::expect;
  using Truth = Outcome::Truth;
  const Profile step = scripted_step();
  const auto truth = [&](const Predicate& predicate) {
    return predicate.check(step.scope("step")).truth;
  };
  CHECK(truth(launches(1, "spin") && copies_to_device(at_least(1)) && copies_bytes(64)) ==
        Truth::holds);
  CHECK(truth(copies_nothing_to_host() && uses_streams(between(2, 3))) == Truth::holds);
  CHECK(truth(has_grid(8) && has_block({16, 4}, "spin") && takes_under(5us)) == Truth::holds);
  CHECK(truth(each_call(launches(at_most(1))) && is_complete()) == Truth::holds);
  CHECK(truth(!launches(1) || copies_to_host(1) || has_grid(Dim3{9})) == Truth::fails);
  for (const Predicate& unseen : {allocates(0), synchronises(1), never_synchronises()})
    CHECK(truth(unseen) == Truth::unknown);
  CHECK(launches(1).match(step) && has(launches(3).description(), "3"));
  CHECK(has(Subject(step.scope("step")).name(), "step"));
}

void views_explain_stored_runs() {
  const Profile add = stored("h100-vector-add");
  const Summary summary = add.summary();
  CHECK(summary.gpu_activities.at(0).time->count == summary.gpu_activities.at(0).calls);
  CHECK(summary.text() == add.report(View::summary).text() && streamed(summary) == summary.text());
  std::ostringstream csv;
  add.trace().write(csv, Format::csv);
  CHECK(csv.str() == add.gpu_trace().csv() && has(csv.str(), "[CUDA memcpy HtoD]"));
  CHECK(has(add.api_trace().json(), "cudaLaunchKernel") && !add.scopes().rows.empty());
  CHECK(add.ranks().rows.size() == 1 && add.advice().findings.size() == 4);
  CHECK(!add.gaps().gaps().empty() &&
        add.gaps().devices.at(0).operations == add.activities().size());

  const Profile busy = stored("h100-kernel-bound");
  const CriticalPath path = busy.critical_path();
  const Segment last = path.segments().back();
  CHECK(path.bound == Bound::kernel && last.start_ns + last.duration_ns == path.window_ns);
  CHECK(busy.what_if({{"kernel:*", 2}}).predicted_ns < path.window_ns * 3 / 4);
  CHECK(!stored("cuda-waits").waits().empty() && !stored("format-1-run").allocations().empty());

  const Profile counted = stored("h100-counters");
  CHECK(!counted.counters().kernels.empty() && counted.roofline().kernels.at(0).roof);
  CHECK(counted.top_down().kernels.at(0).share("retiring") > 0);
  CHECK(!stored("h100-samples").samples().rows.empty());
  CHECK(std::llround(stored("always-on").estimate().gpu_activities.at(0).calls.value) == 368'000);

  const auto exported = [](const Profile& profile, ExportFormat format) {
    std::ostringstream out;
    profile.export_to(out, format);
    return out.str();
  };
  CHECK(has(exported(add, ExportFormat::chrome), "\"traceEvents\""));
  CHECK(has(exported(add, ExportFormat::html), "<html") &&
        has(exported(counted, ExportFormat::svg), "<svg"));
  CHECK(throws([&] { add.export_to("absent/page.html", ExportFormat::html); }));
}

void benchmarks_measure_and_compare() {
  ScriptedGpu gpu;
  BenchmarkOptions options;
  options.flops = 2000;
  options.min_warmup = options.max_warmup = options.min_time = 0ms;
  options.max_time = 10min;
  options.min_samples = options.max_samples = 30;
  options.evaluations_per_sample = 1;
  options.recording = external;
  const BenchmarkResult quick = benchmark(
      "spin", [&] { gpu.run({"spin"}, 1000); }, options);
  CHECK(quick && quick.device_time->median_ns == 1000 && quick.launches == 1);
  CHECK(std::llround(quick.flops_per_second->at_median) == 2'000'000'000);
  CHECK(streamed(quick) == quick.text() && has(quick.json(), "\"real_time\""));

  const auto body = [&](SweepPoint& point) {
    if (point.text("mode") == "off") return point.skip("not wanted");
    point.options.bytes = point.number("scale");
    point.measure([&] { gpu.run({"spin"}, point.integer("ns")); });
    CHECK(point.result().bytes_per_second);
  };
  const BenchmarkResults swept =
      sweep("spin", {{"ns", std::vector{2000}}, {"scale", {0.5}}, {"mode", {"on", "off"}}}, body,
            options);
  CHECK(swept && swept.rows.at(1).status == BenchmarkResult::Status::skipped);
  CHECK(swept.rows.at(0).name == "spin/ns:2000/scale:0.5/mode:on" &&
        streamed(swept) == swept.text());
  CHECK(timings_of({3, 1, 2})->median_ns == 2);

  const Diff slower = diff(quick, swept.rows.at(0));
  CHECK(slower.exit_status() == 1 && slower.rows.at(0).verdict == DiffRow::Verdict::slower);
  CHECK(streamed(slower) == slower.text() && has(slower.markdown(), "|") &&
        has(slower.json(), "\"failed\""));
  BenchmarkResults all;
  (all += quick) += swept;
  CHECK(all.rows.size() == 3 && has(all.json(), "not wanted"));
  CHECK(diff(all, all).gate != DiffRow::Gate::failed);
  CHECK(diff(std::vector{all}, std::vector{all}).gate != DiffRow::Gate::failed);
  quick.save("cpp_client_one.json");
  all.save("cpp_client_all.json");
  CHECK(diff_files("cpp_client_one.json", "cpp_client_all.json").rows.at(0).change == 0);
  CHECK(diff(stored("gate-base"), stored("gate-planted")).exit_status() == 1);
  CHECK(
      diff(std::vector{stored("gate-base")}, std::vector{stored("gate-unchanged")}).exit_status() ==
      0);
}

void devices_are_listed() {
  const std::vector<BackendInfo> all = backends();
  for (const char* name : {"cuda", "opencl", "rocm"})
    CHECK(std::any_of(all.begin(), all.end(), [&](const auto& one) { return one.name == name; }));
  const std::vector<SelfTest> tests = self_test();
  CHECK(std::all_of(tests.begin(), tests.end(), [](const auto& test) { return test.passed(); }));
  CHECK(!SelfTest{{}, {{"name", false, "detail"}}}.passed());
  CHECK(throws([] { peaks({"no such device"}); }) && throws([] { metrics("no such chip"); }));
  const Peaks found{{{stored("h100-counters").devices().at(0)}}};
  CHECK(has(found.json(), "\"dram\"") && streamed(found) == found.text());
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) return 2;
  data_folder = argv[1];
  CHECK(every_function_links());
  recording_options_keep_their_order();
  analysis_options_keep_their_order();
  options_keep_their_defaults();
  names_are_spelled_as_before();
  windows_record_scopes_and_ranges();
  device_work_is_recorded();
  predicates_decide();
  views_explain_stored_runs();
  benchmarks_measure_and_compare();
  devices_are_listed();
  return failures != 0 ? 1 : 0;
} catch (const std::exception& error) {
  fprintf(stderr, "%s\n", error.what());
  return 1;
}
