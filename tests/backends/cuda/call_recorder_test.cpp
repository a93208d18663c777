// API calls, waits and host functions, all of which come from CUPTI's callbacks.
#include <bit>
#include <latch>
#include <thread>

#include "backends/cuda/fake_records.hpp"
#include "backends/cuda/fake_session.hpp"
#include "support/files.hpp"

using namespace gpuprof;
using namespace fake_records;
using fake_cupti::driver_call;
using fake_cupti::is_enabled;
using fake_cupti::make_call;
using test::FakeCudaSession;

namespace {

constexpr CUpti_CallbackId getter_id = CUPTI_RUNTIME_TRACE_CBID_cudaGetDevice_v3020;
constexpr CUpti_CallbackId driver_getter_id = CUPTI_DRIVER_TRACE_CBID_cuCtxGetDevice;

std::atomic<std::uint32_t> last_correlation{0};

void get_device(int times) {
  for (int n = 0; n < times; ++n) {
    make_call({runtime, getter_id, ++last_correlation}, [] {
      make_call({driver, driver_getter_id, ++last_correlation});
    });
  }
}

template <class Parameters>
void call_driver(CUpti_CallbackId id, Parameters& parameters, int result = 0) {
  make_call({driver, id, ++last_correlation, &parameters, result});
}

template <class Handle>
Handle handle_of(std::uintptr_t number) {
  return std::bit_cast<Handle>(number);
}

}  // namespace

TEST_CASE("a runtime call is one call, with its result and without the driver's inside it") {
  FakeCudaSession session(settings());
  session.start();
  make_call({.domain = runtime, .id = launch_id, .correlation = 1, .result = 9},
            [] { driver_call(CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel); });
  driver_call(CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, nullptr, 2);
  const Profile profile = session.stop();
  CHECK(test::call_names(profile) ==
        std::vector<std::string>{"cudaLaunchKernel", "cuLaunchKernel"});
  CHECK(profile.api_calls().at(0).result == 9);
  CHECK_FALSE(fake_cupti::intercepts_every_call());
}

TEST_CASE("a getter is recorded for its first 1000 calls in each window, and then not traced") {
  FakeCudaSession session(settings());
  for (const int calls : {5000, 999, 1000}) {
    session.start();
    get_device(calls);
    CHECK(is_enabled(runtime, getter_id) == (calls <= 1000));
    CHECK(is_enabled(driver, driver_getter_id) == (calls <= 1000));
    const Profile profile = session.stop();
    test::require_complete(profile);

    const test::TemporaryFolder folder;
    profile.save(folder / "saved");
    for (const Profile& read : {profile, Profile::load_totals(folder / "saved")}) {
      const Summary summary = read.summary();
      const bool partial = calls >= 1000;
      REQUIRE(summary.api_calls.size() == 1);
      CHECK(summary.api_calls[0].calls == std::min<std::uint64_t>(calls, 1000));
      CHECK(summary.api_calls[0].partial == partial);
      const auto has = [](const std::string& text, const char* part) {
        return text.find(part) != std::string::npos;
      };
      CHECK(has(summary.text(), "cudaGetDevice  (at least 1000 calls)") == partial);
      CHECK(has(summary.text(), "Options::api_calls") == partial);
      CHECK(has(summary.csv(), "Partial") == partial);
      CHECK(has(summary.json(), partial ? "\"partial\": true" : "partial") == partial);
    }
  }
}

TEST_CASE("with all, getters have no limit, and queries never have one") {
  FakeCudaSession session(settings());
  Options options;
  options.api_calls = GENERATE(ApiCalls::adaptive, ApiCalls::all);
  session.start(options);
  for (int n = 0; n < 1500; ++n)
    make_call({runtime, CUPTI_RUNTIME_TRACE_CBID_cudaEventQuery_v3020, ++last_correlation});
  if (options.api_calls == ApiCalls::all) get_device(1500);
  const Summary summary = session.stop().summary();
  REQUIRE_FALSE(summary.api_calls.empty());
  for (const ApiStats& row : summary.api_calls) CHECK((row.calls == 1500 && !row.partial));
}

