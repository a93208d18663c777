// The counter readers, against the fake profiler.
#include "backends/cuda/fake_counted.hpp"
#include "backends/cuda/fake_session.hpp"
#include "bench/runner.hpp"

using namespace gpuprof;
using namespace fake_records;
using test::says;
using Words = std::vector<std::string>;

namespace {

struct Counting {
  Counting() { fake_profiler::reset(); }

  template <class Work>
  Profile record(Work&& work) {
    REQUIRE(session.start(options).code == Status::Code::ok);
    work();
    Profile profile = session.stop();
    CHECK(fake_profiler::objects() == 0);
    return profile;
  }

  void launch(const char* name = "_Z5saxpyPf") { counted_launch(++id, name); }

  test::FakeCudaSession session{settings()};
  Options options;
  CounterOptions& counters = options.counters;
  std::atomic<std::uint32_t> id = 0;
};

std::vector<bool> counted_in(const Profile& profile) {
  std::vector<bool> counted;
  for (const Activity& activity : test::launched(profile)) {
    counted.push_back(!activity.counters.empty());
    CHECK(activity.timing == (counted.back() ? Timing::untimed : Timing::kept));
  }
  return counted;
}

}  // namespace

TEST_CASE_METHOD(
    Counting, "each launch gets its own counters, from any thread, and gives them to its scope") {
  counters.metrics = {"roofline"};
  const Profile profile = record([&] {
    std::vector<std::jthread> threads(4);
    for (std::jthread& thread : threads) {
      thread = std::jthread([&] {
        GPUPROF_SCOPE("step");
        for (int launch = 0; launch < 25; ++launch) {
          const std::uint32_t own = ++id;
          counted_launch(own, "_Z5saxpyPf", own);
        }
      });
    }
  });
  REQUIRE(counted_in(profile) == std::vector(100, true));
  for (const Activity& activity : profile.activities())
    CHECK(activity.counters.at("dram__bytes.sum") ==
          12 * static_cast<double>(activity.correlation));
  const RooflinePoint step = profile.roofline().scopes.at(0);
  CHECK(std::tuple(step.scope, step.flops, step.time_ns, step.replayed) ==
        std::tuple(Words{"step"}, 10'100, 400'000, true));
  CHECK_THAT(test::diagnostic(profile, "kernels_replayed").value().message, has_text("3 passes"));

  counters = {};
  const Profile next = record([&] { launch(); });
  CHECK(counted_in(next) == std::vector{false});
  test::require_complete(next);
}

TEST_CASE_METHOD(Counting,
                 "kernels that are not chosen, or not safe to replay, are traced as usual") {
  counters = {.metrics = {"dram__bytes"}, .kernels = {"saxpy", "nccl*"}, .max_launches = 2};
  const Profile profile = record([&] {
    launch("other");
    launch("ncclDevKernel_AllReduce");
    counted_launch(++id, "_Z5saxpyPf", 1, CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch);
    fake_cupti::driver_call(CUPTI_DRIVER_TRACE_CBID_cuStreamBeginCapture_v2);
    launch();
    fake_cupti::driver_call(CUPTI_DRIVER_TRACE_CBID_cuStreamEndCapture);
    for (int time = 0; time < 3; ++time) launch();
  });
  CHECK(counted_in(profile) == std::vector{false, false, false, false, true, true, false});
  CHECK((says(profile, "counters_skip_graphs") && says(profile, "counters_skip_communication")));

  counters.kernels = {"mistyped"};
  CHECK_THAT(test::diagnostic(record([&] { launch(); }), "counters_unavailable").value().message,
             has_text("names asked for"));
}

TEST_CASE_METHOD(Counting, "a replayed kernel holds back neither later records nor the stop") {
  counters = {.metrics = {"dram__bytes"}, .max_launches = 1};
  const Profile profile = record([&] {
    launch();
    launch();
    cuptiActivityFlushAll(0);
    CHECK(fake_cupti::buffers_held() == 0);
  });
  CHECK(counted_in(profile) == std::vector{true, false});
  CHECK(!says(profile, "stop_timed_out"));
}

