// The logs that NVIDIA's drivers wrote under COMPUTE_PROFILE=1, for CUDA and for OpenCL.
#include "base/decimal.hpp"
#include "import/compute_profile/log_methods.hpp"
#include "import/readers.hpp"

namespace gpuprof::importing {
namespace {

using Column = CsvFile::Column;

std::optional<std::int64_t> hex_time(const CsvFile& file, Column at) {
  std::string_view digits = file.text(at);
  if (digits.empty()) return std::nullopt;
  if (digits.starts_with("0x")) digits.remove_prefix(2);
  const std::optional<std::uint64_t> value = parse_unsigned(digits, 16);
  if (!value)
    file.fail_at(
        at, "which is not a hexadecimal timestamp. A spreadsheet may have taken it for a number");
  return static_cast<std::int64_t>(*value);
}

}  // namespace

void read_compute_profile_table(CsvFile& file, ImportedWindow& window,
                                std::int64_t& next_start_ns) {
  const bool is_ours = file.comment("GPUPROF_BACKEND").has_value();
  const auto plain = [&](std::string_view text) {
    return is_ours ? unescaped_from_log(text) : std::string(text);
  };
  if (const auto start = parse_unsigned(file.comment("GPUPROF_START").value_or(""));
      start && *start < exported_origin) {
    const std::int64_t time = exported_origin + static_cast<std::int64_t>(*start);
    window.cover({time, time});
  }
  const std::string api = window.backend == "opencl" && !is_ours ? "OPENCL_" : "CUDA_";
  const std::string described = file.comment(api + "DEVICE").value_or("");
  const std::size_t blank = std::min(described.find(' '), described.size());
  const Device device{.index = parse_unsigned(described.substr(0, blank)).value_or(0),
                      .name = plain(trimmed(std::string_view(described).substr(blank)))};
  window.add_device(device);
  const std::uint64_t context =
      parse_unsigned(file.comment(api + "CONTEXT").value_or("")).value_or(0);

  const Column method = file.column("method");
  const Column start_at = file.column("gpustarttimestamp");
  const Column end_at = file.column("gpuendtimestamp");
  const Column length_at = file.column("gputime");
  const Column stream = file.column("streamid");
  const Column size = file.column("memtransfersize");
  const auto grid = file.columns_xyz({"gridsize", "ndrangesize"});
  const auto block = file.columns_xyz({"threadblocksize", "workgroupsize"});
  const Column registers = file.column({"regperthread", "regperworkitem"});
  const Column fixed =
      file.column({"stasmemperblock", "stapmemperworkgroup", "stasmemperworkgroup"});
  const Column dynamic = file.column({"dynsmemperblock", "dynsmemperworkgroup"});
  if (!start_at && !end_at) {
    window.declare(core::Fact::no_start_times);
    window.add_diagnostic(
        "no_start_times", Severity::info,
        "The log has durations and no start times. Its operations are laid end to end, so "
        "their starts and the gaps mean nothing.",
        "Add gpustarttimestamp and streamid to the file that COMPUTE_PROFILE_CONFIG names.");
  }

  while (file.next_row()) {
    const std::optional<std::int64_t> start = hex_time(file, start_at);
    const std::optional<std::int64_t> end = hex_time(file, end_at);
    const std::optional<std::int64_t> length = file.scaled(length_at, microseconds);
    if (file.text(method).empty()) file.fail_at(method, "");
    if (!length && (length_at || !start || !end))
      file.fail_at(length_at ? length_at : start ? end_at : start_at, "");
    if (!start && !end && (start_at || end_at)) file.fail_at(start_at ? start_at : end_at, "");
    // Prefer the timestamps, which are exact, to gputime, which is a float.
    Times times = start && end ? Times{*start, *end}
                               : Times::lasting(start.value_or(next_start_ns), length.value_or(0));
    if (!start && end) times = {Times::lasting(*end, -length.value_or(0)).end, *end};
    next_start_ns = std::max(next_start_ns, times.end);

    const std::string name = plain(file.text(method));
    ImportedOperation operation{
        {},      {.kind = (is_ours ? kind_of_exported : kind_of_method)(file.text(method))},
        times,   device.index,
        context, file.count(stream).value_or(0)};
    if (operation.config.kind == ActivityKind::kernel) {
      operation.name = name;
      operation.config = {.kind = ActivityKind::kernel,
                          .grid = file.dimensions(grid),
                          .block = file.dimensions(block),
                          .registers = file.count(registers),
                          .static_shared_bytes = file.count(fixed),
                          .dynamic_shared_bytes = file.count(dynamic)};
    } else {
      operation.bytes = file.count(size);
    }
    window.add_operation(operation);
  }
}

}  // namespace gpuprof::importing
