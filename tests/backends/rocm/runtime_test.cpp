// AMD's real HIP runtime on the simulated device, whose log is the oracle.
#include <gpuprof/catch2.hpp>

#include <atomic>
#include <map>
#include <mutex>
#include <shared_mutex>

#include "backends/rocm/kernels.hpp"
#include "fakes/fake_roctx.hpp"
#include "hip_device.hpp"
#include "simulated_hsa/log.hpp"
#include "support/profiles.hpp"

using namespace gpuprof;
using namespace gpuprof::expect;
using namespace test;
using example::check;
using simulated_hsa::Entry;

extern "C" void hipRegisterTracerCallback(int (*)(std::uint32_t, std::uint32_t, void*));

namespace {

struct Rig {
  Rig() {
    check(hipSetDevice(0));
    stream = example::make_stream();
    kernels::tagged(stream.get(), 0);
    check(hipDeviceSynchronize());
    simulated_hsa::take_log();
  }

  template <class Work>
  Profile record(Work&& work) {
    Profile profile = test::record(options, work);
    require_complete(profile);
    return profile;
  }

  Options options = with_backend("rocm");
  example::Stream stream{nullptr, hipStreamDestroy};
};

template <class Work>
hipGraphExec_t graph_of(hipStream_t stream, Work&& work) {
  hipGraph_t graph = nullptr;
  hipGraphExec_t executable = nullptr;
  check(hipStreamBeginCapture(stream, hipStreamCaptureModeThreadLocal));
  work();
  check(hipStreamEndCapture(stream, &graph));
  check(hipGraphInstantiate(&executable, graph, nullptr, nullptr, 0));
  return executable;
}

ActivityKind kind_of(const Entry& entry) {
  if (entry.kind != "copy") return entry.kind == "fill" ? ActivityKind::fill : ActivityKind::kernel;
  if (entry.from < 0) return ActivityKind::copy_htod;
  return entry.to < 0             ? ActivityKind::copy_dtoh
         : entry.to == entry.from ? ActivityKind::copy_dtod
                                  : ActivityKind::copy_ptop;
}

}  // namespace

