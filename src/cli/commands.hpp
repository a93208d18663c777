// The subcommands. They throw gpuprof::Error for bad usage or input.
#pragma once

#include <gpuprof/report.hpp>

#include <ostream>
#include <string>
#include <vector>

namespace gpuprof::cli {

struct ReportRequest {
  std::vector<std::string> files;
  std::string view = "summary";
  std::string format = "table";
  std::string time_unit = "auto";
  std::string demangling = "on";
};

void print_report(const ReportRequest& request, std::ostream& out);

/// `format` is table or json.
void print_doctor(Format format, std::ostream& out);

}  // namespace gpuprof::cli
