// nvprof's flags.
#pragma once

#include <optional>

#include "core/inject/run/settings.hpp"

namespace gpuprof::cli {

struct RunRequest {
  run::Variables variables;
  run::Settings settings;
  std::vector<std::string> imports;
  std::vector<std::string> command;
};

/// Empty if it printed the help, the version or the metrics. Throws Error.
std::optional<RunRequest> parse_run_flags(const std::vector<std::string>& arguments);

}  // namespace gpuprof::cli
