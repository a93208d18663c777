// Graphs, default streams, memory and faults on a real GPU. Each case needs a process of its own.
#include <iostream>
#include <map>
#include <set>
#include <thread>

#include "backends/cuda/gpu_rig.hpp"
#include "support/files.hpp"

using namespace gpuprof;
using namespace std::chrono_literals;
using example::check;
using test::Gpu;

TEST_CASE_METHOD(Gpu, "a graph from before any window is whole in each, and runs between them",
                 "[old_graph]") {
  const test::Graph graph = graph_of(100);
  for (int window = 0; window < 3; ++window) {
    graph.launch();
    const Profile profile = record([&] {
      GPUPROF_SCOPE("replay");
      for (int n = 0; n < 50; ++n) graph.launch();
    });
    CHECK(test::kernels_in(profile) == 5000);
    CHECK(profile.scope("replay").kernels == 5000);
    CHECK_FALSE(profile.activities().at(0).captured_in);
    CHECK(test::says(profile, "graph_predates_attach"));
    graph.launch();
    check(cudaDeviceSynchronize());
    if (window != 0) CHECK(detach());
    graph.launch();
  }
}

TEST_CASE_METHOD(
    Gpu,
    "a graph's nodes are under the launching scope and the capturing one, in later windows too",
    "[captured]") {
  std::optional<test::Graph> graph;
  const Profile captured = record([&] {
    graph.emplace(first.get(), [&] {
      GPUPROF_SCOPE("model");
      kernels::spin(first.get(), 0);
      GPUPROF_SCOPE(std::string("layer"));
      kernels::spin(first.get(), 0);
      check(cudaMemsetAsync(data.get(), 0, 64, first.get()));
      check(cudaMemcpyAsync(pinned + 16, data.get(), 64, cudaMemcpyDeviceToHost, first.get()));
    });
  });
  CHECK(captured.activities().empty());
  for (int window = 0; window < 2; ++window) {
    const Profile profile = record([&] {
      GPUPROF_SCOPE("step");
      graph->launch();
      graph->launch();
    });
    std::cout << profile.scopes();
    CHECK(profile.scope("step").operations == 8);
    CHECK(profile.scope({"step", "model"}).kernels == 4);
    CHECK(profile.scope("layer").operations == 6);
    CHECK(profile.scope("layer").copies == 2);
    CHECK(profile.activities().at(1).scope == ScopePath{"step"});
    CHECK(profile.activities().at(1).captured_in == ScopePath{"model", "layer"});
  }
}

TEST_CASE_METHOD(Gpu, "a capture survives a start and a stop in its middle", "[capture]") {
  const auto mode = GENERATE(cudaStreamCaptureModeGlobal, cudaStreamCaptureModeThreadLocal,
                             cudaStreamCaptureModeRelaxed);
  check(cudaStreamBeginCapture(first.get(), mode));
  kernels::spin(first.get(), 0);
  REQUIRE(profile_start(options));
  kernels::spin(second.get(), 100'000'000);  // so that the stop has to wait
  kernels::spin(first.get(), 0);
  const Profile during = profile_stop();
  kernels::spin(first.get(), 0);
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  REQUIRE(cudaStreamEndCapture(first.get(), &graph) == cudaSuccess);
  check(cudaGraphInstantiate(&executable, graph, 0));

  test::require_complete(during);
  CHECK(test::kernels_in(during) == 1);
  CHECK(test::kernels_in(record([&] { check(cudaGraphLaunch(executable, first.get())); })) == 3);
}

#if CUDART_VERSION >= 13000
TEST_CASE_METHOD(Gpu, "each round of a conditional node is listed", "[conditional]") {
  auto* counter = reinterpret_cast<int*>(data.get());
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  record([&] {
    check(cudaGraphCreate(&graph, 0));
    cudaGraphNodeParams node{cudaGraphNodeTypeConditional};
    check(cudaGraphConditionalHandleCreate(&node.conditional.handle, graph, 1,
                                           cudaGraphCondAssignDefault));
    node.conditional.type = cudaGraphCondTypeWhile;
    node.conditional.size = 1;
    cudaGraphNode_t added = nullptr;
    check(cudaGraphAddNode(&added, graph, nullptr, nullptr, 0, &node));
    check(cudaStreamBeginCaptureToGraph(first.get(), node.conditional.phGraph_out[0], nullptr,
                                        nullptr, 0, cudaStreamCaptureModeGlobal));
    kernels::count_round(first.get(), node.conditional.handle, counter, 5);
    check(cudaStreamEndCapture(first.get(), nullptr));
    check(cudaGraphInstantiate(&executable, graph, 0));
  });
  const auto run = [&] {
    check(cudaMemsetAsync(counter, 0, sizeof *counter, first.get()));
    check(cudaGraphLaunch(executable, first.get()));
    check(cudaStreamSynchronize(first.get()));
  };
  run();
  const Profile profile = record(run);
  CHECK(test::kernels_in(profile) == 5);

  CHECK(detach());
  run();
}
#endif

TEST_CASE_METHOD(Gpu, "each thread's default stream is a stream of its own", "[per_thread]") {
  const Profile profile = record([&] {
    const auto work = [&](const std::string& name) {
      GPUPROF_SCOPE(name);
      kernels::spin(cudaStreamPerThread, 20'000'000);
      cudaMemsetAsync(data.get(), 0, 64, cudaStreamPerThread);
      cudaStreamSynchronize(cudaStreamPerThread);
    };
    const std::jthread one(work, "one");
    const std::jthread two(work, "two");
  });
  std::set<std::uint64_t> streams;
  for (const char* name : {"one", "two"}) {
    const auto activities = profile.scope(name).activities;
    REQUIRE(activities.size() == 2);
    CHECK(activities[0].stream == activities[1].stream);
    streams.insert(activities[0].stream);
  }
  CHECK(streams.size() == 2);
  for (const Wait& wait : profile.waits()) CHECK(streams.contains(wait.stream.value()));
}

