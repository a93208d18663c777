#include <gpuprof/profile.hpp>

#include "cli/commands.hpp"

namespace gpuprof::cli {

void print_report(const ReportRequest& request, std::ostream& out) {
  // A mistyped flag is refused before any large file is read.
  const View view = parse_view(request.view);
  const Format format = parse_format(request.format);
  const ReportOptions options{parse_time_unit(request.time_unit), request.demangling == "on"};

  // Of the views that need no single events, only each file's totals stay in memory.
  const bool totals = view == View::summary || view == View::scopes || view == View::ranks;
  Profile total;
  for (const std::string& file : request.files) {
    total += (totals ? Profile::load_totals : Profile::load)(file == "-" ? "/dev/stdin" : file);
  }
  total.report(view, options).write(out, format);
}

}  // namespace gpuprof::cli