TEST_CASE("after the stop, the functions that the program goes on calling are no longer traced") {
  FakeCudaSession session(settings());
  for (int window = 0; window < 2; ++window) {
    session.start();
    call(++last_correlation);
    CHECK(session.stop().api_calls().size() == 1);
    for (int n = 0; n < 100; ++n) {
      call(++last_correlation);
      driver_call(CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch);
    }
    CHECK_FALSE(is_enabled(runtime, launch_id));
    CHECK(is_enabled(driver, CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch));  // detaching depends on it
  }
}

TEST_CASE("a callback stays enabled while another thread sleeps inside its function") {
  FakeCudaSession session(settings());
  session.start();
  std::latch entered(1);
  std::latch released(1);
  std::thread blocked([&] {
    make_call({runtime, launch_id, ++last_correlation}, [&] {
      entered.count_down();
      released.wait();
    });
  });
  entered.wait();
  session.stop();
  for (int n = 0; n < 300; ++n, std::this_thread::sleep_for(1ms)) call(++last_correlation);
  CHECK(is_enabled(runtime, launch_id));
  released.count_down();
  blocked.join();
  CHECK(fake_cupti::missed_returns() == 0);
  test::wait_until([] { return call(++last_correlation), !is_enabled(runtime, launch_id); });
}

TEST_CASE("threads that never stop calling keep their correlation ids, window after window") {
  FakeCudaSession session(settings());
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([](const std::stop_token& stop) {
      while (!stop.stop_requested()) {
        get_device(20);
        call(++last_correlation);
        std::this_thread::sleep_for(50us);
      }
    });
  }
  for (int window = 0; window < 30; ++window) {
    session.start();
    std::this_thread::sleep_for(5ms);
    test::require_complete(session.stop());
    std::this_thread::sleep_for(5ms);
  }
  threads.clear();
  CHECK(fake_cupti::missed_returns() == 0);
}

TEST_CASE("a thread whose calls CUPTI no longer tells apart makes the profile incomplete") {
  FakeCudaSession session(settings());
  session.start();
  std::thread([] {
    make_call({driver, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, 1}, [] {
      cuptiEnableCallback(0, nullptr, driver, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel);
    });
    call(2);
    call(3);
  }).join();
  const Profile profile = session.stop();
  CHECK(test::says(profile, "correlation_repeated"));
  CHECK(profile.api_calls().size() == 2);
  CHECK_FALSE(profile.complete());
}

TEST_CASE("waits come from the arguments of the calls that succeed, outside captures") {
  FakeCudaSession session(settings());
  session.start();
  auto* event = handle_of<CUevent>(0x7000'0000'0000);
  cuEventRecord_params record{event, handle_of<CUstream>(13)};
  cuStreamWaitEvent_params wait{handle_of<CUstream>(14), event};
  call_driver(CUPTI_DRIVER_TRACE_CBID_cuEventRecord, record);
  const std::uint32_t recorded_by = last_correlation;

  driver_call(CUPTI_DRIVER_TRACE_CBID_cuStreamBeginCapture_v2);
  fake_driver::capturing = record.hStream;
  call_driver(CUPTI_DRIVER_TRACE_CBID_cuEventRecord, record);
  call_driver(CUPTI_DRIVER_TRACE_CBID_cuStreamWaitEvent, wait);  // not captured
  fake_driver::capturing = wait.hStream;
  call_driver(CUPTI_DRIVER_TRACE_CBID_cuStreamWaitEvent, wait);
  driver_call(CUPTI_DRIVER_TRACE_CBID_cuStreamEndCapture);

  call_driver(CUPTI_DRIVER_TRACE_CBID_cuEventQuery, event, CUDA_ERROR_NOT_READY);
  call_driver(CUPTI_DRIVER_TRACE_CBID_cuEventQuery, event);
  CUstream default_stream = nullptr;
  make_call({runtime, CUPTI_RUNTIME_TRACE_CBID_cudaStreamSynchronize_v3020, ++last_correlation},
            [&] { call_driver(CUPTI_DRIVER_TRACE_CBID_cuStreamSynchronize, default_stream); });
  call_driver(CUPTI_DRIVER_TRACE_CBID_cuStreamSynchronize_ptsz, default_stream);
  CUcontext current = nullptr;
  call_driver(synchronise_context_v2_id, current);

  const Profile profile = session.stop();
  const std::vector<Wait> waits = profile.waits();
  REQUIRE(waits.size() == 5);
  CHECK(waits[0].kind == WaitKind::stream_for_event);
  CHECK((waits[0].stream == 14U && waits[0].awaited_stream == 13U));
  CHECK(waits[0].awaited_correlation == recorded_by);
  CHECK(waits[1].kind == WaitKind::host_for_event);
  CHECK(waits[1].awaited_correlation == recorded_by);
  CHECK((waits[2].kind == WaitKind::host_for_stream && waits[2].stream == 7U));
  CHECK(test::call_with(profile, waits[2].correlation).name == "cudaStreamSynchronize");
  CHECK(waits[3].stream == 15U);
  CHECK(waits[4].kind == WaitKind::host_for_context);
}

