#include <gpuprof/io.hpp>

#include "cli/commands.hpp"
#include "report/view_table.hpp"

namespace gpuprof::cli {

void print_report(const ReportRequest& request, std::ostream& out) {
  // A mistyped flag is refused before any large file is read.
  const View view = !request.view.empty()          ? parse_view(request.view)
                    : request.given.has("what_if") ? View::critical_path
                                                   : View::summary;
  const options::Values values = request.given.values();
  for (const std::string& warning : report::check_options({view}, request.given)) fail(warning, 0);
  const bool only_totals = report::info_on(view).needs == report::Needs::totals;
  const Profile profile = only_totals ? io::load_totals(request.files) : io::load(request.files);
  profile.report(view, values.report).write(out, values.format);
}

int print_diff(const DiffRequest& request, std::ostream& out) {
  const options::Values values = request.given.values(defaults_of(options::in_diff));
  const Diff found = io::diff_files(request.base, request.current, values.diff);
  out << (request.format == "json"       ? found.json()
          : request.format == "markdown" ? found.markdown()
                                         : found.text());
  return found.exit_status();
}

}  // namespace gpuprof::cli
