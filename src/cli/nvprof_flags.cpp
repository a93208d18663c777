// The flags of nvprof that gpuprof lacks. Each is known by how its name starts.
#include <algorithm>

#include "cli/commands.hpp"

namespace gpuprof::cli {

const char* alternative_to(std::string_view flag) {
  constexpr const char* counters =
      "Choose counters with --metrics, from those that --query-metrics lists.";
  constexpr const char* source = "Nsight Compute gives figures for lines of source.";
  constexpr const char* host =
      "Sample the host with `perf record`, or mark it with NVTX ranges and add --print-scopes.";
  constexpr const char* directives =
      "Their kernels and copies appear in the summary like any others.";
  constexpr const char* automatic =
      "Leave it out: gpuprof sizes its buffers itself, and counts what it drops.";
  constexpr const char* naming = "Name threads with nvtxNameOsThread, and files with %q{VARIABLE}.";

  constexpr const char* topology = "Use `nvidia-smi topo -m`.";
  const std::vector<std::pair<std::string_view, const char*>> known{

      {"-e", counters},
      {"-a", "Try --metrics roofline,top_down."},

      {"--event", counters},
      {"--query-", counters},
      {"--analysis-metrics", "Try --metrics roofline,top_down."},
      {"--aggregate-mode", counters},
      {"--replay-mode", "Kernels are replayed one by one, or with --single-pass not at all."},
      {"--skip-kernel-replay", counters},

      {"--source-level", source},
      {"--pc-sampling", source},
      {"--continuous-sampling", "Try --sample activity."},
      {"--devices", "Choose devices with CUDA_VISIBLE_DEVICES, or add --print-summary-per-gpu."},
      {"--cpu-", host},
      {"--openacc", directives},
      {"--openmp", directives},
      {"--print-openacc", directives},
      {"--print-openmp", directives},
      {"--device-", automatic},
      {"--profiling-semaphore", automatic},
      {"--context-name", naming},
      {"--stream-name", naming},
      {"--process-name", naming},

      {"--print-dependency", "Use --print-critical-path --top 0."},
      {"--kernel-latency", "--print-gaps gives the latencies of launches."},
      {"--print-nvlink", topology},
      {"--print-pci", topology},
      {"--system-profiling", "Use `nvidia-smi dmon` for clocks, power and temperature."},
      {"--annotate-mpi",
       "Each rank writes its own file; compare them with `gpuprof report --view ranks`."},
      {"--profile-all-processes",
       "Child processes are always profiled: start the others from one script under gpuprof run."},
      {"--profile-api-trace",
       "Use --api-calls; --print-gpu-summary leaves API calls out of the report."},
      {"--trace",
       "Everything is recorded; choose with --print-gpu-summary or --print-api-summary."},
      {"--track-memory", "Allocations are always recorded; --print-scopes shows their peaks."}};
  const auto found =
      std::ranges::find_if(known, [&](const auto& entry) { return flag.starts_with(entry.first); });
  return found != known.end()
             ? found->second
             : "See `gpuprof run --help`. A program's own flags go after its name.";
}

}  // namespace gpuprof::cli
