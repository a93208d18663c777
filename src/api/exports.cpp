#include <gpuprof/profile.hpp>

#include "base/escape.hpp"
#include "export/writers.hpp"

namespace gpuprof {

const std::vector<ExportFormatInfo>& export_formats() {
  using enum ExportFormatInfo::Target;
  // Never destroyed, so that a program can export from an exit handler.
  static const auto* const formats = new std::vector<ExportFormatInfo>{
      {ExportFormat::html, "html", {".html", ".htm"}, stream, false},
      {ExportFormat::perfetto, "perfetto", {".pftrace", ".perfetto-trace"}, stream, true},
      {ExportFormat::chrome, "chrome", {".json"}, stream, false},
      {ExportFormat::ctf, "ctf", {".ctf", ".ctf/"}, folder, true},
      {ExportFormat::nvvp, "nvvp", {".csv"}, stream, true},
      {ExportFormat::sqlite, "sqlite", {".sqlite", ".db"}, file, true},
      {ExportFormat::svg, "svg", {".svg"}, stream, false},
      {ExportFormat::folded, "folded", {".folded"}, stream, false},
      {ExportFormat::pprof, "pprof", {".pprof"}, stream, true}};
  return *formats;
}

const ExportFormatInfo& export_format_info(ExportFormat format) {
  for (const ExportFormatInfo& info : export_formats()) {
    if (info.format == format) return info;
  }
  throw Error("this version of gpuprof has no such export");
}

ExportFormat parse_export_format(std::string_view name) {
  std::string names;
  for (const ExportFormatInfo& info : export_formats()) {
    if (info.name == name) return info.format;
    names.append(names.empty() ? "" : ", ").append(info.name);
  }
  throw Error("there is no export format " + json_string(name) + ": choose one of " + names);
}

std::optional<ExportFormat> export_format_of_path(std::string_view path) {
  for (const ExportFormatInfo& info : export_formats()) {
    for (const std::string_view ending : info.endings) {
      if (path.ends_with(ending)) return info.format;
    }
  }
  return std::nullopt;
}

void Profile::export_to(const std::string& path, ExportFormat format,
                        const ExportOptions& options) const {
  exporting::write_export(*this, path, format, options);
}

void Profile::export_to(std::ostream& out, ExportFormat format,
                        const ExportOptions& options) const {
  exporting::write_export(*this, &out, format, options);
}

}  // namespace gpuprof
