// The memory that long recordings add to a process. A record here is a whole scope, with its begin
// and its end. Usage: long_run_benchmark [FOLDER [RECORDS]]
#include <gpuprof/gpuprof.hpp>

#include <filesystem>
#include <thread>

#include "measure.hpp"

namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

struct Outcome {
  double added_megabytes;
  double seconds;
  gpuprof::Completeness counts;
};

template <class Work>
void report(const char* what, Work work) {
  const Outcome outcome = measure::in_child([&] {
    const double before = measure::megabytes("VmRSS:");
    const auto start = Clock::now();
    const gpuprof::Completeness counts = work();
    return Outcome{measure::megabytes("VmHWM:") - before,
                   std::chrono::duration<double>(Clock::now() - start).count(), counts};
  });
  std::printf("%-36s %6.1f MB added at most, %6.1f s", what, outcome.added_megabytes,
              outcome.seconds);
  if (outcome.counts.kept != 0)
    std::printf(", %ju kept, %ju dropped", std::uintmax_t{outcome.counts.kept},
                std::uintmax_t{outcome.counts.dropped});
  std::printf("\n");
}

gpuprof::Profile record(const gpuprof::Options& options, long records, long per_second) {
  constexpr long batch = 1000;
  if (!gpuprof::profile_start(options)) throw std::runtime_error("expected a window");
  const auto start = Clock::now();
  for (long done = 0; done < records; done += batch) {
    for (long n = 0; n < batch; ++n) {
      GPUPROF_SCOPE("record");
    }
    std::this_thread::sleep_until(start + std::chrono::nanoseconds(1s) * done / per_second);
  }
  return gpuprof::profile_stop();
}

void many_windows() {
  measure::in_child([] {
    for (int window = 1; window <= 10'000; ++window) {
      record({}, 1000, 1'000'000'000).summary();
      if (window == 100 || window % 2500 == 0)
        std::printf("after %5d windows: %.1f MB\n", window, measure::megabytes("VmRSS:"));
    }
    return std::fflush(stdout);
  });
}

}  // namespace

int main(int argc, char** argv) try {
  const std::string path =
      (argc > 1 ? argv[1] : std::filesystem::temp_directory_path()) / "long_run.gpuprof";
  const long records = argc > 2 ? std::stol(argv[2]) : 100'000'000;
  many_windows();

  report("streamed at 1 million a second", [&] {
    gpuprof::Options options;
    options.stream_to = path;
    record(options, records, 1'000'000);
    return gpuprof::Completeness{};  // the file has the counts
  });
  report("  totals of that file",
         [&] { return gpuprof::Profile::load_totals(path).completeness(); });
  std::printf("  its size: %.0f MB\n", static_cast<double>(std::filesystem::file_size(path)) / 1e6);
  std::filesystem::remove(path);

  report("summary only, 2 million a second", [&] {
    gpuprof::Options options;
    options.summary_only = true;
    return record(options, records / 2, 2'000'000).completeness();
  });
  report("last 0.1 s, 2 million a second", [&] {
    gpuprof::Options options;
    options.keep_last = 100ms;
    return record(options, records / 2, 2'000'000).completeness();
  });
} catch (const std::exception& error) {
  std::printf("failed: %s\n", error.what());
  return 1;
}