TEST_CASE_METHOD(Gpu, "allocations of every sort have their scope, and scopes their peak",
                 "[memory]") {
  constexpr std::size_t mebibyte = 1 << 20;
  const Profile profile = record([&] {
    GPUPROF_SCOPE("all");
    void* kept = nullptr;
    check(cudaMalloc(&kept, 8 * mebibyte));
    for (int n = 1; n <= 3; ++n) {
      GPUPROF_SCOPE("scratch");
      void* memory = nullptr;
      check(cudaMallocAsync(&memory, n * mebibyte, first.get()));
      check(cudaFreeAsync(memory, first.get()));
    }
    {
      GPUPROF_SCOPE("pinned");
      void* memory = nullptr;
      check(cudaMallocHost(&memory, 64 * mebibyte));
      check(cudaFreeHost(memory));
    }
    check(cudaFree(kept));
    GPUPROF_SCOPE("mapped");
    const CUmemAllocationProp properties{.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                         .location = {CU_MEM_LOCATION_TYPE_DEVICE, 0}};
    CUmemGenericAllocationHandle handle = 0;
    CUdeviceptr address = 0;
    REQUIRE(DRIVER(cuMemCreate)(&handle, 4 * mebibyte, &properties, 0) == CUDA_SUCCESS);
    DRIVER(cuMemAddressReserve)(&address, 4 * mebibyte, 0, 0, 0);
    for (int n = 0; n < 2; ++n) {
      DRIVER(cuMemMap)(address, 4 * mebibyte, 0, handle, 0);
      DRIVER(cuMemUnmap)(address, 4 * mebibyte);
    }
  });
  std::cout << profile.scopes();
  CHECK(profile.scope("all").memory.value().peak_bytes == 11 * mebibyte);
  CHECK(profile.scope("scratch").memory.value().peak_bytes == 3 * mebibyte);
  CHECK(profile.scope("scratch").memory.value().allocated_bytes == 6 * mebibyte);
  CHECK(profile.scope("pinned").memory.value().allocations == 0);
  CHECK(profile.scope("mapped").memory.value().peak_bytes == 4 * mebibyte);
  CHECK(profile.allocations().size() == 7);
}

TEST_CASE_METHOD(
    Gpu, "managed memory's migrations add up to its size, under the kernel that caused them",
    "[managed]") {
  constexpr int count = 1 << 20;
  prepare(options);
  float* managed = nullptr;
  check(cudaMallocManaged(reinterpret_cast<void**>(&managed), count * sizeof(float)));
  std::fill_n(managed, count, 0.0F);
  const auto round = [&] {
    {
      GPUPROF_SCOPE("device");
      kernels::increment(first.get(), managed, count);
      check(cudaDeviceSynchronize());
    }
    for (int n = 0; n < count; ++n) managed[n] += 1;
  };
  round();
  for (int window = 0; window < 2; ++window) {
    const Profile profile = record(round);
    std::cout << profile.scopes();
    std::map<std::string, std::uint64_t> bytes;
    for (const ActivityStats& row : profile.summary().gpu_activities)
      bytes[row.name] = row.bytes.value();
    CHECK(bytes["[Unified Memory Memcpy HtoD]"] == count * sizeof(float));
    CHECK(bytes["[Unified Memory Memcpy DtoH]"] == count * sizeof(float));
    CHECK(profile.scope("device").own_activities.size() == 2);
    round();
  }
  CHECK(detach());
  round();
  CHECK(managed[count - 1] == 12);
}

TEST_CASE("a kernel that faults is reported at once, with what was launched", "[fault]") {
  kernels::increment(nullptr, nullptr, 0);
  check(cudaDeviceSynchronize());
  Options options = test::with_backend("cuda");
  options.stop_timeout = 1h;
  REQUIRE(profile_start(options));
  {
    GPUPROF_SCOPE("bad");
    kernels::increment(nullptr, nullptr, 1);
  }
  Profile profile;
  std::thread([&] { profile = profile_stop(); }).join();  // a thread without a context
  CHECK_THAT(test::diagnostic(profile, "kernel_fault").value().message, has_text("error 700"));
  CHECK(profile.scope("bad").activities.at(0).timing == Timing::invalid);
  CHECK(cudaDeviceSynchronize() == cudaErrorIllegalAddress);
}

TEST_CASE_METHOD(Gpu, "a snapshot of a stream has what has finished, while the device stays busy",
                 "[live]") {
  const test::TemporaryFolder folder;
  options.stream_to = folder / "stream";
  options.keep_last = 1h;
  const Profile whole = record([&] {
    for (int n = 0; n < 200; ++n) kernels::spin(first.get(), 1'000'000);
    CHECK(test::kernels_in(snapshot(10s)) == 200);
    *pinned = 0;
    kernels::wait_for_host(first.get(), pinned);
    CHECK(test::says(snapshot(50ms), "records_held"));
    CHECK(test::kernels_in(Profile::load(folder / "stream")) == 200);
    *pinned = 1;
  });
  CHECK(test::kernels_in(whole) == 201);
  CHECK(test::kernels_in(Profile::load(folder / "stream")) == 201);
}
