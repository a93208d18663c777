// How a whole process is recorded. `gpuprof run` passes its flags on as the variables that a linked
// program's user sets directly.
#pragma once

#include <gpuprof/report.hpp>

#include "options/table.hpp"

namespace gpuprof::run {

using options::Variables;

namespace variable {
inline constexpr const char* output = "GPUPROF_OUTPUT";
inline constexpr const char* print = "GPUPROF_PRINT";
inline constexpr const char* log_file = "GPUPROF_LOG_FILE";
}  // namespace variable

/// One report to print: a view, or one of nvprof's parts of the summary.
struct Section {
  std::string_view name;  // as in --print-NAME
  const char* help;
  View view = View::summary;
  bool gpu_activities = true;
  bool api_calls = true;
  bool per_device = false;
};

std::vector<Section> all_sections();

struct Settings : options::Values {
  std::vector<Section> sections;
  /// An exit waits only briefly for running work, unless the user has chosen a stop timeout.
  std::chrono::milliseconds exit_timeout{};
  options::Spelling spelling = options::Spelling::variable;

  /// Throws an Error that names the flag or variable.
  static Settings from(const options::Given& given);
  static Settings from(const Variables& variables) { return from(options::Given::in(variables)); }

  /// Whether the file gets every record as it comes, and not a snapshot now and then.
  bool streams() const { return !options.summary_only && options.keep_last.count() == 0; }
  bool prints_events() const;
};

/// The variables of a run's options that are set and not empty.
Variables variables_in_environment();

/// Sets these, and unsets the variables of a run's other options.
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
