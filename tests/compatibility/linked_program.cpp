// The program that the lines of flags.txt, variables.txt and json_keys.txt run. It launches a
// kernel in the scope "outside", and another in "inside" within a window of its own. Usage:
// linked_program [hang | backends | benchmark]
#include <gpuprof/external.hpp>
#include <gpuprof/gpuprof.hpp>

#include <unistd.h>

#include <cstdio>

namespace {

const char* look_up(std::string_view name) {
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (text.starts_with(name) && text.substr(name.size()).starts_with('='))
      return *entry + name.size() + 1;
  }
  return nullptr;
}

/// A result that has every optional part, beside one that failed and one that was skipped.
std::string benchmark_file() {
  using namespace gpuprof;
  const Timings time = timings_of({1, 2, 3, 4, 5, 6, 7, 8}).value();
  BenchmarkResult full{
      .name = "full", .parameters = {{"size", "1"}}, .status = BenchmarkResult::Status::ok};
  full.samples = full.evaluations_per_sample = full.repetitions = 2;
  full.device_time = full.wall_time = full.host_time = time;
  full.kernels = {{"spin", ActivityKind::kernel, 1, time, {{"ipc", 1}}}};
  full.flops_per_second = full.bytes_per_second = full.items_per_second = Rate{1, 1};
  full.core_time = CoreTime{};
  full.roofline = RooflinePoint{};
  full.counters = {{"ipc", 1}};
  full.devices = {{"cuda", 0, "Some GPU", "driver 1"}};
  full.diagnostics = {{"noisy"}};
  return BenchmarkResults{{full,
                           {.name = "threw", .status = BenchmarkResult::Status::threw},
                           {.name = "skipped", .status = BenchmarkResult::Status::skipped}}}
      .json();
}

}  // namespace

// These replace the C library's, so that a test sees which variables gpuprof asks for.
extern "C" char* getenv(const char* name) noexcept {
  if (look_up("LIST_READS") != nullptr) dprintf(STDERR_FILENO, "read %s\n", name);
  return const_cast<char*>(look_up(name));
}

extern "C" char* secure_getenv(const char* name) noexcept {
  return getenv(name);
}

int main(int argc, char** argv) try {
  const std::string_view step = argc > 1 ? argv[1] : "";
  if (step == "benchmark") return std::puts(benchmark_file().c_str()) < 0 ? 1 : 0;
  if (step == "backends") return gpuprof::backends().empty() ? 1 : 0;
  gpuprof::ExternalDevice gpu({"Scripted GPU"});
  {
    GPUPROF_SCOPE("outside");
    gpu.submit({"_Z4spinl"}).finish(1000, 3000);
  }
  gpuprof::profile_start({{"external"}});
  {
    GPUPROF_SCOPE("inside");
    gpu.submit({"_Z4spinl"}).finish(3000, 5000);
  }
  gpuprof::profile_stop();
  if (step == "hang") sleep(100);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