TEST_CASE_METHOD(Counting, "refused counters read unavailable, with the fix, and tracing goes on") {
  const auto [function, result, fix] = GENERATE(table<const char*, CUptiResult, const char*>(
      {{"cuptiProfilerGetCounterAvailability", CUPTI_ERROR_INSUFFICIENT_PRIVILEGES,
        "NVreg_RestrictProfiling"},
       {"cuptiRangeProfilerEnable", CUPTI_ERROR_HARDWARE_BUSY, "dcgmi"},
       {"cuptiRangeProfilerStart", CUPTI_ERROR_OUT_OF_MEMORY, "device memory"},
       {"cuptiProfilerInitialize", CUPTI_ERROR_UNKNOWN, "libnvperf_host.so"}}));
  fake_profiler::reset(function, result);
  counters.metrics = {"dram__bytes.sum"};
  const Profile profile = record([&] {
    launch();
    launch();
  });
  CHECK(counted_in(profile) == std::vector{false, false});
  CHECK_THAT(test::diagnostic(profile, "counters_unavailable").value().fix, has_text(fix));
  const CounterStats row = profile.counters().kernels.at(0);
  CHECK((row.metric == "dram__bytes.sum" && row.calls == 2 && !row.total));
  CHECK(!profile.complete());
}

TEST_CASE_METHOD(Counting, "an unknown metric gets a suggestion, and costs no other") {
  counters.metrics = {"dram__bytes_reed.sum", "dram__bytes", "dram__bytes.total", "top_down"};
  const Profile profile = record([&] { launch(); });
  std::map<std::string, std::optional<double>> totals;
  for (const CounterStats& row : profile.counters().kernels) totals[row.metric] = row.total;
  CHECK(totals == decltype(totals){{"dram__bytes.sum", 12'000},
                                   {"gpu__time_duration.sum", 4000},
                                   {"dram__bytes_reed.sum", {}},
                                   {"dram__bytes.total", {}},
                                   {"top_down", {}}});
  CHECK_THAT(profile.counters().text(), has_text("Did you mean dram__bytes_read?") &&
                                            has_text("Did you mean dram__bytes.sum?"));
}

TEST_CASE_METHOD(Counting, "with one pass allowed, nothing is replayed") {
  counters = {.metrics = {"memory"}, .single_pass = true};
  CHECK(counted_in(record([&] { launch(); })) == std::vector{true});
  counters.metrics = {"roofline"};
  const Profile refused = record([&] { launch(); });
  CHECK(counted_in(refused) == std::vector{false});
  CHECK_THAT(test::diagnostic(refused, "counters_unavailable").value().message,
             has_text("3 passes"));
}

TEST_CASE_METHOD(Counting, "a failed launch, and a context that ends, leave the profiler usable") {
  counters.metrics = {"memory"};
  const Profile profile = record([&] {
    fake_cupti::launch_call(
        CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, "bad", ++id, [] {}, CUDA_ERROR_INVALID_VALUE);
    launch();
    fake_cupti::end_context();
    launch();
  });
  CHECK(counted_in(profile) == std::vector{true, true});
  CHECK(!says(profile, "counters_incomplete"));
}

TEST_CASE_METHOD(Counting, "a stop waits for the launch that is being counted") {
  counters.metrics = {"memory"};
  std::atomic<bool> inside = false;
  std::jthread launcher;
  record([&] {
    launcher = std::jthread([&] {
      fake_cupti::launch_call(CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, "slow", ++id, [&] {
        inside = true;
        std::this_thread::sleep_for(100ms);
        inside = !fake_profiler::run_kernel({});
      });
    });
    test::wait_until([&] { return inside.load(); });
  });
  CHECK(!inside);
}

TEST_CASE_METHOD(Counting, "samples lie on the trace's clock, and none is lost between batches") {
  counters = {.sampled = {"activity"}, .sample_interval = 50us};
  constexpr int count = 5000;

  const Profile profile = record([&] {
    launch();
    const std::uint64_t start = now();
    fake_profiler::add_sample(0, start, {{"dram__bytes_read.sum", 1e9}});
    for (std::uint64_t index = 0; index < count; ++index)
      fake_profiler::add_sample(start + index, start + index + 1, {{"dram__bytes_read.sum", 32}});
    call(++id);
    emit(kernel(id, start, start + count));
  });
  CHECK(fake_profiler::sampling_interval_ns() == 50'000);
  CHECK(counted_in(profile) == std::vector{false, false});
  test::require_complete(profile);
  std::vector<CounterSample> rows = profile.samples().rows;
  std::erase_if(rows,
                [](const CounterSample& row) { return row.metric != "dram__bytes_read.sum"; });
  REQUIRE(rows.size() == count);
  CHECK(rows.front().start_ns == test::launched(profile).back().start_ns);
  CHECK(std::ranges::count(rows, 32, &CounterSample::value) == count);
  CHECK(rows.back().device == 1);
}

TEST_CASE_METHOD(Counting, "an overflow is reported, and sampling starts again") {
  counters.sampled = {"dram__bytes"};
  const Profile profile = record([&] {
    launch();
    fake_profiler::overflow();
    test::wait_until([&] {
      const std::uint64_t start = now();
      fake_profiler::add_sample(start, start + 1, {});
      return !detail::ProfileData::make_profile({session->snapshot(0ms)}).samples().rows.empty();
    });
  });
  CHECK(says(profile, "samples_dropped"));
  CHECK(!says(profile, "counters_unavailable"));
}

TEST_CASE_METHOD(Counting, "a counted launch holds back its own context's work, and no other's") {
  counters = {.metrics = {"memory"}, .kernels = {"counted"}};
  std::atomic<bool> counting = false;
  std::atomic<bool> filled = false;
  std::atomic<bool> filled_meanwhile = false;
  record([&] {
    std::jthread filler;
    fake_cupti::launch_call(CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, "counted", ++id, [&] {
      counting = true;
      filler = std::jthread([&] {
        fake_cupti::launch_call(CUPTI_DRIVER_TRACE_CBID_cuMemsetD8Async, nullptr, ++id, [&] {
          filled_meanwhile = counting.load();
          filled = true;
        });
      });
      std::thread([&] {
        fake_cupti::launch_call(
            CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, "peer", ++id, [] {}, CUDA_SUCCESS, 2);
      }).join();
      std::this_thread::sleep_for(50ms);
      counting = false;
    });
  });
  CHECK((filled && !filled_meanwhile));
}

TEST_CASE_METHOD(Counting, "CUPTI's death inside a counted launch frees those that wait for it") {
  counters.metrics = {"memory"};
  REQUIRE(session.start(options));
  std::jthread waiter;
  fake_cupti::launch_call(CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, "counted", ++id, [&] {
    waiter = std::jthread([&] {
      fake_cupti::launch_call(CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, "next", ++id, [] {});
    });
    std::this_thread::sleep_for(50ms);
    fake_cupti::fail_fatally("out of memory");
  });
  waiter.join();
  CHECK(says(session.stop(), "cupti_fatal"));
  fake_profiler::reset();
  CHECK(counted_in(record([&] { launch(); })) == std::vector{true});
}

TEST_CASE_METHOD(Counting, "sampling that is refused leaves the trace whole") {
  counters.sampled = {"activity"};
  SECTION("by the driver") {
    fake_profiler::reset("cuptiPmSamplingStart", CUPTI_ERROR_INSUFFICIENT_PRIVILEGES);
  }
  SECTION("for its passes") {
    counters.sampled = {"roofline"};
  }
  const Profile profile = record([&] { launch(); });
  CHECK(counted_in(profile) == std::vector{false});
  CHECK(says(profile, "counters_unavailable"));
  CHECK(profile.samples().rows.empty());
}

TEST_CASE_METHOD(Counting, "options that cannot be served are refused at the start") {
  SECTION("both") {
    counters = {.metrics = {"memory"}, .sampled = {"activity"}};
  }
  SECTION("too often") {
    counters.sample_interval = 1us;
  }
  SECTION("totals") {
    counters.metrics = {"memory"};
    options.summary_only = true;
  }
  const Status status = session.start(options);
  CHECK(!status);
  CHECK_THAT(status.message, has_text("Options::"));
}

TEST_CASE_METHOD(Counting, "a benchmark times without counters, and counts one more evaluation") {
  BenchmarkOptions settings{.setup = [&] { counted_launch(++id, "set_up", 1e6); },
                            .min_warmup = 0ms,
                            .max_warmup = 1ms,
                            .min_time = 0ms,
                            .max_samples = 4};
  settings.recording.counters.metrics = {"roofline", "mistyped"};
  const BenchmarkResult result = bench::run(
      session.recorder, "twice",
      [&] {
        launch();
        launch();
      },
      settings);
  INFO(result.text());
  REQUIRE(result);
  CHECK(result.kernels.at(0).time.median_ns == 1234);
  CHECK(result.kernels[0].counters.at("dram__bytes.sum") == 12'000);
  CHECK(result.counters.at("dram__bytes.sum") == 24'000);
  CHECK(!result.counters.at("mistyped"));
  const RooflinePoint& point = result.roofline.value();
  CHECK((point.roof == Resource::dram && !point.replayed && !point.declared));
  CHECK(point.demand(Resource::dram)->per_second == 24'000e9 / result.device_time->median_ns);
  CHECK_THAT(result.text(),
             has_text("% of dram") && has_text("unavailable") && has_text("metric_unknown"));

  BenchmarkResult impossible = result;
  impossible.roofline->share = 12;
  CHECK_THAT(impossible.text(), has_text("may fit in a cache"));
  impossible.roofline->declared = true;
  impossible.roofline->roof = Resource::fp32;
  impossible.roofline->demands = {*point.demand(Resource::dram)};
  impossible.roofline->demands[0].resource = Resource::fp32;
  CHECK_THAT(impossible.text(), has_text("`tensor` for tensor cores"));
}