TEST_CASE("a host function holds up its stream, and counts as host time and not as GPU time") {
  FakeCudaSession session(settings());
  session.start();
  int runs = 0;
  const CUhostFn slow = [](void* count) {
    ++*static_cast<int*>(count);
    std::this_thread::sleep_for(100ms);
  };
  {
    GPUPROF_SCOPE("step");
    const auto launch_on_stream = [](std::uint32_t id) {
      const std::uint64_t start = now();
      CUpti_ActivityKernel9 record = kernel(id, start, start + 1000);
      record.contextId = 1;
      emit(record);
    };
    call(++last_correlation);
    launch_on_stream(last_correlation);
    auto* stream = handle_of<CUstream>(13);
    cuLaunchHostFunc_params host{stream, slow, &runs};
    call_driver(CUPTI_DRIVER_TRACE_CBID_cuLaunchHostFunc, host);
    call(++last_correlation);
    const std::uint32_t second = last_correlation;
    make_call({driver, CUPTI_DRIVER_TRACE_CBID_cuStreamSynchronize, ++last_correlation, &stream},
              [&] {
                std::thread(host.fn, host.userData).join();
                launch_on_stream(second);
                std::this_thread::sleep_for(100us);
              });
  }
  const Profile profile = session.stop();
  test::require_complete(profile);
  CHECK(runs == 1);
  const Activity function = profile.scope("step").activities.at(1);
  CHECK(function.name == "[CUDA host function]");
  CHECK((function.duration_ns >= 99'000'000 && function.stream == 13));
  CHECK(profile.scope("step").gpu_ns < 1'000'000);
  CHECK(profile.summary().gpu_activities.size() == 1);
  CHECK(profile.summary().host_functions.at(0).calls == 1);
  CHECK_THAT(profile.summary().text(), has_text(" Host functions:  100.00%"));
  CHECK(profile.critical_path().bound == Bound::host);
  CHECK_THAT(profile.critical_path().text(), has_text("[CUDA host function]  in step"));
  CHECK_THAT(profile.gaps().text(), has_text("[CUDA host function]"));
}

TEST_CASE("a host function that is captured, fails or comes late does no harm") {
  cuStreamAddCallback_params late{};
  static CUresult passed_status = CUDA_SUCCESS;
  {
    FakeCudaSession session(settings());
    Options options;
    options.stop_timeout = 10ms;
    session.start(options);
    const CUhostFn nothing = [](void*) {};
    cuLaunchHostFunc_params captured{handle_of<CUstream>(13), nothing, nullptr};
    fake_driver::capturing = captured.hStream;
    call_driver(CUPTI_DRIVER_TRACE_CBID_cuLaunchHostFunc, captured);
    CHECK(captured.fn == nothing);
    cuLaunchHostFunc_params refused{nullptr, nothing, nullptr};
    call_driver(CUPTI_DRIVER_TRACE_CBID_cuLaunchHostFunc, refused, CUDA_ERROR_NOT_PERMITTED);
    late.callback = [](CUstream, CUresult status, void*) { passed_status = status; };
    call_driver(CUPTI_DRIVER_TRACE_CBID_cuStreamAddCallback, late);
    CHECK(session.stop().completeness().pending == 1);
  }
  late.callback(nullptr, CUDA_ERROR_ASSERT, late.userData);
  CHECK(passed_status == CUDA_ERROR_ASSERT);
}