TEST_CASE_METHOD(Rig, "four threads on two devices, with graphs, match the simulator's log") {
  constexpr int threads = 4;
  constexpr int rounds = 20;
  struct Lane {
    example::Stream stream = example::make_stream();
    example::DeviceArray<char> memory = example::device_array<char>(1 << 20);
    char* pinned = nullptr;
    hipGraphExec_t graph = nullptr;
  };
  // Each operation says whose it is: a kernel by its tag, and a transfer by its size.
  const auto size = [](std::size_t lane, std::size_t sort) {
    return 4096 * (1 + lane) + 256 * sort;
  };
  std::vector<Lane> lanes;
  for (int index = 0; index < threads; ++index) {
    check(hipSetDevice(index % 2));
    Lane& lane = lanes.emplace_back();
    check(hipHostMalloc(reinterpret_cast<void**>(&lane.pinned), 1 << 20, 0));
    lane.graph = graph_of(lane.stream.get(), [&] {
      for (int node = 0; node < 3; ++node) kernels::tagged(lane.stream.get(), 100 + index);
    });
  }
  simulated_hsa::take_log();

  // HIP 6.0 mixes up a kernel's arguments if a graph launches it while another thread does.
  std::shared_mutex launching;
  const auto work = [&](int index) {
    const Lane& lane = lanes[index];
    hipStream_t own = lane.stream.get();
    check(hipSetDevice(index % 2));
    GPUPROF_SCOPE("lane " + std::to_string(index));
    for (unsigned round = 1; round <= rounds; ++round) {
      check(hipMemcpyAsync(lane.memory.get() + 512, lane.pinned + 256, size(index, 0),
                           hipMemcpyDefault, own));
      check(hipMemsetAsync(lane.memory.get(), 1, size(index, 1), own));
      {
        const std::shared_lock lock(launching);
        kernels::tagged(own, index, {round, 2, 3}, {32, 2, 1}, std::size_t{8} * round);
      }
      check(hipMemcpyAsync(lane.memory.get() + (1 << 19), lane.memory.get(), size(index, 2),
                           hipMemcpyDeviceToDevice, own));
      check(hipMemcpyAsync(lane.pinned, lane.memory.get(), size(index, 3), hipMemcpyDeviceToHost,
                           own));
      GPUPROF_SCOPE("graph");
      const std::scoped_lock lock(launching);
      check(hipGraphLaunch(lane.graph, own));
    }
  };
  const Profile profile = record([&] {  // nothing waits but the stop
    std::vector<std::jthread> running(threads);
    for (int index = 0; index < threads; ++index) running[index] = std::jthread(work, index);
  });

  std::vector<Entry> log = simulated_hsa::take_log();
  std::ranges::sort(log, {}, &Entry::start_ns);
  REQUIRE(log.size() == std::size_t{8} * threads * rounds);
  REQUIRE(profile.activities().size() == log.size());
  std::vector<std::int64_t> offsets;
  std::vector<std::pair<std::int64_t, std::int64_t>> engine_offsets;
  std::map<std::uint64_t, int> lane_of_stream;
  for (int index = 0; index < threads; ++index) {
    const std::string name = "lane " + std::to_string(index);
    const std::vector<Activity> found = profile.scope(name).activities;
    auto activity = found.begin();
    for (const Entry& entry : log) {
      const bool in_graph = entry.tag >= 100;
      if ((entry.kind == "kernel" ? entry.tag % 100 : static_cast<int>(entry.bytes / 4096) - 1) !=
          index)
        continue;
      REQUIRE(activity != found.end());
      CAPTURE(index, activity - found.begin(), activity->name);
      REQUIRE(activity->kind == kind_of(entry));
      REQUIRE(activity->bytes.value_or(0) == entry.bytes);
      REQUIRE(activity->device == static_cast<std::uint64_t>(entry.device));
      REQUIRE(activity->device_name == (entry.device == 0 ? "Simulated GPU A" : "Simulated GPU B"));
      REQUIRE(activity->scope == (in_graph ? ScopePath{name, "graph"} : ScopePath{name}));
      REQUIRE(lane_of_stream.try_emplace(activity->stream, index).first->second == index);
      REQUIRE(*activity->start_ns >= *call_with(profile, activity->correlation).start_ns - 5000);
      const std::int64_t early = static_cast<std::int64_t>(entry.start_ns) - *activity->start_ns;
      const std::int64_t late = static_cast<std::int64_t>(entry.end_ns) - end_of(*activity);
      if (entry.queue != 0) {
        REQUIRE(early == late);
        offsets.push_back(early);
      } else {
        engine_offsets.emplace_back(early, late);
      }
      if (entry.kind == "kernel")
        REQUIRE(activity->name == "device::tagged(int, int const volatile*)");
      if (entry.kind == "kernel" && !in_graph) {
        REQUIRE(activity->block == Dim3{entry.group[0], entry.group[1], entry.group[2]});
        REQUIRE(activity->grid == Dim3{entry.items[0] / entry.group[0],
                                       entry.items[1] / entry.group[1], entry.items[2]});
        REQUIRE(activity->static_shared_bytes == kernels::static_shared_bytes);
        REQUIRE(*activity->static_shared_bytes + *activity->dynamic_shared_bytes ==
                entry.shared_bytes);
      }
      ++activity;
    }
    CHECK(activity == found.end());
  }
  CHECK(lane_of_stream.size() == threads);
  CHECK(std::ranges::max(offsets) - std::ranges::min(offsets) < 5000);
  // The runtime's time for a copy engine's work includes the barrier that hands the stream to it.
  for (const auto& [early, late] : engine_offsets) {
    REQUIRE(early >= std::ranges::min(offsets) - 5000);
    REQUIRE(late <= std::ranges::max(offsets) + 5000);
  }
}

