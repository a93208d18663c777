#include <gpuprof/io.hpp>

#include <filesystem>

#include "base/decimal.hpp"
#include "base/escape.hpp"
#include "base/progress_line.hpp"
#include "cli/commands.hpp"
#include "cli/rates.hpp"

namespace gpuprof::cli {
namespace {

ExportFormat format_of(const ExportRequest& request) {
  if (!request.format.empty()) return parse_export_format(request.format);
  if (const auto format = export_format_of_path(request.output)) return *format;
  throw Error(
      "the name " + json_string(request.output) +
      " does not tell the format: add --to html, perfetto, chrome, ctf, nvvp, sqlite or svg");
}

std::optional<std::int64_t> time_in(const char* flag, std::string_view text) {
  if (text.empty()) return std::nullopt;
  if (text == "0") return 0;
  for (const auto& [unit, power] :
       {std::pair<std::string_view, int>("ns", 0), {"us", 3}, {"µs", 3}, {"ms", 6}, {"s", 9}}) {
    if (!text.ends_with(unit)) continue;
    std::string_view number = text.substr(0, text.size() - unit.size());
    if (number.ends_with(' ')) number.remove_suffix(1);
    if (const auto time = parse_scaled(number, power); time >= 0) return time;
  }
  throw Error(std::string(flag) + " is " + json_string(text) +
              ", and must be a time with its unit, such as 250us or 1.5s");
}

ExportOptions options_of(const ExportRequest& request, ExportFormat format) {
  ExportOptions options = request.options;
  options.start_ns = time_in("--start", request.start);
  options.end_ns = time_in("--end", request.end);
  options.demangle = request.demangling == "on";
  options.progress = !request.quiet;
  for (const std::string& text : request.ceilings)
    options.ceilings.push_back(parse_ceiling("--ceiling", text));
  const auto only_for = [&](bool given, bool fits, const char* rule) {
    if (given && !fits) throw Error(rule);
  };
  only_for(!options.ceilings.empty(), format == ExportFormat::html || format == ExportFormat::svg,
           "--ceiling goes with --to html or svg");
  only_for(!options.title.empty() || options.max_events != ExportOptions().max_events,
           format == ExportFormat::html, "--title and --max-events go with --to html");
  only_for(options.for_hta, format == ExportFormat::chrome, "--hta goes with --to chrome");
  only_for(request.output == "-",
           export_format_info(format).target == ExportFormatInfo::Target::stream,
           "this format cannot go to standard output");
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

Profile read_inputs(const ExportRequest& request) {
  ProgressLine progress("gpuprof export", !request.quiet);
  progress.show("reading");
  return io::load(request.files);
}

}  // namespace

void export_files(const ExportRequest& request, std::ostream& out, std::ostream& err) {
  const ExportFormat format = format_of(request);
  const ExportOptions options = options_of(request, format);
  if (request.output.empty()) throw Error("-o needs a name, or - for standard output");
  if (request.output.ends_with(".gz"))
    throw Error("exports are not compressed: pass -o - and pipe that to gzip");
  refuse_to_overwrite_input(request);
  const Profile profile = read_inputs(request);
  for (const std::string& note : request.output == "-"
                                     ? io::export_to(profile, out, format, options)
                                     : io::export_to(profile, request.output, format, options))
    err << "gpuprof: " << printable(note) << '\n';
}

}  // namespace gpuprof::cli
