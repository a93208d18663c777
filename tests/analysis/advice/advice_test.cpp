#include <algorithm>

#include "analysis/critical_path/paths.hpp"
#include "support/files.hpp"
#include "support/made_up.hpp"
#include "support/readers.hpp"

namespace {

using namespace gpuprof;
using Codes = std::vector<std::string>;

constexpr std::int64_t us = 1000;

/// A program on a device like an H100. Calls take 5 us, and work starts 2 us after it can.
class Program {
 public:
  static core::LaunchConfigDef full_grid() {
    return {.grid = Dim3{4096}, .block = Dim3{256}, .registers = 32};
  }

  explicit Program(const char* device = "GPU") {
    window_.add(core::DeviceDef{
        source, 0, device, "", 132, {}, false, {32, 2048, 32, 65536, 233472, 1024}});
    window_.begin("main", 0);
  }

  void call(const char* name, std::int64_t length = 5 * us) {
    window_.call(name, ++calls_, now_, length);
    now_ += length;
  }

  void compute(std::int64_t length) {
    window_.begin("compute", now_);
    window_.end(now_ += length);
  }

  void launch(std::int64_t length, std::uint64_t stream = 13,
              core::LaunchConfigDef config = full_grid(), const char* name = "k",
              std::int64_t call_ns = 5 * us) {
    config.kind = ActivityKind::kernel;
    config.name = window_.string(name);
    call("cudaLaunchKernel", call_ns);
    run(config, stream, length, {});
  }

  void upload(std::uint64_t bytes, MemoryKind from, std::uint64_t stream = 13) {
    call("cudaMemcpyAsync");
    run({.kind = ActivityKind::copy_htod, .source_memory = from}, stream,
        1 * us + static_cast<std::int64_t>(bytes / 25), bytes);
  }

  void synchronise() {
    std::int64_t end = now_;
    for (const auto& entry : ends_) end = std::max(end, entry.second);
    call("cudaDeviceSynchronize", end + 5 * us - now_);
  }

  void begin_step() { window_.begin("step", now_); }
  void end_step() { window_.end(now_); }

  Advice advice() {
    synchronise();
    window_.end(now_);
    return window_.stop(now_).advice();
  }

 private:
  static constexpr core::SourceId source = test::MadeUpWindow::source;

  void run(const core::LaunchConfigDef& config, std::uint64_t stream, std::int64_t length,
           core::MaybeCount bytes) {
    const std::int64_t start = std::max(now_, ends_[stream]) + 2 * us;
    window_.add(core::Operation{window_.config(config), window_.queue(stream),
                                core::Correlation{calls_}, core::Stamp{start}, length, bytes});
    ends_[stream] = start + length;
  }