TEST_CASE_METHOD(Rig, "copies get their direction from where the memory is") {
  const auto here = example::device_array<char>(4096);
  check(hipSetDevice(1));
  const auto there = example::device_array<char>(4096);
  check(hipSetDevice(0));
  std::vector<char> pageable(4096);
  const Profile profile = record([&] {
    check(hipMemcpy(here.get(), pageable.data(), 100, hipMemcpyDefault));
    check(hipMemcpy(pageable.data(), here.get(), 200, hipMemcpyDefault));
    check(hipMemcpyPeer(there.get(), 1, here.get(), 0, 256));
  });
  const auto found = launched(profile);
  REQUIRE(found.size() == 3);
  CHECK(std::tuple(found[0].name, found[0].bytes, found[0].source_memory, found[0].stream) ==
        std::tuple("[HIP memcpy HtoD]", 100U, MemoryKind::pageable, 0U));
  CHECK(std::tuple(found[1].kind, found[1].bytes) == std::tuple(ActivityKind::copy_dtoh, 200U));
  CHECK(std::tuple(found[2].kind, found[2].source_device, found[2].destination_device) ==
        std::tuple(ActivityKind::copy_ptop, 0U, 1U));
  CHECK(call_names(profile) == std::vector<std::string>{"hipMemcpy", "hipMemcpy", "hipMemcpyPeer"});
  CHECK_THAT(profile, synchronises(2));
}

TEST_CASE_METHOD(Rig,
                 "a graph's copies and fills are no kernels, and its branches do not overlap") {
  const example::Stream other = example::make_stream();
  const auto memory = example::device_array<char>(8192);
  std::array<hipEvent_t, 2> events{};
  for (hipEvent_t& event : events) check(hipEventCreate(&event));
  hipGraphExec_t graph = graph_of(stream.get(), [&] {
    check(hipMemsetAsync(memory.get(), 1, 4096, stream.get()));
    check(hipEventRecord(events[0], stream.get()));
    check(hipStreamWaitEvent(other.get(), events[0], 0));
    for (int node = 0; node < 8; ++node)
      kernels::tagged(node % 2 == 0 ? stream.get() : other.get(), node);
    check(hipEventRecord(events[1], other.get()));
    check(hipStreamWaitEvent(stream.get(), events[1], 0));
    check(hipMemcpyAsync(memory.get() + 4096, memory.get(), 4096, hipMemcpyDeviceToDevice,
                         stream.get()));
  });
  // Without a wait for the device, some runtimes keep a branch's records to themselves.
  const Profile unwaited =
      test::record(options, [&] { check(hipGraphLaunch(graph, stream.get())); });
  CHECK(says(unwaited, "records_held") == (unwaited.activities().size() != 10));
  check(hipDeviceSynchronize());
  simulated_hsa::take_log();

  const Profile profile = record([&] {
    for (int launch = 0; launch < 3; ++launch) check(hipGraphLaunch(graph, stream.get()));
    check(hipDeviceSynchronize());
  });
  CHECK(profile.activities().size() == simulated_hsa::take_log().size());
  CHECK_THAT(profile, launches(24));
  std::vector<Activity> found = profile.activities();
  CHECK(std::ranges::count(found, "[HIP memset]", &Activity::name) == 3);
  std::ranges::sort(found, {}, &Activity::start_ns);
  std::map<std::uint64_t, std::int64_t> ends;
  for (const Activity& activity : found)
    CHECK(std::exchange(ends[activity.stream], end_of(activity)) <= *activity.start_ns);
}

