// Tells tables apart by their header lines.
#include <algorithm>

#include "import/parsing/csv_cells.hpp"

namespace gpuprof::importing {
namespace {

using Words = std::initializer_list<std::string_view>;

constexpr std::size_t longest_header = std::size_t{1} << 15;

bool has_all(std::string_view text, Words words) {
  return std::ranges::all_of(
      words, [&](std::string_view word) { return text.find(word) != std::string_view::npos; });
}

std::optional<TableKind> kind_of(const std::vector<std::string>& titles) {
  const auto has = [&](Words names) {
    return std::ranges::all_of(names, [&](std::string_view name) {
      return std::ranges::find(titles, name) != titles.end();
    });
  };
  if (has({"start", "duration", "name"})) return TableKind::nvprof;
  if (has({"method", "gputime"}) || has({"method", "gpustarttimestamp", "gpuendtimestamp"}))
    return TableKind::compute_profile;
  if (has({"kernel_name", "agent_id"}) &&
      (has({"start_timestamp", "end_timestamp"}) || has({"counter_name", "counter_value"})))
    return TableKind::rocprof_dispatches;
  if (has({"direction", "source_agent_id", "destination_agent_id", "start_timestamp",
           "end_timestamp"}))
    return TableKind::rocprof_copies;
  if (has({"domain", "function", "start_timestamp", "end_timestamp"}))
    return TableKind::rocprof_calls;
  if (has({"node_id", "agent_type"})) return TableKind::rocprof_agents;
  return std::nullopt;
}

}  // namespace

std::optional<Header> header_in(std::string_view line) {
  if (line.size() > longest_header) return std::nullopt;
  if (line.starts_with("\xef\xbb\xbf")) line.remove_prefix(3);  // the BOM of an appended file

  // The header may be appended to program output that lacks a final newline.
  const std::size_t glued = line.find(R"("Start","Duration",)");
  if (glued != std::string_view::npos && glued == line.find('"') &&
      !line.substr(0, glued).ends_with(','))
    line.remove_prefix(glued);
  std::vector<std::string> titles;
  for (const char separator : {',', ';', '\t', '|'}) {
    if (line.find(separator) == std::string_view::npos || !split_cells(line, separator, titles))
      continue;
    std::vector<std::string> keys(titles.size());
    std::ranges::transform(titles, keys.begin(), column_key);
    if (const std::optional<TableKind> kind = kind_of(keys))
      return Header{*kind, separator, std::move(titles), std::move(keys)};
  }
  if (!trimmed(line).starts_with("Start  ")) return std::nullopt;
  split_aligned(line, npos, titles);
  std::vector<std::string> keys(titles.size());
  std::ranges::transform(titles, keys.begin(), column_key);
  if (kind_of(keys) == TableKind::nvprof && keys.back() == "name")
    return Header{TableKind::nvprof, aligned_columns, std::move(titles), std::move(keys)};
  return std::nullopt;
}

const char* near_miss_in(std::string_view line) {
  line = line.substr(0, longest_header);
  if (has_all(line, {"Time(%)", "Calls"}))
    return "has nvprof's summary, which lacks single events: run nvprof with --print-gpu-trace "
           "--csv";
  if (has_all(line, {"Start", "Duration", "Grid Size"}))
    return "looks like nvprof's table as text, but its columns have been changed: pass the output "
           "as nvprof wrote it, preferably with --csv";
  if (has_all(line, {"Start (ns)", "Duration (ns)"}) || has_all(line, {"Time (%)", "Total Time"}))
    return "is a report of `nsys stats`: pass the file from `nsys export --type sqlite` instead";
  if (has_all(line, {"Calls", "TotalDurationNs"}) && !has_all(line, {"MinNs"}))
    return from_old_rocprof;
  if (has_all(line, {"Calls", "TotalDurationNs"}))
    return "has rocprofv3's totals, which lack single events: pass the files named *_trace.csv, or "
           "the JSON";
  if (has_all(line, {"KernelName", "BeginNs"}) || has_all(line, {"KernelName", "gpu-id"}))
    return from_old_rocprof;
  if (has_all(line, {"Dispatch_ID", "GPU_ID"}) || has_all(line, {"Domain", "Stop_Timestamp"}) ||
      has_all(line, {"Domain", "ROCTX_ID"}))
    return from_old_rocprof;
  if (has_all(line, {"Process ID", "Kernel Name"}) ||
      has_all(line, {"Section Name", "Metric Name"}))
    return from_nsight_compute;
  if (has_all(line, {"<session version="}))
    return "is a session of the Visual Profiler, which only names the program: pass the file from "
           "`nvprof -o FILE`";
  if (has_all(line, {"Metric Name", "Kernel"}) || has_all(line, {"Invocations", "Metric Name"}) ||
      has_all(line, {"Invocations", "Event Name"}))
    return "has metrics and no trace: run nvprof with --print-gpu-trace --csv, or use nsys";
  if (has_all(line, {"Grid X", "Block X"}))
    return "looks like nvprof's trace, but its header lacks Start, Duration or Name";
  if (has_all(line, {"Kernel_Name"}) || has_all(line, {"Start_Timestamp"}))
    return "looks like rocprofv3's, but is no table of kernels, copies, calls, counters or agents "
           "with its names, agents and timestamps";
  if (has_all(line, {"No kernels were profiled"})) return "says that nvprof profiled no kernels";
  return nullptr;
}

}  // namespace gpuprof::importing
