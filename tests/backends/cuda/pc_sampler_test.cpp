// PC sampling and the view of it, against the fake CUPTI.
#include "backends/cuda/fake_counted.hpp"
#include "backends/cuda/fake_session.hpp"
#include "base/file.hpp"
#include "fakes/fake_pc_sampling.hpp"
#include "support/files.hpp"

using namespace gpuprof;
using namespace fake_records;

namespace {

namespace hardware = fake_pc_sampling;

struct PcSampling {
  PcSampling() {
    std::ofstream(source) << "int a;\r\n\t  y[i] = a * x[i];  \r\n";
    fake_profiler::reset();
    hardware::reset(source);
    options.counters.pc_sampling = true;
  }

  template <class Work>
  Profile record(Work&& work) {
    REQUIRE(session.start(options).code == Status::Code::ok);
    fake_cupti::load_module(cubin);
    counted_launch(++id);
    work();
    Profile profile = session.stop();
    CHECK(hardware::enabled_contexts() == 0);
    return profile;
  }

  void sample(std::uint64_t offset, const char* reason, std::uint32_t count,
              std::uintptr_t context = 1) const {
    hardware::add(cubin.size(), "_Z5saxpyPf", offset, reason, count, context);
  }

  static std::uint64_t samples_in(const Profile& profile) {
    std::uint64_t samples = 0;
    for (const SampledKernel& kernel : profile.source().kernels) samples += kernel.samples;
    return samples;
  }

  test::TemporaryFolder folder;
  std::string source = folder / "saxpy.cu";
  std::string cubin = read_regular_file(GPUPROF_TEST_DATA "/lines.cubin", 1 << 20).value();
  test::FakeCudaSession session{settings()};
  Options options;
  std::uint32_t id = 0;
};

}  // namespace

TEST_CASE_METHOD(PcSampling, "samples add up by line, each once, beside the trace") {
  options.counters.pc_sampling_period = 9;
  const Profile profile = record([&] {
    sample(0, "selected", 100);
    sample(32, "long_scoreboard", 500);
    sample(48, "long_scoreboard", 100);
    sample(48, "selected", 200);
    sample(64, "selected", 100);
    hardware::add(7, "library_kernel", 0x1a0, "selected", 250);
  });
  test::require_complete(profile);
  CHECK(hardware::period() == 9);
  const SourceReport report = profile.source();
  REQUIRE(report.kernels.size() == 2);
  const SampledKernel& kernel = report.kernels[0];
  CHECK(std::tie(kernel.name, kernel.samples, kernel.share, kernel.launches, kernel.gpu_ns) ==
        std::tuple("saxpy(float*)", 1000U, 0.8, 1U, 1234));
  REQUIRE(report.lines.size() == 4);
  const SampledLine& hot = report.lines[0];
  CHECK(std::tie(hot.file, hot.line, hot.samples, hot.share, hot.stall, hot.stall_share) ==
        std::tuple(source, 2U, 800U, 0.8, "global memory", 0.75));
  CHECK(hot.text == "y[i] = a * x[i];");
  CHECK(report.lines[2].text == std::nullopt);  // past the end of the file
  CHECK(std::tie(report.lines[3].file, report.lines[3].offset) == std::tuple("", 0x1a0U));
  for (const char* part :
       {"saxpy.cu:2  y[i] = a * x[i];", "global memory: Warps wait", "+0x1a0", "-lineinfo"})
    CHECK_THAT(report.text(), has_text(part));
  CHECK(samples_in(profile + profile) == 2500);

  std::ofstream(source) << "int b;\nint c;\n";
  CHECK(profile.source().lines[0].text == std::nullopt);
  CHECK_THAT(profile.source().text(), has_text("has changed since the run"));
}

