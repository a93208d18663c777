#include <unistd.h>

#include <thread>

#include "backends/cuda/cupti_library.hpp"
#include "backends/cuda/fake_records.hpp"
#include "backends/cuda/fake_session.hpp"
#include "support/declared.hpp"
#include "support/files.hpp"

using namespace gpuprof;
using namespace std::chrono_literals;
using namespace fake_records;
using test::FakeCudaSession;

#if CUPTI_API_VERSION >= 26
using LatestCopy = CUpti_ActivityMemcpy6;
#else
using LatestCopy = CUpti_ActivityMemcpy5;
#endif

TEST_CASE("a window declares CUDA's facts and the role of each call") {
  FakeCudaSession session(settings(27U));
  REQUIRE(session.start().code == Status::Code::ok);
  launch(2);
  call(3, copy_id);
  test::check_declared(session.stop(), "cuda");
}

TEST_CASE("kernels, copies and fills arrive whole, under their scope, on CUDA 12 and 13") {
  FakeCudaSession session(settings(GENERATE(19U, 24U, 27U, 130000U, 130001U)));
  REQUIRE(session.start().code == Status::Code::ok);
  {
    GPUPROF_SCOPE("work");
    call(1, name_query_id, driver);
    launch(2);
    call(3, copy_id);
    const std::uint64_t time = now();
    emit(LatestCopy{.kind = CUPTI_ACTIVITY_KIND_MEMCPY,
                    .copyKind = CUPTI_ACTIVITY_MEMCPY_KIND_HTOD,
                    .srcKind = CUPTI_ACTIVITY_MEMORY_KIND_PINNED,
                    .dstKind = CUPTI_ACTIVITY_MEMORY_KIND_DEVICE,
                    .bytes = 5'000'000'000,
                    .start = time,
                    .end = time + 10,
                    .contextId = 1,
                    .streamId = 13,
                    .correlationId = 99,
                    .runtimeCorrelationId = 3});
    call(4, CUPTI_DRIVER_TRACE_CBID_cuMemcpyHtoD_v2, driver);
    emit(CUpti_ActivityMemcpyPtoP4{.kind = CUPTI_ACTIVITY_KIND_MEMCPY2,
                                   .copyKind = CUPTI_ACTIVITY_MEMCPY_KIND_PTOP,
                                   .bytes = 64,
                                   .start = time,
                                   .end = time + 10,
                                   .srcDeviceId = 1,
                                   .dstDeviceId = 0,
                                   .correlationId = 4});
  }
  call(5, CUPTI_DRIVER_TRACE_CBID_cuMemsetD8Async, driver);
  emit(CUpti_ActivityMemset4{.kind = CUPTI_ACTIVITY_KIND_MEMSET,
                             .bytes = 32,
                             .start = now(),
                             .end = now() + 10,
                             .correlationId = 5,
                             .memoryKind = CUPTI_ACTIVITY_MEMORY_KIND_MANAGED});
  const Profile profile = session.stop();
  test::require_complete(profile);

  const auto found = test::launched(profile);
  REQUIRE(found.size() == 4);
  CHECK(found[0].name == "spin(long)");
  CHECK(found[0].duration_ns == 1234);
  CHECK(found[0].grid == Dim3{3, 4, 5});
  CHECK(found[0].block == Dim3{6, 7, 8});
  CHECK(found[0].registers == 40U);
  CHECK(found[0].static_shared_bytes == 256U);
  CHECK(found[0].dynamic_shared_bytes == 512U);
  CHECK(found[0].device_name == "Fake GPU B");
  CHECK(found[0].start_ns >= test::call_with(profile, 2).start_ns);
  CHECK(std::pair(found[0].context, found[1].context) ==
        std::pair<std::uint64_t, std::uint64_t>(2, 1));
  CHECK(found[1].name == "[CUDA memcpy HtoD]");
  CHECK(found[1].bytes == 5'000'000'000U);
  CHECK(found[1].source_memory == MemoryKind::pinned);
  CHECK(found[2].kind == ActivityKind::copy_ptop);
  CHECK(found[2].source_device == 1U);
  CHECK(found[2].destination_device == 0U);
  CHECK(found[3].name == "[CUDA memset]");
  CHECK(found[3].destination_memory == MemoryKind::managed);
  CHECK(profile.scope("work").operations == 3);
  CHECK(test::call_names(profile) == std::vector<std::string>{"cudaLaunchKernel", "cudaMemcpyAsync",
                                                              "cuMemcpyHtoD", "cuMemsetD8Async"});
  CHECK_THAT(profile.trace().text(), has_text("Src Dev"));
}

TEST_CASE("stop waits for a running kernel, and gives up at the deadline") {
  FakeCudaSession session(settings());
  const bool finishes = GENERATE(true, false);
  Options options;
  options.stop_timeout = finishes ? 60s : 30ms;
  session.start(options);
  launch(1);
  call(2);
  void* running = emit(kernel(2, 0, 0), false);
  const std::jthread device([&, start = now()] {
    while (fake_cupti::enabled_kinds().contains(CUPTI_ACTIVITY_KIND_MEMORY2))
      std::this_thread::sleep_for(5ms);
    if (finishes) fake_cupti::finish_kernel(running, start, now());
  });
  const Profile profile = session.stop();
  CHECK(profile.completeness().pending == (finishes ? 0 : 1));
  CHECK(profile.completeness().kept == (finishes ? 4 : 3));
}

TEST_CASE("zero and reversed stamps are flagged, and a length of zero is kept") {
  FakeCudaSession session(settings());
  Options options;
  options.stop_timeout = 0ms;
  session.start(options);
  for (std::uint32_t id = 1; id <= 4; ++id) call(id);
  const std::uint64_t time = now();
  emit(kernel(1, 0, 0));
  emit(kernel(2, time, time - 1));
  emit(kernel(3, 0, time));
  emit(kernel(4, time, time, nullptr));
  const Profile profile = session.stop();
  CHECK(profile.completeness().invalid == 3);
  CHECK(test::launched(profile).at(3).duration_ns == 0);
  CHECK(test::launched(profile).at(3).name == "[CUDA kernel]");
}

TEST_CASE("where disabling kernels would block, they stay on and other windows' work is left out") {
  const std::uint32_t version = GENERATE(24U, 130000U, 130001U);
  FakeCudaSession session(settings(version));
  std::uint32_t id = 0;
  for (int window = 0; window < 20; ++window) {
    void* warm_up = emit(kernel(++id, 0, 0), false);
    session.start();
    for (int n = 0; n < window % 3; ++n) launch(++id);
    if (warm_up != nullptr) fake_cupti::finish_kernel(warm_up, now(), now());
    const Profile profile = session.stop();
    launch(++id);
    CHECK(profile.activities().size() == static_cast<std::size_t>(window % 3));
    test::require_complete(profile);
  }
  CHECK(fake_cupti::disabled_kernels() == (version == cuda_13_0));
  CHECK(fake_cupti::enabled_kinds().empty() == (version == cuda_13_0));
  CHECK_FALSE(fake_cupti::got_dirty_buffer());
}

TEST_CASE("a call from before the window is not the window's") {
  FakeCudaSession session(settings());
  if (GENERATE(false, true)) session->prepare({});
  fake_cupti::make_call({runtime, copy_id, 1}, [&] { session.start(); });
  CHECK(session.stop().api_calls().empty());
}

TEST_CASE("correlation ids that wrap around still join") {
  FakeCudaSession session(settings());
  session.start();
  for (const std::uint32_t id : {0xfffffffeU, 0xffffffffU, 1U, 2U}) {
    GPUPROF_SCOPE(std::to_string(id));
    launch(id);
  }
  const auto found = test::launched(session.stop());
  REQUIRE(found.size() == 4);
  CHECK(found[2].correlation == 0x100000001);
  CHECK(found[2].scope == ScopePath{"1"});
}

TEST_CASE("a name's address may be reused for another name") {
  FakeCudaSession session(settings());
  std::string name = "first";
  session.start();
  launch(1, name.c_str());
  cuptiActivityFlushAll(0);
  name = "other";
  launch(2, name.c_str());
  CHECK(session.stop().summary().gpu_activities.size() == 2);
}

TEST_CASE("many buffers arrive whole, and a kernel with its launch takes under 64 bytes") {
  constexpr std::uint32_t launches = 20'000;
  FakeCudaSession session(settings());
  session.start();
  for (std::uint32_t id = 50'000'000; id < 50'000'000 + launches; ++id) {
    const std::uint64_t time = now();
    fake_cupti::make_call({runtime, launch_id, id});
    emit(kernel(id, time + 5000, time + 25'000));
  }
  const Profile profile = session.stop();
  CHECK(profile.completeness().kept == std::uint64_t{2} * launches);
  const test::TemporaryFolder folder;
  profile.save(folder / "many");
  CHECK(std::filesystem::file_size(folder / "many") / launches < 64);
}

TEST_CASE("what CUPTI drops or refuses is reported") {
  auto refusing = settings();
  refusing.refused_kind = CUPTI_ACTIVITY_KIND_MEMSET;
  FakeCudaSession session(refusing);
  session.start();
  fake_cupti::drop(7);
  const Profile profile = session.stop();
  CHECK(profile.completeness().dropped == 7);
  CHECK(test::says(profile, "vendor_dropped"));
  CHECK(test::says(profile, "cupti_failed"));
}

TEST_CASE("after a fatal error the window says so, and the next attaches again") {
  FakeCudaSession session(settings());
  session.start();
  launch(1);
  fake_cupti::fail_fatally("out of device memory");
  CHECK_THAT(test::diagnostic(session.stop(), "cupti_fatal").value().message,
             has_text("out of device memory"));
  session.start();
  launch(1);
  CHECK(session.stop().activities().size() == 1);
}

TEST_CASE("when CUPTI cannot be had, scopes go on and the profile has cause and fix") {
  auto chosen = settings();
  std::string code;
  std::optional<test::Variable> library;
  SECTION("another tool has it") {
    chosen.subscribe_result = CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    chosen.other_subscriber = "CUPTI for Kineto";
    code = "cupti_busy";
  }
  SECTION("it cannot start") {
    chosen.subscribe_result = CUPTI_ERROR_UNKNOWN;
    code = "cupti_failed";
  }
  SECTION("its version is not known") {
    chosen.version = GENERATE(18U, 140000U);
    code = "cupti_missing";
  }
  SECTION("the chosen library is absent, or is another") {
    library.emplace("GPUPROF_CUPTI_LIBRARY", GENERATE("/nonexistent/libcupti.so", "libm.so.6"));
    code = "cupti_missing";
  }
  FakeCudaSession session(chosen);
  CHECK(session.start().code == Status::Code::degraded);
  { GPUPROF_SCOPE("host"); }
  const Profile profile = session.stop();
  CHECK_FALSE(test::diagnostic(profile, code).value().fix.empty());
  CHECK_FALSE(profile.complete());
  CHECK(profile.scope("host").calls == 1);
  if (code != "cupti_busy") return;
  CHECK(fake_cupti::calls_since_subscribe_failed() == 0);
  if (CUPTI_API_VERSION >= 130000)
    CHECK_THAT(test::diagnostic(profile, code).value().message, has_text("Kineto"));
}

TEST_CASE("a client that takes the buffers over between windows does not empty the next") {
  FakeCudaSession session(settings());
  session.start();
  session.stop();
  cuptiActivityRegisterCallbacks(nullptr, nullptr);
  session.start();
  launch(1);
  CHECK(session.stop().activities().size() == 1);
}

TEST_CASE("CUPTI's warnings are passed on, and leave the profile complete") {
  FakeCudaSession session(settings());
  session.start();
  fake_cupti::warn("the semaphore pool is nearly full");
  const Profile profile = session.stop();
  CHECK_THAT(test::diagnostic(profile, "cupti_message").value().message, has_text("semaphore"));
  CHECK(profile.complete());
}

TEST_CASE("metrics are not listed through a CUPTI whose driver cannot start") {
  FakeCudaSession session(settings());
  const auto backend = cuda::make_backend();
  std::vector<Diagnostic> diagnostics;
  REQUIRE(backend->attach(true, diagnostics));
  fake_driver::device_count = 0;
  CHECK_THROWS_WITH(backend->parts().counters->metrics("GH100"), has_text("--query-metrics"));
}

TEST_CASE("CUPTI 13 is passed over only where every GPU is older than Turing") {
  const test::TemporaryFolder folder;
  const auto add_gpu = [&](const std::string& address, const char* id) {
    std::filesystem::create_directories(folder / ("nvidia/" + address));
    test::write_file(folder / ("nvidia/" + address + "/device"), id);
    return cuda::has_only_gpus_before_turing(folder / "nvidia");
  };
  CHECK_FALSE(cuda::has_only_gpus_before_turing(folder / "nvidia"));
  CHECK(add_gpu("0000:01:00.0", "0x1db5\n"));        // a V100
  CHECK_FALSE(add_gpu("0000:02:00.0", "0x1eb8\n"));  // a T4
}

#if CUPTI_API_VERSION >= 26
TEST_CASE("a batch counts as its copies, and decompression and lazy loading are recorded") {
  FakeCudaSession session(settings());
  session.start();
  {
    GPUPROF_SCOPE("work");
    call(1, copy_id);
    emit(CUpti_ActivityMemcpy6{.kind = CUPTI_ACTIVITY_KIND_MEMCPY,
                               .copyKind = CUPTI_ACTIVITY_MEMCPY_KIND_HTOD,
                               .bytes = 32768,
                               .start = now(),
                               .end = now() + 10,
                               .correlationId = 1,
                               .copyCount = 8});
    call(2, copy_id);
    emit(CUpti_ActivityMemDecompress{.kind = CUPTI_ACTIVITY_KIND_MEM_DECOMPRESS,
                                     .correlationId = 2,
                                     .sourceBytes = 99,
                                     .start = now(),
                                     .end = now() + 10});
    fake_cupti::make_call({runtime, launch_id, 3}, [] {
      std::this_thread::sleep_for(2ms);
      emit(CUpti_ActivityOverhead3{.kind = CUPTI_ACTIVITY_KIND_OVERHEAD,
                                   .overheadKind = CUPTI_ACTIVITY_OVERHEAD_LAZY_FUNCTION_LOADING,
                                   .objectKind = CUPTI_ACTIVITY_OBJECT_THREAD,
                                   .objectId = {.pt = {0, static_cast<std::uint32_t>(gettid())}},
                                   .start = now() - 1'000'000,
                                   .end = now(),
                                   .correlationId = 3,
                                   .overheadData = std::malloc(1)});
      std::this_thread::sleep_for(1ms);
    });
  }
  const Profile profile = session.stop();
  test::require_complete(profile);
  CHECK(profile.scope("work").copies == 8);
  CHECK(test::launched(profile).at(0).name == "[CUDA memcpy HtoD] batch");
  CHECK(test::launched(profile).at(1).name == "[CUDA decompression]");
  CHECK(test::launched(profile).at(1).bytes == 99U);
  CHECK_THAT(profile.api_trace().text(), has_text("[CUDA lazy loading]"));
  CHECK(profile.summary().api_calls.size() == 2);  // its time is part of the launch's
}
#endif
