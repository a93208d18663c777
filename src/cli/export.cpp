#include <gpuprof/error.hpp>

#include <algorithm>
#include <filesystem>

#include "base/escape.hpp"
#include "cli/commands.hpp"
#include "cli/inputs.hpp"
#include "cli/rates.hpp"
#include "export/io_writers.hpp"
#include "export/writers.hpp"
#include "base/decimal.hpp"

namespace gpuprof::cli {
namespace {

using Notes = std::vector<std::string>;

std::string format_of(const ExportRequest& request) {
  if (!request.format.empty()) return request.format;
  for (const auto& [ending, format] : {std::pair(".html", "html"),
                                       {".htm", "html"},
                                       {".pftrace", "perfetto"},
                                       {".perfetto-trace", "perfetto"},
                                       {".json", "chrome"},
                                       {".ctf", "ctf"},
                                       {".ctf/", "ctf"},
                                       {".csv", "nvvp"},
                                       {".sqlite", "sqlite"},
                                       {".db", "sqlite"},
                                       {".svg", "svg"}}) {
    if (request.output.ends_with(ending)) return format;
  }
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

ExportOptions options_of(const ExportRequest& request, const std::string& format) {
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
  only_for(!options.ceilings.empty(), format == "html" || format == "svg",
           "--ceiling goes with --to html or svg");
  only_for(!options.title.empty() || options.max_events != ExportOptions().max_events,
           format == "html", "--title and --max-events go with --to html");
  only_for(options.for_hta, format == "chrome", "--hta goes with --to chrome");
  only_for(request.output == "-", format != "ctf" && format != "sqlite",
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

class Exporter {
 public:
  Exporter(const ExportRequest& request, std::ostream& out)
      : request_(request),
        out_(out),
        format_(format_of(request)),
        options_(options_of(request, format_)) {
    if (request.output.empty()) throw Error("-o needs a name, or - for standard output");
    if (request.output.ends_with(".gz"))
      throw Error("exports are not compressed: pass -o - and pipe that to gzip");
    refuse_to_overwrite_input(request);
  }

  Notes run() {
    const core::Captures windows = read();
    Notes notes;
    if (format_ == "html" || format_ == "chrome" || format_ == "svg") {
      const ExportFormat format = format_ == "html"     ? ExportFormat::html
                                  : format_ == "chrome" ? ExportFormat::chrome
                                                        : ExportFormat::svg;
      write([&](exporting::Output& to) {
        notes = exporting::write_export(windows, format, options_, to);
      });
      return notes;
    }
    exporting::Progress progress(options_.progress);
    const exporting::ExportModel model =
        model_of(windows, options_, exporting::Depth::events, progress);
    notes = losses_in(model);
    if (format_ == "ctf") {
      exporting::write_ctf(model, request_.output, progress);
    } else if (format_ == "sqlite") {
      exporting::write_sqlite(model, request_.output, progress);
    } else if (format_ == "nvvp") {
      write([&](exporting::Output& to) {
        std::ranges::move(exporting::write_nvvp(model, to, progress), std::back_inserter(notes));
      });
    } else {
      write([&](exporting::Output& to) { exporting::write_perfetto(model, to, progress); });
    }
    return notes;
  }

 private:
  core::Captures read() const {
    exporting::Progress progress(options_.progress);
    progress.say("reading");
    return read_all(request_.files);
  }

  void write(const exporting::Writing& writing) {
    if (request_.output == "-") return exporting::write_to(out_, writing);
    exporting::write_to(request_.output, writing);
  }

  const ExportRequest& request_;
  std::ostream& out_;
  std::string format_;
  ExportOptions options_;
};

}  // namespace

void export_files(const ExportRequest& request, std::ostream& out, std::ostream& err) {
  for (const std::string& note : Exporter(request, out).run())
    err << "gpuprof: " << printable(note) << '\n';
}

}  // namespace gpuprof::cli
