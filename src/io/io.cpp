#include <gpuprof/io.hpp>

#include "analysis/aggregate/streaming_aggregator.hpp"
#include "core/capture/capture_file.hpp"
#include "diff/compare.hpp"
#include "export/writers.hpp"
#include "import/import.hpp"
#include "report/profile_data.hpp"

namespace gpuprof::io {
namespace {

using CaptureReader = core::Captures (*)(File file, std::string head);

std::string path_to_open(const std::string& given) {
  return given == "-" ? "/dev/stdin" : given;
}

/// Opens each file only once, since a pipe cannot be read again.
Profile load_with(CaptureReader read_capture, std::vector<std::string> paths) {
  for (std::string& path : paths) path = path_to_open(path);
  Profile total;
  for (const std::vector<std::string>& group : importing::group_files(paths)) {
    File file = File::open_to_read(group.front());
    std::string head;
    file.read(head, core::signature_bytes);
    const bool is_capture = group.size() == 1 && core::starts_a_capture(head);
    total += detail::ProfileData::make_profile(
        is_capture ? read_capture(std::move(file), std::move(head))
                   : importing::import_files(group, std::move(file), std::move(head)));
  }
  return total;
}

exporting::Notes export_any(const Profile& profile, const exporting::Destination& to,
                            ExportFormat format, const ExportOptions& options) {
  using namespace exporting;
  const auto io_writer = [&](const ExportModel& model, Progress& progress, Notes& notes) {
    if (format == ExportFormat::ctf) return write_ctf(model, std::get<std::string>(to), progress);
    if (format == ExportFormat::sqlite)
      return write_sqlite(model, std::get<std::string>(to), progress);
    write_to(to, [&](Output& out) {
      if (format == ExportFormat::perfetto) write_perfetto(model, out, progress);
      if (format == ExportFormat::pprof) write_pprof(model, out);
      if (format == ExportFormat::nvvp) write_nvvp(model, out, progress, notes);
    });
  };
  return write_export(profile, to, format, options, io_writer);
}

}  // namespace

Profile load(const std::vector<std::string>& paths) {
  return load_with(core::read_capture_file, paths);
}

Profile load_totals(const std::vector<std::string>& paths) {
  return load_with(analysis::read_totals, paths);
}

exporting::Notes export_to(const Profile& profile, const std::string& path, ExportFormat format,
                           const ExportOptions& options) {
  return export_any(profile, path, format, options);
}

exporting::Notes export_to(const Profile& profile, std::ostream& out, ExportFormat format,
                           const ExportOptions& options) {
  return export_any(profile, &out, format, options);
}

Diff diff_files(const std::string& base, const std::string& current, const DiffOptions& options) {
  if (base == "-" && current == "-") throw Error("only one side can be standard input");
  const diffing::Importer importer{importing::is_table_of_a_trace, importing::group_files,
                                   importing::import_files};
  return diffing::compare_files(path_to_open(base), path_to_open(current), options, &importer);
}

}  // namespace gpuprof::io
