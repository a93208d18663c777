#include <gpuprof/io.hpp>

#include <filesystem>

#include "base/escape.hpp"
#include "base/progress_line.hpp"
#include "base/whole_files.hpp"
#include "cli/commands.hpp"

namespace gpuprof::cli {
namespace {

ExportFormat format_of(const ExportRequest& request) {
  if (!request.format.empty()) return parse_export_format(request.format);
  if (const auto format = export_format_of_path(request.output)) return *format;
  throw Error("the name " + json_string(request.output) +
              " does not tell the format: add --to with one of " + names_in(export_formats()));
}

ExportOptions options_of(const ExportRequest& request, ExportFormat format) {
  const options::Values flagged = request.given.values();
  const auto only_for = [&](bool given, bool fits, const char* rule) {
    if (given && !fits) throw Error(rule);
  };
  const ExportOptions& asked = flagged.exporting;
  only_for(request.given.has("ceiling"),
           format == ExportFormat::html || format == ExportFormat::svg,
           "--ceiling goes with --to html or svg");
  only_for(!asked.title.empty() || asked.max_events != ExportOptions().max_events,
           format == ExportFormat::html, "--title and --max-events go with --to html");
  only_for(asked.for_hta, format == ExportFormat::chrome, "--hta goes with --to chrome");
  only_for(request.output == "-",
           export_format_info(format).target == ExportFormatInfo::Target::stream,
           "this format cannot go to standard output");

  ExportOptions options = request.given.values(defaults_of(options::in_export)).export_options();
  if (options.title.empty() && request.files[0] != "-") {
    options.title = std::filesystem::path(request.files[0]).filename();
    if (request.files.size() > 1)
      options.title += " and " + std::to_string(request.files.size() - 1) + " more";
  }
  return options;
}

void refuse_to_overwrite_input(const ExportRequest& request) {
  const std::string& output = request.output;
  for (const std::string& file : request.files) {
    std::error_code absent;
    if (std::filesystem::is_regular_file(output, absent) &&
        std::filesystem::equivalent(file == "-" ? "/dev/stdin" : file, output, absent))
      throw Error(output + " is one of the files to export: name another for -o");
  }
}

}  // namespace

void export_files(const ExportRequest& request, std::ostream& out, std::ostream& err) {
  const ExportFormat format = format_of(request);
  const ExportOptions options = options_of(request, format);
  if (request.output.empty()) throw Error("-o needs a name, or - for standard output");
  if (request.output.ends_with(".gz"))
    throw Error("exports are not compressed: pass -o - and pipe that to gzip");
  refuse_to_overwrite_input(request);
  remove_unfinished_files_on_signals();
  if (options.progress) ProgressMeter::show_from_now_on();
  const Profile profile = io::load(request.files);
  for (const std::string& note : request.output == "-"
                                     ? io::export_to(profile, out, format, options)
                                     : io::export_to(profile, request.output, format, options))
    err << "gpuprof: " << printable(note) << '\n';
}

}  // namespace gpuprof::cli
