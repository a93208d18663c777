#include <gpuprof/io.hpp>

#include "base/progress_line.hpp"
#include "cli/commands.hpp"
#include "report/view_table.hpp"

namespace gpuprof::cli {

void print_report(const ReportRequest& request, std::ostream& out) {
  // A mistyped flag is refused before any large file is read.
  const View view = !request.view.empty()          ? parse_view(request.view)
                    : request.given.has("what_if") ? View::critical_path
                    : request.given.has("flat") || request.given.has("depth") ? View::scopes
                                                                              : View::summary;
  const options::Values values = request.given.values();
  report::check_options({view}, request.given);
  ProgressMeter::show_from_now_on();
  const Profile profile = report::needs_events(view, values.report)
                              ? io::load(request.files)
                              : io::load_totals(request.files);
  profile.report(view, values.report).write(out, values.format);
}

int print_diff(const DiffRequest& request, std::ostream& out) {
  options::Values values = request.given.values(defaults_of(options::in_diff));
  if (request.given.has("top")) values.diff.top = values.report.top;
  ProgressMeter::show_from_now_on();
  const Diff found = io::diff_files(request.base, request.current, values.diff);
  if (request.format == "json" || request.format == "markdown") {
    out << (request.format == "json" ? found.json() : found.markdown());
  } else if (request.format == "html") {
    out << found.html(request.base + " → " + request.current);
  } else {
    out << found;
  }
  return found.exit_status();
}

}  // namespace gpuprof::cli
