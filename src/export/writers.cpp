#include "export/writers.hpp"

#include <gpuprof/error.hpp>

#include "analysis/timeline/timeline_builder.hpp"
#include "report/views/notes.hpp"

namespace gpuprof::exporting {

std::vector<std::string> losses_in(const ExportModel& model) {
  std::vector<std::string> lines;
  for (const Process& process : model.processes) {
    const std::string owner = model.processes.size() > 1 ? process.title() + ": " : "";
    for (const Diagnostic& diagnostic : process.losses())
      lines.push_back(owner + report::describe(diagnostic));
  }
  return lines;
}

std::vector<std::string> write_export(const core::Captures& windows, ExportFormat format,
                                      const ExportOptions& options, Output& out) {
  if (format == ExportFormat::svg) {
    if (options.start_ns || options.end_ns)
      throw Error("a roofline cannot be cut to a time: choose a scope, or one pass through it");
    const Timeline timeline = analysis::build_timeline(windows);
    const ReportOptions about{
        .demangle = options.demangle, .scope = options.scope, .scope_call = options.scope_call};
    const auto svg = roofline_svg(counters::roofline_of({timeline, about}, options.ceilings));
    out << svg.value_or(empty_roofline_svg());
    if (svg) return {};
    return {"The roofline is empty. `gpuprof report --view roofline` says what is missing."};
  }
  const bool is_page = format == ExportFormat::html;
  Progress progress(options.progress);
  const ExportModel model =
      model_of(windows, options, is_page ? Depth::explained : Depth::events, progress);
  (is_page ? write_html : write_chrome)(model, out, progress);
  return losses_in(model);
}

}  // namespace gpuprof::exporting
