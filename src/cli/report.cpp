#include <gpuprof/profile.hpp>

#include "cli/commands.hpp"

namespace gpuprof::cli {

void print_report(const ReportRequest& request, std::ostream& out) {
  // A mistyped flag is refused before any large file is read.
  const View view = parse_view(request.view);
  const Format format = parse_format(request.format);
  const ReportOptions options{parse_time_unit(request.time_unit), request.demangling == "on"};

  Profile total;
  for (const std::string& file : request.files)
    total += Profile::load(file == "-" ? "/dev/stdin" : file);
  total.report(view, options).write(out, format);
}

}  // namespace gpuprof::cli
