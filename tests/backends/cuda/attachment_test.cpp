// Graphs, memory, faults and detaching, against a CUPTI that behaves as the real one was seen to.
#include <thread>

#include "backends/cuda/driver.hpp"
#include "backends/cuda/fake_records.hpp"
#include "backends/cuda/fake_session.hpp"
#include "backends/cuda/vendor_threads.hpp"
#include "support/files.hpp"

using namespace gpuprof;
using namespace std::chrono_literals;
using namespace fake_records;
using fake_cupti::driver_call;
using fake_cupti::graph_event;
using test::FakeCudaSession;

namespace {

void replay_node(std::uint32_t correlation, std::uint64_t node) {
  const std::uint64_t start = now();
  CUpti_ActivityKernel9 record = kernel(correlation, start, start + 1000);
  record.graphNodeId = node;
  emit(record);
}

bool traces_kernels() {
  return fake_cupti::enabled_kinds().contains(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
}

[[maybe_unused]] void wait_for_stream() {
  driver_call(CUPTI_DRIVER_TRACE_CBID_cuStreamSynchronize);
}

}  // namespace

TEST_CASE(
    "a node is under the scope that launched it, and below that under the one that captured it") {
  FakeCudaSession session(settings());
  session.start();
  {
    GPUPROF_SCOPE("step");
    {
      GPUPROF_SCOPE(std::string("layer"));
      graph_event(CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED, 11);
    }
    GPUPROF_SCOPE("instantiate");
    graph_event(CUPTI_CBID_RESOURCE_GRAPHEXEC_CREATE_STARTING);
    for (const std::uintptr_t node : {21, 22})
      graph_event(CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED, node);
    graph_event(CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED, 21, 11);
    graph_event(CUPTI_CBID_RESOURCE_GRAPHEXEC_CREATED);
    graph_event(CUPTI_CBID_RESOURCE_GRAPHNODE_DESTROY_STARTING, 11);
  }
  const Profile first = session.stop();
  session.start();
  for (const char* name : {"step", "other"}) {
    GPUPROF_SCOPE(name);
    const std::uint32_t id = name[0] == 's' ? 1 : 2;
    call(id);
    replay_node(id, 21);
    replay_node(id, 22);
  }
  const Profile second = session.stop();
  CHECK(second.scope({"step"}).kernels == 2);
  CHECK(second.scope({"step", "layer"}).kernels == 1);
  CHECK(second.scope({"other", "step", "layer"}).activities.at(0).scope == ScopePath{"other"});
  CHECK(second.activities().at(0).captured_in == ScopePath{"step", "layer"});
  CHECK_FALSE(second.activities().at(1).captured_in);
  CHECK(second.scope_calls().size() == 2);
  CHECK((first + second).scope("layer").calls == 1);
  CHECK_FALSE(test::says(second, "graph_predates_attach"));
}

TEST_CASE("records come back although a kernel is always running") {
  auto shared = settings();
  shared.flush_closes_unfinished = false;
  FakeCudaSession session(shared);
  session.start();
  launch(1);
  cuptiActivityFlushAll(0);  // which sets the pace
  void* running = nullptr;
  constexpr std::uint32_t launches = 200;
  for (std::uint32_t id = 2; id <= launches; ++id) {
    call(id);
    void* earlier = std::exchange(running, emit(kernel(id, 0, 0), false));
    if (earlier != nullptr) fake_cupti::finish_kernel(earlier, now(), now() + 1000);
    std::this_thread::sleep_for(2ms);
    cuptiActivityFlushAll(0);
  }
  const Profile so_far = detail::ProfileData::make_profile({session->snapshot(1ms)});
  CHECK(so_far.activities().size() >= launches / 2);
  fake_cupti::finish_kernel(running, now(), now() + 1000);
  CHECK(session.stop().activities().size() == launches);
}

TEST_CASE("each attach turns CUPTI 13's buffers for each thread off") {
  FakeCudaSession session(settings());
  for (int attach = 0; attach < 2; ++attach) {
    session->prepare({});
    CHECK(fake_cupti::shares_buffers_among_threads());
    REQUIRE(session->detach());
  }
}

TEST_CASE("once a graph has been launched, kernels stay traced until the detach") {
  FakeCudaSession session(settings());
  session.start();
  session.stop();
  CHECK_FALSE(traces_kernels());
  session.start();
  driver_call(CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch);
  call(1);
  replay_node(1, 5);
  CHECK(session->detach().code == Status::Code::already_started);
  CHECK(test::says(session.stop(), "graph_predates_attach"));
  CHECK(traces_kernels());
  CHECK(session->detach());
  CHECK(session->detach());
  CHECK(fake_cupti::finalisations() == 1);
  session.start();
  launch(1);
  CHECK(session.stop().activities().size() == 1);
}

TEST_CASE("graphs from several threads get a note under the CUPTI that they break") {
  const std::uint32_t version = GENERATE(24U, 28U, 130001U);
  FakeCudaSession session(settings(version));
  const auto launch_graph = [] { driver_call(CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch); };
  session.start();
  launch_graph();
  CHECK_FALSE(test::says(session.stop(), "cupti_defect"));
  session.start();
  std::thread(launch_graph).join();
  CHECK(test::says(session.stop(), "cupti_defect") == (version == 28));
}

TEST_CASE("an old CUPTI is never finalised") {
  FakeCudaSession session(settings(22));
  session->prepare({});
  CHECK_THAT(session->detach().message, has_text("before 12.5"));
  CHECK(fake_cupti::finalisations() == 0);
}

#ifndef __SANITIZE_THREAD__  // whose own thread counts as the program's
TEST_CASE("gpuprof detaches unasked only where that is safe") {
  const std::string blocker = GENERATE("", "option", "grace", "prepared", "thread", "busy",
                                       "contexts", "green context", "capture", "old capture");
  auto chosen = settings(blocker == "green context" ? 130200 : cuda_13_0);
  chosen.green_contexts = blocker == "green context" ? 1 : 0;
  chosen.contexts = blocker == "contexts" ? 2 : 1;
  FakeCudaSession session(chosen);
  Options options;
  options.auto_detach = blocker != "option";
  options.detach_after = blocker == "grace" ? 1h : 0h;
  std::jthread other;
  if (blocker == "thread") {
    other = std::jthread([](const std::stop_token& token) {
      while (!token.stop_requested()) std::this_thread::sleep_for(1ms);
    });
  }
  session.start(options);
  launch(1);
  const Profile profile = session.stop();
  if (blocker == "thread")
    CHECK_THAT(test::diagnostic(profile, "stays_attached").value().fix,
               has_text("gpuprof::detach()"));
  if (blocker == "prepared") session->prepare(options);
  if (blocker == "capture") driver_call(CUPTI_DRIVER_TRACE_CBID_cuStreamBeginCapture_v2);
  if (blocker == "old capture") graph_event(CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED, 1);
  fake_driver::busy = blocker == "busy";
  for (int round = 0; round < 3; ++round, std::this_thread::sleep_for(25ms)) wait_for_stream();
  INFO(blocker);
  if (!blocker.empty()) CHECK(fake_cupti::finalisations() == 0);

  if (blocker == "option" || blocker == "grace" || blocker == "prepared" || blocker == "contexts" ||
      blocker == "green context")
    return;
  other = {};
  fake_driver::busy = false;
  driver_call(CUPTI_DRIVER_TRACE_CBID_cuStreamEndCapture);
  test::wait_until([] { return wait_for_stream(), !fake_cupti::subscribed(); });
  CHECK(fake_cupti::finalisations() == 1);
}
#endif

TEST_CASE("1000 windows of 10 kernels each report exactly 10, also with a detach between any two") {
  FakeCudaSession session(settings());
  for (std::uint32_t window = 0; window < 1000; ++window) {
    session.start();
    for (std::uint32_t id = 1; id <= 10; ++id) launch(window * 10 + id);
    REQUIRE(session.stop().activities().size() == 10);
    if (window % 7 == 0) REQUIRE(session->detach());
  }
}

TEST_CASE("a faulted kernel ends the wait, and is invalid, not pending") {
  FakeCudaSession session(settings());
  Options options;
  options.stop_timeout = 24h;
  session.start(options);
  call(1);
  emit(kernel(1, 0, 0), false);
  const int error = GENERATE(700, 721, 810, 911);
  fake_driver::fault = static_cast<CUresult>(error);
  const Profile profile = session.stop();
  CHECK_THAT(test::diagnostic(profile, "kernel_fault").value().message,
             has_text("error " + std::to_string(error)));
  CHECK(profile.completeness().invalid == 1);
}

TEST_CASE("a flush that blocks does not hold the stop, and its late buffer harms no later window") {
  FakeCudaSession session(settings());
  Options options;
  options.stop_timeout = 10ms;
  session.start(options);
  launch(1);
  fake_cupti::block_flushes(true);
  const Profile blocked = session.stop();
  fake_cupti::block_flushes(false);
  CHECK(test::says(blocked, "cupti_blocked"));
  session.start();
  launch(2);
  const Profile next = session.stop();
  test::require_complete(next);
  CHECK(next.activities().size() == 1);
}

TEST_CASE("a kernel that never ends does not make buffers pile up without bound") {
  FakeCudaSession session(settings());
  session.start();
  call(1);
  emit(kernel(1, 0, 0), false);
  std::uint32_t id = 1;
  while (id < 800) {
    launch(++id);
    cuptiActivityFlushAll(0);  // closes a buffer
  }
  test::wait_until([&] {
    return detail::ProfileData::make_profile({session->snapshot(0ms)}).completeness().pending == 1;
  });
  CHECK(session.stop().activities().size() == 800);
}

TEST_CASE(
    "allocations, mappings and migrations arrive, the last under the kernel that was running") {
  FakeCudaSession session(settings());
  session.start();
  const auto migrate = [](std::uint64_t start) {
    emit(CUpti_ActivityUnifiedMemoryCounter2{
        .kind = CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER,
        .counterKind = CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD,
        .value = 4096,
        .start = start,
        .end = start + 10,
        .dstId = 1});
  };
  {
    GPUPROF_SCOPE("work");
    driver_call(CUPTI_DRIVER_TRACE_CBID_cuMemAllocManaged);
    call(1);
    emit(CUpti_ActivityMemory3{
        .kind = CUPTI_ACTIVITY_KIND_MEMORY2,
        .memoryOperationType = CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_ALLOCATION,
        .memoryKind = CUPTI_ACTIVITY_MEMORY_KIND_MANAGED,
        .correlationId = 1,
        .address = 16,
        .bytes = 1000,
        .timestamp = now()});
    for (const std::uint32_t id : {2U, 3U}) {
      const cuMemMap_params range{CUdeviceptr{id} * 100, 100, 0, id};
      driver_call(CUPTI_DRIVER_TRACE_CBID_cuMemMap, &range, id);
    }
    const cuMemUnmap_params both{200, 200};
    driver_call(CUPTI_DRIVER_TRACE_CBID_cuMemUnmap, &both, 4);
    call(5);
    const std::uint64_t start = now();
    emit(kernel(5, start, start + 1000));
    migrate(start + 500);
    migrate(start + 2000);
    migrate(start - 60'000'000'000);
  }
  const Profile profile = session.stop();
  test::require_complete(profile);
  CHECK(profile.scope("work").memory.value().peak_bytes == 1200);
  CHECK(profile.allocations().at(2).freed_ns.has_value());
  CHECK(profile.scope("work").activities.at(1).name == "[Unified Memory Memcpy HtoD]");
  CHECK(profile.scope(ScopePath{}).operations == 1);
}

TEST_CASE("mapped memory counts once, and only if it is this process's device memory") {
  FakeCudaSession session(settings());
  std::uint32_t id = 0;
  const auto map = [&](CUdeviceptr address, std::size_t bytes, CUmemGenericAllocationHandle of) {
    const cuMemMap_params range{address, bytes, 0, of};
    driver_call(CUPTI_DRIVER_TRACE_CBID_cuMemMap, &range, ++id);
  };
  const auto unmap = [&](CUdeviceptr address) {
    const cuMemUnmap_params range{address, 1000};
    driver_call(CUPTI_DRIVER_TRACE_CBID_cuMemUnmap, &range, ++id);
  };
  session->prepare({});
  map(1000, 1, 1);
  session.start();
  {
    GPUPROF_SCOPE("work");
    map(2000, 1, 1);  // a second address for memory from before the window
    map(3000, 2, fake_driver::host_handle);
    map(4000, 4, fake_driver::multicast_handle);
    CUmemGenericAllocationHandle handle = 2;
    const cuMemCreate_params result{&handle};
    driver_call(CUPTI_DRIVER_TRACE_CBID_cuMemImportFromShareableHandle, &result, ++id);
    map(5000, 8, handle);
    unmap(5000);
    driver_call(CUPTI_DRIVER_TRACE_CBID_cuMemCreate, &result, ++id);
    map(5000, 16, handle);
    map(6000, 16, handle);
    unmap(5000);
    map(7000, 32, 3);
    unmap(6000);
    map(8000, 1, 4);
  }
  const Profile profile = session.stop();
  CHECK(profile.scope("work").memory.value().allocated_bytes == 16 + 32 + 1);
  CHECK(profile.scope("work").memory.value().peak_bytes == 16 + 32);
  CHECK(profile.allocations().at(0).memory == MemoryKind::pinned);
}

TEST_CASE("a kernel whose module launches from the device gets a note") {
  const std::string cubin = test::read_file(test::data_file("device-graph-launch.cubin"));
  FakeCudaSession session(settings());
  const auto is_noted = [&](const char* kernel) {
    session.start();
    launch(1, kernel);
    return test::says(session.stop(), "device_launches");
  };
  session->prepare({});
  const char* parent = "_Z6parentP14CUgraphExec_st";
  for (std::size_t size = 0; size < 600; ++size) fake_cupti::load_module(cubin.substr(0, size));
  CHECK_FALSE(is_noted(parent));
  fake_cupti::load_module(cubin);
  CHECK(is_noted(parent));
  CHECK_FALSE(is_noted("_Z4spinl"));
}

TEST_CASE("peer copies are ruled out only if both the process and the machine have one GPU") {
  const cuda::Driver driver;
  const test::TemporaryFolder folder;
  const std::string listing = folder / "gpus";
  const auto lone = [&](int visible, bool initialised = true) {
    fake_driver::initialised = initialised;
    fake_driver::device_count = visible;
    return driver.has_lone_gpu(listing.c_str());
  };
  CHECK_FALSE(lone(1));  // as under WSL
  std::filesystem::create_directory(listing);
  CHECK_FALSE(lone(1));
  std::filesystem::create_directory(listing + "/0000:01:00.0");
  CHECK(lone(1));
  CHECK_FALSE(lone(1, false));
  CHECK_FALSE(lone(2));  // its MIG instances
  std::filesystem::create_directory(listing + "/0000:02:00.0");
  CHECK_FALSE(lone(1));  // CUDA_VISIBLE_DEVICES
  CHECK_FALSE(lone(2));
}

TEST_CASE("a thread that CUPTI starts does not share the one core of a pinned caller") {
  const auto count_cores = [] {
    cpu_set_t cores{};
    sched_getaffinity(0, sizeof cores, &cores);
    return CPU_COUNT(&cores);
  };
  remember_cores();
  const int all = count_cores();
  if (all == 1) WARN("skipped the pinning: there is one core");
  int of_vendor = 0;
  int afterwards = 0;
  std::thread([&] {
    cpu_set_t one{};
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
    cuda::VendorThreads().during([&] {
      std::thread([&] { of_vendor = count_cores(); }).join();
      return 0;
    });
    afterwards = count_cores();
  }).join();
  CHECK(of_vendor == all);
  CHECK(afterwards == 1);
}
