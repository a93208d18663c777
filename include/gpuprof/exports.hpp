// A profile as a file to look at. docs/exports.md describes each format.
#pragma once

#include <gpuprof/report.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gpuprof {

/// Profile::export_to writes the first three, and io::export_to of io.hpp writes all.
enum class ExportFormat {
  html,      ///< One page that works offline: the verdict, a timeline, tables and the roofline.
  chrome,    ///< Trace events as JSON, laid out as PyTorch's profiler writes them.
  svg,       ///< The roofline.
  perfetto,  ///< Perfetto's own protobuf format.
  ctf,       ///< A Common Trace Format folder, for Trace Compass and Babeltrace.
  nvvp,      ///< CSV in the layout of the CUDA command-line profiler, for the Visual Profiler.
  sqlite,    ///< A database with a table for each kind of event.
  folded,    ///< Stacks and their device time as lines of text, for flame graphs.
  pprof,     ///< The same as a profile of pprof.
};

struct GPUPROF_ABI ExportFormatInfo {
  enum class Target {
    stream,  ///< A file, a pipe or a std::ostream.
    file,    ///< Only a regular file.
    folder,
  };

  ExportFormat format;
  std::string_view name;                  ///< As for `gpuprof export --to`.
  std::vector<std::string_view> endings;  ///< Of the file names that imply this format.
  Target target;
  bool needs_io;  ///< Only gpuprof::io can write it.
};

/// Every format, in the order in which help texts list them.
GPUPROF_API const std::vector<ExportFormatInfo>& export_formats();
/// These two throw Error for a format that this release does not have.
GPUPROF_API const ExportFormatInfo& export_format_info(ExportFormat format);
GPUPROF_API ExportFormat parse_export_format(std::string_view name);
/// The format that the path's ending implies, if any.
GPUPROF_API std::optional<ExportFormat> export_format_of_path(std::string_view path);

struct GPUPROF_ABI ExportOptions {
  /// Only the events that overlap this time, with their launches and scopes. None is cut.
  std::optional<std::int64_t> start_ns = std::nullopt;
  std::optional<std::int64_t> end_ns = std::nullopt;
  /// Only the passes through this scope, as in ReportOptions.
  std::string scope = {};
  std::size_t scope_call = 0;

  bool demangle = true;
  bool progress = false;  ///< On standard error, if that is a terminal.

  std::string title = {};  ///< Of the page; by default, the program's name.
  /// With more events, the page's timeline merges the shortest. Its tables stay exact.
  std::size_t max_events = 2'000'000;
  std::vector<SuppliedCeiling> ceilings = {};  ///< For the roofline and the advice.

  /// Names launches and copies in Chrome's format as HolisticTraceAnalysis needs them.
  bool for_hta = false;
  Attribution attribution = Attribution::thread;
};

}  // namespace gpuprof
