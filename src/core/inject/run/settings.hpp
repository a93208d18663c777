// How a whole process is recorded. `gpuprof run` passes its flags on as the variables that a linked
// program's user sets directly.
#pragma once

#include <gpuprof/options.hpp>
#include <gpuprof/report.hpp>

#include <map>
#include <optional>

namespace gpuprof::run {

/// The settings as they are spelled, by variable.
using Variables = std::map<std::string, std::string, std::less<>>;

namespace variable {
inline constexpr const char* output = "GPUPROF_OUTPUT";
inline constexpr const char* force_overwrite = "GPUPROF_FORCE_OVERWRITE";
inline constexpr const char* from_start = "GPUPROF_PROFILE_FROM_START";
inline constexpr const char* timeout = "GPUPROF_TIMEOUT";
inline constexpr const char* keep_last = "GPUPROF_KEEP_LAST";
inline constexpr const char* summary_only = "GPUPROF_SUMMARY_ONLY";
inline constexpr const char* unified_memory = "GPUPROF_UNIFIED_MEMORY";
inline constexpr const char* metrics = "GPUPROF_METRICS";
inline constexpr const char* metric_kernels = "GPUPROF_METRIC_KERNELS";
inline constexpr const char* metric_launches = "GPUPROF_METRIC_LAUNCHES";
inline constexpr const char* single_pass = "GPUPROF_SINGLE_PASS";
inline constexpr const char* sampled = "GPUPROF_SAMPLE";
inline constexpr const char* sample_interval = "GPUPROF_SAMPLE_INTERVAL";
inline constexpr const char* print = "GPUPROF_PRINT";
inline constexpr const char* format = "GPUPROF_FORMAT";
inline constexpr const char* time_unit = "GPUPROF_TIME_UNIT";
inline constexpr const char* demangling = "GPUPROF_DEMANGLING";
inline constexpr const char* log_file = "GPUPROF_LOG_FILE";
inline constexpr const char* quiet = "GPUPROF_QUIET";
}  // namespace variable

/// One table to print.
struct Section {
  View view = View::summary;
  bool gpu_activities = true;
  bool api_calls = true;
  bool per_device = false;
};

struct Settings {
  std::string output;  // a pattern; empty for no file
  bool force_overwrite = false;
  bool from_start = true;
  std::optional<std::chrono::milliseconds> timeout;
  Options options;

  std::vector<Section> sections;
  Format format = Format::table;
  ReportOptions report;
  std::string log_file = "%2";
  bool quiet = false;

  /// Throws Error, which names the variable.
  static Settings from(const Variables& variables);

  /// Whether the file gets every record as it comes, and not a snapshot now and then.
  bool streams() const { return !options.summary_only && options.keep_last.count() == 0; }
  bool prints_events() const;
};

/// Those that are set and not empty.
Variables variables_in_environment();

/// Sets these, and unsets all others of ours.
void set_environment(const Variables& variables);

/// Makes CUDA, OpenCL and NVTX load `library` in this process and in those that it starts.
/// Returns the modules that should lie beside it, and do not.
std::vector<std::string> inject(const std::string& library);

/// Shared by the processes of one run, through the environment.
struct RunIdentity {
  std::string id;
  long root = 0;       // the process that set it up
  std::string folder;  // of `gpuprof run`; empty if the root is a linked program

  /// For a run whose root is this process.
  static RunIdentity begin(std::string folder);
  static std::optional<RunIdentity> inherited();
};

}  // namespace gpuprof::run
