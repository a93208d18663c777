#include <gpuprof/io.hpp>

#include "export/io_writers.hpp"
#include "export/writers.hpp"
#include "report/profile_data.hpp"

namespace gpuprof::io {
namespace {

using exporting::Output;
using Notes = std::vector<std::string>;

/// `destination` is a path or a stream.
template <class Destination>
Notes write_export(const Profile& profile, Destination& destination, ExportFormat format,
                   const ExportOptions& options) {
  const auto data = detail::ProfileData::of(profile);
  Notes notes;
  if (!export_format_info(format).needs_io) {
    exporting::write_to(destination, [&](Output& out) {
      notes = exporting::write_export(data->windows(), format, options, out);
    });
    return notes;
  }
  exporting::Progress progress(options.progress);
  const exporting::ExportModel model =
      model_of(data->windows(), options, exporting::Depth::events, progress);
  notes = losses_in(model);
  if (format == ExportFormat::perfetto)
    exporting::write_to(destination, [&](Output& out) { write_perfetto(model, out, progress); });
  if (format == ExportFormat::nvvp)
    exporting::write_to(destination, [&](Output& out) { write_nvvp(model, out, progress, notes); });
  if constexpr (std::is_same_v<Destination, const std::string>) {
    if (format == ExportFormat::ctf) write_ctf(model, destination, progress);
    if (format == ExportFormat::sqlite) write_sqlite(model, destination, progress);
  }
  return notes;
}

}  // namespace

Notes export_to(const Profile& profile, const std::string& path, ExportFormat format,
                const ExportOptions& options) {
  return write_export(profile, path, format, options);
}

Notes export_to(const Profile& profile, std::ostream& out, ExportFormat format,
                const ExportOptions& options) {
  const ExportFormatInfo& info = export_format_info(format);
  if (info.target != ExportFormatInfo::Target::stream)
    throw Error("the format " + std::string(info.name) + " cannot go to a stream: give a path");
  return write_export(profile, out, format, options);
}

}  // namespace gpuprof::io