TEST_CASE_METHOD(Rig, "a copy engine's work that the host waits for has its times") {
  constexpr std::size_t bytes = 4 << 20;
  const auto memory = example::device_array<char>(bytes);
  std::vector<char> pageable(bytes);
  char* pinned = nullptr;
  check(hipHostMalloc(reinterpret_cast<void**>(&pinned), bytes, 0));
  char* host = GENERATE(false, true) ? pinned : pageable.data();
  const bool waits_later = GENERATE(false, true);
  CAPTURE(host == pinned, waits_later);
  simulated_hsa::take_log();
  const Profile profile = record([&] {
    for (const hipMemcpyKind way : {hipMemcpyHostToDevice, hipMemcpyDeviceToHost}) {
      kernels::tagged(stream.get(), 1);
      check(hipDeviceSynchronize());
      kernels::tagged(stream.get(), 2);
      const auto [to, from] = way == hipMemcpyHostToDevice ? std::pair(memory.get(), host)
                                                           : std::pair(host, memory.get());
      check(waits_later ? hipMemcpyAsync(to, from, bytes, way, stream.get())
                        : hipMemcpy(to, from, bytes, way));
      check(hipStreamSynchronize(stream.get()));
    }
  });
  std::int64_t logged_ns = 0;
  for (const Entry& entry : simulated_hsa::take_log())
    logged_ns +=
        entry.kind == "copy" ? static_cast<std::int64_t>(entry.end_ns - entry.start_ns) : 0;
  std::int64_t recorded_ns = 0;
  for (const Activity& activity : profile.activities())
    recorded_ns += activity.bytes ? activity.duration_ns.value() : 0;
  CHECK(recorded_ns >= logged_ns - 10);
  int version = 0;
  check(hipRuntimeGetVersion(&version));
  // Earlier versions add a barrier, and pageable memory is copied in several pieces.
  if (version >= 70'200'000 && host == pinned) CHECK(recorded_ns <= logged_ns + 10);
  check(hipHostFree(pinned));
}

TEST_CASE_METHOD(Rig, "a failed call has its result and no work, and stays the last error") {
  void* memory = &options;
  const Profile profile = record([&] {
    CHECK(hipMalloc(&memory, std::size_t{1} << 50) == hipErrorOutOfMemory);
    CHECK(hipGetLastError() == hipErrorOutOfMemory);
    kernels::tagged(stream.get(), 1, 1, 5000);
    CHECK(hipGetLastError() != hipSuccess);
    kernels::tagged(stream.get(), 1, 1, 5000);
  });
  CHECK(hipGetLastError() != hipSuccess);
  CHECK(profile.activities().empty());
  CHECK(profile.allocations().empty());
  CHECK(profile.api_calls().at(0).result == hipErrorOutOfMemory);
}

TEST_CASE_METHOD(Rig, "a getter is recorded 1000 times, unless all calls are asked for") {
  options.api_calls = GENERATE(ApiCalls::adaptive, ApiCalls::all);
  const Profile profile = test::record(options, [&] {
    for (int n = 0, count = 0; n < 1500; ++n) check(hipGetDeviceCount(&count));
  });
  test::require_complete(profile);
  const ApiStats row = profile.summary().api_calls.at(0);
  CHECK(row.partial == (options.api_calls == ApiCalls::adaptive));
  CHECK(row.calls == (row.partial ? 1000 : 1500));
}

TEST_CASE_METHOD(Rig, "a stop leaves a capture alone, and captured launches are no work") {
  const example::Stream other = example::make_stream();
  const Profile profile = record([&] {
    kernels::tagged(other.get(), 1);
    check(hipStreamBeginCapture(stream.get(), hipStreamCaptureModeGlobal));
    kernels::tagged(stream.get(), 2);
  });
  CHECK_THAT(profile, launches(1));
  hipGraph_t graph = nullptr;
  std::size_t nodes = 0;
  check(hipStreamEndCapture(stream.get(), &graph));
  check(hipGraphGetNodes(graph, nullptr, &nodes));
  CHECK(nodes == 1);
}

