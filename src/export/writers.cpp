#include <gpuprof/error.hpp>

#include "export/writers.hpp"

#include "base/file.hpp"
#include "base/whole_files.hpp"
#include "report/profile_data.hpp"
#include "report/render/table.hpp"
#include "report/views/notes.hpp"

namespace gpuprof::exporting {
namespace {

void write_roofline(const Timeline& timeline, const ExportOptions& options, Output& out,
                    Notes& notes) {
  if (options.start_ns || options.end_ns)
    throw Error("a roofline cannot be cut to a time: choose a scope, or one pass through it");
  const ReportOptions about{
      .demangle = options.demangle, .scope = options.scope, .scope_call = options.scope_call};
  const auto svg = roofline_svg(counters::roofline_of({timeline, about}, options.ceilings));
  out << svg.value_or(empty_roofline_svg());
  for (const Diagnostic& diagnostic : timeline.diagnostics) {
    if (diagnostic.severity != Severity::info) notes.push_back(report::describe(diagnostic));
  }
  if (!svg)
    notes.emplace_back(
        "The roofline is empty. `gpuprof report --view roofline` says what is missing.");
}

}  // namespace

Notes write_export(const Profile& profile, const Destination& destination, ExportFormat format,
                   const ExportOptions& options,
                   const std::function<void(const ExportModel&, Progress&, Notes&)>& io_writer) {
  const ExportFormatInfo& info = export_format_info(format);
  const std::string title = "the format " + std::string(info.name);
  if (info.needs_io && !io_writer)
    throw Error(
        title +
        " needs gpuprof::io and its export_to; this call writes html, chrome, svg and folded");
  if (info.target != ExportFormatInfo::Target::stream &&
      !std::holds_alternative<std::string>(destination))
    throw Error(title + " cannot go to a stream: give a path");

  const auto data = detail::ProfileData::of(profile);
  Progress progress(options.progress);
  Notes notes;
  const auto build_model = [&](Depth depth) {
    ExportModel model = model_of(data->windows(), options, depth, progress);
    for (const Process& process : model.processes) {
      const std::string owner = model.processes.size() > 1 ? process.title() + ": " : "";
      for (const Diagnostic& loss : process.losses())
        notes.push_back(owner + report::describe(loss));
    }
    return model;
  };
  if (info.needs_io) {
    io_writer(build_model(Depth::events), progress, notes);
    return notes;
  }
  write_to(destination, [&](Output& out) {
    if (format == ExportFormat::svg) write_roofline(data->timeline(), options, out, notes);
    if (format == ExportFormat::html)
      write_html(build_model(Depth::explained), data->windows(), out, progress);
    if (format == ExportFormat::folded) write_folded(build_model(Depth::events), out);
    if (format == ExportFormat::chrome) write_chrome(build_model(Depth::events), out, progress);
  });
  return notes;
}

void write_to(const Destination& destination, const std::function<void(Output&)>& write) {
  const auto write_through = [&](Output::Sink sink) {
    Output out(std::move(sink));
    write(out);
    out.flush();
  };
  if (const auto* path = std::get_if<std::string>(&destination)) {
    return write_whole_file(*path, [&](File& file) {
      write_through([&](std::string_view bytes) { file.write(bytes); });
    });
  }
  write_through([&stream = *std::get<std::ostream*>(destination)](std::string_view bytes) {
    report::write_bytes(stream, bytes);
    if (!stream.flush()) throw Error("cannot write the export: its stream has failed");
  });
}

}  // namespace gpuprof::exporting