  test::MadeUpWindow window_;
  std::int64_t now_ = 0;
  std::uint64_t calls_ = 0;
  std::map<std::uint64_t, std::int64_t> ends_;
};

template <class Step>
Advice advice_on(Step step) {
  Program program;
  for (int round = 0; round < 20; ++round) step(program);
  return program.advice();
}

Codes codes(const Advice& advice) {
  Codes found;
  for (const Finding& finding : advice.findings) found.push_back(finding.code);
  return found;
}

TEST_CASE("a well-tuned program gets no advice") {
  CHECK(codes(advice_on([](Program& p) { p.launch(500 * us); })).empty());
  // Overlapped copies, a library's low occupancy, a one-block finish and a wait in each long step.
  const Advice advice = advice_on([](Program& p) {
    p.upload(8 << 20, MemoryKind::pinned, 14);
    p.launch(2000 * us, 13, {.grid = Dim3{1024}, .block = Dim3{256}, .registers = 255},
             "sm90_xmma_gemm");
    p.launch(3 * us, 13, {.grid = Dim3{1}, .block = Dim3{256}}, "finish");
    p.compute(300 * us);
    p.synchronise();
  });
  CHECK(codes(advice).empty());
  CHECK_THAT(advice.text(), has_text("No findings") && has_text("kernel  sm90_xmma_gemm"));
}

TEST_CASE("small copies, with their evidence, scope and fix in every format") {
  const Advice advice = advice_on([](Program& p) { p.upload(16, MemoryKind::pinned); });
  REQUIRE(codes(advice) == Codes{"small_copies"});
  const Finding& finding = advice.findings[0];
  CHECK((finding.count == 20 && finding.scope == ScopePath{"main"} &&
         finding.name == "[CUDA memcpy HtoD]"));
  CHECK(finding.at_stake_ns == (20 * 5 + 2 + 1 + 5) * us);
  CHECK_THAT(advice.text(),
             has_text("20 copies move 16B on average") && has_text("Fix:      Pack them"));
  CHECK(test::Json::parse(advice.json())["findings"][0]["at_stake_ns"] == finding.at_stake_ns);
  CHECK(test::parse_csv(advice.csv()).size() == 3);
}

TEST_CASE("pageable memory, and copies that nothing hides") {
  CHECK(codes(advice_on([](Program& p) { p.upload(8 << 20, MemoryKind::pageable); })) ==
        Codes{"pageable_async_copies"});
  CHECK(codes(advice_on([](Program& p) {
          p.upload(8 << 20, MemoryKind::pinned);
          p.launch(100 * us);
        })) == Codes{"exposed_copies"});
}

TEST_CASE("a pipeline that hides its kernels behind copies gets no advice") {
  CHECK(codes(advice_on([](Program& p) {
          p.upload(25 << 20, MemoryKind::pinned, 14);
          p.launch(200 * us);
        })).empty());
}

TEST_CASE("synchronising in a loop has the time that a replay without it saves") {
  const Advice advice = advice_on([](Program& p) {
    p.compute(40 * us);
    p.launch(100 * us);
    p.synchronise();
  });
  REQUIRE(codes(advice) == Codes{"sync_in_loop", "host_code"});
  CHECK(advice.findings[0].at_stake_ns == (20 * 152 - 47 - 20 * 100) * us + 5 * us);
}

TEST_CASE("waits for a busy device have little at stake, also in a steady state") {
  Program program;
  program.compute(50'000 * us);
  for (int step = 0; step < 20; ++step) {
    program.begin_step();
    program.compute(100 * us);
    program.launch(900 * us);
    program.synchronise();
    program.end_step();
  }
  const Advice advice = program.advice();
  const auto waits = std::ranges::find(advice.findings, "sync_in_loop", &Finding::code);
  REQUIRE(waits != advice.findings.end());
  REQUIRE(waits->phase == RunPhase::steady);
  // The device idles for 112 us in each step, and that is all there is to gain.
  CHECK(waits->at_stake_ns > 1800 * us);
  CHECK(waits->at_stake_ns <= 20 * (112 * us));
}

TEST_CASE("allocating in a loop, but not in set-up") {
  CHECK(codes(advice_on([](Program& p) {
          p.call("cudaMalloc", 200 * us);
          p.launch(100 * us);
        })) == Codes{"allocation_in_loop"});
  Program once;
  for (int buffer = 0; buffer < 20; ++buffer) once.call("cudaMalloc", 200 * us);
  once.launch(1000 * us);
  CHECK(codes(once.advice()).empty());
}

TEST_CASE("tiny kernels, small grids and low occupancy") {
  CHECK(codes(advice_on([](Program& p) { p.launch(2 * us); })) == Codes{"launch_bound"});
  const Advice small =
      advice_on([](Program& p) { p.launch(500 * us, 13, {.grid = Dim3{33}, .block = Dim3{256}}); });
  REQUIRE(codes(small) == Codes{"small_grid"});
  CHECK(small.findings[0].at_stake_ns == (20 * 375 + 19 * 2 + 5) * us);
  CHECK_THAT(small.findings[0].evidence,
             has_text("33 blocks of 256 threads, on a device with 132 compute units"));
  const Advice low = advice_on([](Program& p) {
    p.launch(500 * us, 13,
             {.grid = Dim3{4096}, .block = Dim3{128}, .dynamic_shared_bytes = 100 << 10});
  });
  REQUIRE(codes(low) == Codes{"low_occupancy"});
  CHECK_THAT(low.findings[0].evidence, has_text("12.5%") && has_text("100.00KB of shared memory"));
}

TEST_CASE("small grids that run side by side are fine, and streams that never do are not") {
  CHECK(codes(advice_on([](Program& p) {
          for (std::uint64_t stream = 13; stream < 17; ++stream)
            p.launch(500 * us, stream, {.grid = Dim3{33}, .block = Dim3{256}});
        })).empty());
  const Codes serial = codes(advice_on([](Program& p) {
    for (const std::uint64_t stream : {13, 14}) {
      p.launch(500 * us, stream);
      p.synchronise();
    }
  }));
  CHECK(serial == Codes{"sync_in_loop", "serial_streams"});
}

TEST_CASE("compiling, loading and a slow first launch") {
  const bool lazily = GENERATE(false, true);
  Program program;
  if (!lazily) program.call("cuModuleLoadData", 3000 * us);
  for (int round = 0; round < 20; ++round)
    program.launch(500 * us, 13, Program::full_grid(), "k",
                   lazily && round == 0 ? 3000 * us : 5 * us);
  const Advice advice = program.advice();
  REQUIRE(codes(advice) == Codes{"compilation"});
  CHECK(advice.findings[0].name == (lazily ? "k" : "cuModuleLoadData"));
}

TEST_CASE("host code that starves the device is named by its scope") {
  const Advice advice = advice_on([](Program& p) {
    p.compute(1000 * us);
    p.launch(100 * us);
  });
  REQUIRE(codes(advice) == Codes{"host_code"});
  CHECK(advice.findings[0].scope == ScopePath{"main", "compute"});
}

TEST_CASE("host code is ranked by its stake, also where it is a tenth of the run") {
  Program program;
  for (int round = 0; round < 4; ++round) {
    program.compute(1000 * us);
    program.launch(9000 * us);
    program.synchronise();
  }
  CHECK(codes(program.advice()) == Codes{"host_code"});
}

TEST_CASE("small grids are one finding, and none where the host is the limit") {
  const std::int64_t host_ns = GENERATE(0, 2000 * us);
  const Advice advice = advice_on([&](Program& p) {
    for (const char* name : {"first", "second", "third"}) {
      p.launch(500 * us, 13, {.grid = Dim3{8}, .block = Dim3{256}}, name);
      p.compute(host_ns);
    }
  });
  REQUIRE(codes(advice) == Codes{host_ns == 0 ? "small_grid" : "host_code"});
  if (host_ns == 0) CHECK(advice.findings[0].count == 60);
}

TEST_CASE("a matrix product is judged by its name, its type's size and the device") {
  const auto [device, kernel, expected] = GENERATE(table<const char*, const char*, Codes>(
      {{"NVIDIA H100",
        "cutlass_75_tensorop_bf16_s1688gemm_bf16_128x128_tn_align1",
        {"misaligned_gemm"}},
       {"NVIDIA H100", "cutlass_80_tensorop_bf16_s16816gemm_bf16_128x128_32x4_nn_align8", {}},
       {"NVIDIA A100", "cutlass_80_tensorop_s1688gemm_128x128_16x5_nn_align4", {}},
       {"NVIDIA A100", "ampere_sgemm_128x64_nn", {"tensor_cores_unused"}},
       {"GeForce GTX 1080", "maxwell_sgemm_128x64_nn", {}}}));
  Program program(device);
  for (int round = 0; round < 20; ++round)
    program.launch(500 * us, 13, Program::full_grid(), kernel);
  CHECK(codes(program.advice()) == expected);
}

TEST_CASE("one slow allocation is a finding of its own") {
  Program program;
  program.launch(1000 * us);
  program.call("cudaHostAlloc", 20'000 * us);
  program.launch(1000 * us);
  CHECK(codes(program.advice()) == Codes{"slow_allocation"});
}

TEST_CASE("the vector addition on an H200 is told about its tiny copies and one-thread grids") {
  const Profile profile = Profile::load(test::data_file("format-1.gpuprof"));
  const std::size_t pass = GENERATE(1, 2);  // CUDA, then OpenCL
  const Advice advice = profile.advice({.scope = "vector add", .scope_call = pass});
  REQUIRE(!advice.findings.empty());
  CHECK(advice.findings[0].code == "small_copies");
  CHECK(std::ranges::is_sorted(advice.findings, std::greater(), &Finding::at_stake_ns));
  CHECK_THAT(advice.text(), has_text("[small_grid]") && has_text("1 block of 1 thread"));
}

}  // namespace