TEST_CASE_METHOD(Rig, "a kernel that does not end is pending, beside what did end") {
  const example::Stream other = example::make_stream();
  int go = 0;
  options.stop_timeout = 2s;
  const Profile profile = test::record(options, [&] {
    kernels::tagged(stream.get(), 1, 7, 1, 0, &go);
    kernels::tagged(other.get(), 2);
  });
  CHECK(profile.completeness().pending == 1);
  const auto found = launched(profile);
  REQUIRE(found.size() == 2);
  CHECK(std::tuple(found[0].timing, found[0].name, found[0].grid) ==
        std::tuple(Timing::pending, found[1].name, Dim3{7}));

  options.stop_timeout = 1min;
  CHECK_THAT(record([&] {
               __atomic_store_n(
                   &go, 1,
                   __ATOMIC_RELEASE);  // its record comes in this window, and is not its own
               kernels::tagged(stream.get(), 3);
             }),
             launches(1));
}

TEST_CASE_METHOD(Rig, "default streams, and one that is destroyed, are flushed too") {
  const Profile profile = record([&] {
    kernels::tagged(nullptr, 1);
    std::jthread([] { kernels::tagged(hipStreamPerThread, 2); }).join();
    kernels::tagged(hipStreamPerThread, 3);
    kernels::tagged(example::make_stream().get(), 4);
  });
  CHECK_THAT(profile, launches(4) && uses_streams(4));
}

TEST_CASE_METHOD(Rig, "windows come and go while threads launch and destroy streams") {
  std::atomic<int> failures{0};
  {
    const auto churn = [&](const std::stop_token& stop) {
      while (!stop.stop_requested()) {
        const example::Stream brief = example::make_stream();
        kernels::tagged(brief.get(), 1);
        failures += hipGetLastError() != hipSuccess ? 1 : 0;
      }
    };
    const std::jthread first(churn);
    const std::jthread second(churn);
    for (int window = 0; window < 50; ++window) {
      const Profile profile = record([&] {
        GPUPROF_SCOPE("own");
        kernels::tagged(stream.get(), 2);
      });
      REQUIRE(profile.scope("own").kernels == 1);
    }
  }
  CHECK(failures == 0);
}

TEST_CASE_METHOD(Rig, "roctx ranges become scopes") {
  const Profile profile = record([&] {
    roctxRangePop();  // of a range from before the window
    const std::uint64_t range = roctxRangeStartA("request");
    roctxRangePushA("outer");
    roctxRangePushA(nullptr);
    kernels::tagged(stream.get(), 1);
    roctxRangePop();
    roctxRangePop();
    std::jthread([&] { roctxRangeStop(range); }).join();
  });
  CHECK(profile.scope({"outer", "(unnamed)"}).kernels == 1);
  CHECK(std::pair(profile.scope("request").calls, profile.scope("request").cut) ==
        std::pair(1UL, 0UL));
}

TEST_CASE_METHOD(Rig,
                 "another tool that takes the hook is named, and the next window has it back") {
  const Profile profile = test::record(options, [] { hipRegisterTracerCallback(nullptr); });
  CHECK(says(profile, "hook_taken"));
  CHECK_THAT(record([&] { kernels::tagged(stream.get(), 1); }), launches(1));
}

TEST_CASE_METHOD(Rig, "a taken hook is noticed before the window ends") {
  test::record(options, [] {
    hipRegisterTracerCallback(nullptr);
    const auto deadline = std::chrono::steady_clock::now() + 30s;
    while (!says(snapshot(), "hook_taken") && std::chrono::steady_clock::now() < deadline)
      std::this_thread::sleep_for(50ms);
    CHECK(says(snapshot(), "hook_taken"));
  });
}

TEST_CASE_METHOD(Rig, "a benchmark runs on the chosen device") {
  BenchmarkOptions settings;
  settings.device = "rocm:1";
  settings.timeout = 1min;
  settings.max_warmup = 0ms;
  settings.max_samples = 2;
  settings.max_time = 1min;
  settings.cold_cache = true;
  const BenchmarkResult result = gpuprof::benchmark(
      "tagged", [] { kernels::tagged(nullptr, 1); }, settings);
  INFO(result.text());
  REQUIRE(result.kernels.size() == 1);
  CHECK(result.devices.at(0).name == "Simulated GPU B");
  int device = -1;
  check(hipGetDevice(&device));
  CHECK(device == 0);
}