TEST_CASE_METHOD(PcSampling,
                 "no PC sample is lost at the end of a module, a context or the window") {
  const Profile profile = record([&] {
    sample(0, "selected", 1);
    fake_cupti::unload_module();
    sample(0, "selected", 2);
    fake_cupti::end_context();
    CHECK(hardware::enabled_contexts() == 0);
    counted_launch(++id);  // in a new context at the same address
    fake_cupti::launch_call(
        CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, "other", ++id, [] {}, CUDA_SUCCESS, 2);
    hardware::hold_back();
    sample(0, "selected", 4);
    sample(0, "selected", 8, 2);
  });
  CHECK(samples_in(profile) == 15);
}

TEST_CASE_METHOD(PcSampling,
                 "PC sampling starts ahead of the work in a context that exists, or else says so") {
  CHECK(test::says(record([] {}), "sampling_started_late"));
  fake_driver::has_primary_context = true;
  const Profile profile = record([&] { sample(0, "selected", 5); });
  CHECK_FALSE(test::says(profile, "sampling_started_late"));
  test::require_complete(profile);
  CHECK(samples_in(profile) == 5);
}

TEST_CASE_METHOD(PcSampling, "a snapshot has the PC samples so far") {
  const Profile profile = record([&] {
    sample(0, "selected", 5);
    test::wait_until([&] {
      return samples_in(detail::ProfileData::make_profile(
                 {session->snapshot(std::chrono::seconds(1))})) == 5;
    });
    sample(0, "selected", 6);
  });
  CHECK(samples_in(profile) == 11);
}

TEST_CASE_METHOD(PcSampling,
                 "lost PC samples are reported, and sampling recovers from an overflow") {
  const Profile dropped = record([&] {
    hardware::drop(25);
    sample(0, "selected", 75);
  });
  CHECK_THAT(test::diagnostic(dropped, "samples_dropped").value().message, has_text("25 of 100"));

  const Profile overflowed = record([&] {
    hardware::overflow();
    fake_cupti::unload_module();
    sample(0, "selected", 3);
  });
  CHECK_THAT(test::diagnostic(overflowed, "samples_dropped").value().message,
             has_text("overflowed"));
  CHECK(samples_in(overflowed) == 3);
}

TEST_CASE_METHOD(PcSampling,
                 "kernel tracing stays on for PC sampling, and samples say if it has been off") {
  const auto unattributed = [&] {
    return test::diagnostic(record([] { hardware::add_in_unknown_code(40); }),
                            "samples_unattributed")
        .value();
  };
  CHECK(unattributed().severity == Severity::info);
  CHECK_FALSE(fake_cupti::disabled_kernels());

  REQUIRE(session.start({.auto_detach = false}));
  session.stop();
  const Diagnostic after_plain_window = unattributed();
  CHECK(after_plain_window.severity == Severity::warning);
  CHECK_THAT(after_plain_window.message, has_text("40 of 40"));
}

TEST_CASE_METHOD(PcSampling, "refused PC sampling says why, and leaves the trace") {
  hardware::reset(source, CUPTI_ERROR_INSUFFICIENT_PRIVILEGES);
  const Profile profile = record([] {});
  const Diagnostic refusal = test::diagnostic(profile, "counters_unavailable").value();
  CHECK_THAT(refusal.message, has_text("PC samples are unavailable: the driver restricts them"));
  CHECK_THAT(refusal.fix, has_text("CAP_SYS_ADMIN"));
  CHECK(test::launched(profile).size() == 1);
  CHECK_THAT(profile.source().text(), has_text("No PC samples"));
}

TEST_CASE("a CUPTI that cannot sample PCs beside a trace is refused") {
  fake_cupti::Settings old = settings();
  old.version = 26;
  test::FakeCudaSession session(old);
  REQUIRE(session.start({.counters = {.pc_sampling = true}}));
  CHECK_THAT(test::diagnostic(session.stop(), "counters_unavailable").value().fix,
             has_text("12.9"));
}

TEST_CASE_METHOD(PcSampling, "PC sampling excludes the other counters") {
  options.counters.sampled = {"activity"};
  CHECK_THAT(session.start(options).message,
             has_text("pc_sampling and Options::counters.sampled exclude"));
}
