// The command line. flags.cpp is the only file that includes CLI11, which is slow to compile.
#pragma once

#include "core/inject/run/settings.hpp"

namespace gpuprof::cli {

struct RunRequest {
  options::Given given;
  run::Settings settings;
  std::vector<std::string> imports;
  std::vector<std::string> command;
};

/// The arguments after the word run. Empty if it printed the help, the version or the metrics.
/// Throws Error.
std::optional<RunRequest> parse_run_flags(const std::vector<std::string>& arguments);

/// Parses and runs any subcommand but run, and returns the exit status. Throws Error.
int run_subcommand(const std::vector<std::string>& arguments);

/// What to do without a flag of nvprof's that gpuprof lacks.
const char* alternative_to(std::string_view flag);

}  // namespace gpuprof::cli
