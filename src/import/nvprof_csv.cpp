// The output of nvprof with --print-gpu-trace, --print-api-trace or both, as CSV or as text.
#include <cmath>

#include "base/decimal.hpp"
#include "base/pattern.hpp"
#include "import/readers.hpp"

namespace gpuprof::importing {
namespace {

using Column = CsvFile::Column;

/// Takes " [218]" off the end of a name.
std::optional<std::uint64_t> take_correlation(std::string_view& name) {
  const std::size_t open = name.rfind(" [");
  if (open == std::string_view::npos || !name.ends_with(']')) return std::nullopt;
  const std::optional<std::uint64_t> id =
      parse_unsigned(name.substr(open + 2, name.size() - open - 3));
  if (id) name = name.substr(0, open);
  return id;
}

class NvprofTable {
 public:
  NvprofTable(CsvFile& file, ImportedWindow& window)
      : file_(file), window_(window), host_(window.thread("host")) {}

  void read() {
    if (!file_.is_aligned() && !read_units()) return;
    bool has_rows = false;
    for (; file_.next_row(); has_rows = true) take_row();
    for (const auto& [name, start] : open_ranges_)
      window_.add_range(name, host_, start, std::nullopt);
    if (file_.is_aligned() && has_rows) {
      window_.add_diagnostic(
          "rounded", Severity::warning,
          "nvprof's text has five or six digits of each time and size, and two from 1000 s on. "
          "Durations are good to that, "
          "but a start can be off by more than a kernel lasts, so gaps and overlaps may be wrong.",
          "Pass the file from `nvprof -o FILE`, or run nvprof with --csv -u ns.");
    }
  }

 private:
  bool read_units() {
    if (!file_.next_row(true)) return false;
    start_power_ = power_of(start_);
    duration_power_ = power_of(duration_);
    size_unit_ = unit_of(size_);
    migrated_unit_ = unit_of(migrated_);
    static_unit_ = unit_of(static_);
    dynamic_unit_ = unit_of(dynamic_);
    if (start_power_ > 6 || duration_power_ > 6 || size_unit_ > 1 << 20) {
      window_.add_diagnostic(
          "rounded", Severity::info,
          "The trace has six decimals of a second or a gigabyte, so some times or sizes "
          "are rounded.",
          "Run nvprof with -u ns.");
    }
    return true;
  }

  /// In text, each cell has its own unit, as in 1.2480us. In CSV, a row has only the units.
  std::pair<std::string_view, std::string> number_and_unit(Column at) const {
    const std::string_view cell = file_.text(at);
    const std::size_t end = file_.is_aligned() ? cell.find_last_of("0123456789.") + 1 : 0;
    if (end != 0 && end == cell.size())
      file_.fail_at(at, "which has no unit. With -u, also pass --csv to nvprof");
    return {cell.substr(0, end), lower_case(cell.substr(end))};
  }

  std::optional<std::int64_t> time(Column at, int column_power) const {
    if (!file_.is_aligned()) return file_.scaled(at, column_power);
    if (file_.text(at).empty()) return std::nullopt;
    const std::string_view number = number_and_unit(at).first;
    // From 1000 s on, nvprof prints two digits.
    if (at == start_ && number.find('e') != npos)
      file_.fail_at(at, "which has lost nearly all its digits. Run nvprof with --csv -u ns");
    const std::optional<std::int64_t> value = parse_scaled(number, power_of(at));
    if (!value) file_.fail_at(at, "which is no time");
    return value;
  }

  /// In text, all three are in one cell, as in (512 1 1).
  std::optional<Dim3> dimensions(const std::array<Column, 3>& at) const {
    if (!file_.is_aligned()) return file_.dimensions(at);
    std::string cell(file_.text(at[0]));
    if (cell.empty()) return std::nullopt;
    std::ranges::replace(cell, ' ', ',');
    std::vector<core::MaybeCount> sizes;
    if (cell.starts_with('(') && cell.ends_with(')')) {
      for (const std::string& word : listed_in(cell.substr(1, cell.size() - 2)))
        sizes.push_back(parse_unsigned(word));
    }
    if (sizes.size() != 3 || !sizes[0] || !sizes[1] || !sizes[2])
      file_.fail_at(at[0], "which is not of the form (X Y Z)");
    return Dim3{*sizes[0], *sizes[1], *sizes[2]};
  }

  std::array<Column, 3> columns_of(const std::string& stem) const {
    return file_.is_aligned() ? std::array<Column, 3>{file_.column(stem + "size")}
                              : file_.columns_xyz({stem});
  }

  int power_of(Column at) const {
    const std::string unit = number_and_unit(at).second;
    if (unit == "ns") return 0;
    if (unit == "us" || unit == "\xc2\xb5s" || unit == "\xce\xbcs" || unit == "\xb5s") return 3;
    if (unit == "ms") return 6;
    if (unit == "s") return 9;
    if (unit.empty() || looks_numeric(unit))
      file_.fail(
          "the row of units under the header is missing, so the times' units are unknown. Put it "
          "back, as in ms,us");
    file_.fail_at(at, "which is none of the units s, ms, us and ns");
  }

  /// 0 if the row names none, as for a column without values.
  double unit_of(Column at) const {
    const std::string unit = number_and_unit(at).second;
    if (unit.empty()) return 0;
    double size = 1;
    for (const std::string_view known : {"b", "kb", "mb", "gb", "tb"}) {
      if (unit == known) return size;
      size *= 1024;
    }
    file_.fail_at(at, "which is none of the units B, KB, MB and GB");
  }

  core::MaybeCount bytes(Column at, double unit) const {
    if (file_.text(at).empty()) return std::nullopt;
    const std::optional<double> value =
        file_.is_aligned() ? parse_real(number_and_unit(at).first) : file_.real(at);
    if (!value) file_.fail_at(at, "which is no size");
    if (file_.is_aligned()) unit = unit_of(at);
    if (unit == 0 && *value != 0) file_.fail_at(at, "and the row of units has none for it");
    if (*value < 0 || *value * unit > 0x1p62) file_.fail_at(at, "which is no size");
    return std::llround(*value * unit);
  }

  /// The index in a name such as "GeForce GTX 950 (0)".
  std::uint64_t device_in(Column at) {
    const std::string_view label = file_.text(at);
    const std::size_t open = label.rfind(" (");
    const auto index = open != std::string_view::npos && label.ends_with(')')
                           ? parse_unsigned(label.substr(open + 2, label.size() - open - 3))
                           : parse_unsigned(label);
    // Text cuts the index off a long name, so only their contexts tell two such GPUs apart.
    const Column context = at == from_device_ ? file_.column("src_ctx")
                           : at == to_device_ ? file_.column("dst_ctx")
                                              : context_;
    std::string key(label);
    // A migration has no context, and goes to the first device of its name.
    if (const std::string_view own = file_.text(context);
        file_.is_aligned() && !index && !own.empty() &&
        first_contexts_.try_emplace(key, own).first->second != own)
      key += own;
    const auto [entry, added] = devices_.try_emplace(key, index.value_or(devices_.size()));
    if (added && !parse_unsigned(label))
      window_.add_device(
          {.index = entry->second,
           .name = std::string(index || file_.is_aligned() ? label.substr(0, open) : label)});
    return entry->second;
  }

  /// NVTX can give a context or a stream a name, which then stands in place of its number.
  std::uint64_t id_in(Column at) {
    constexpr std::uint64_t first_named = 1'000'000;
    const std::string_view label = trimmed(file_.text(at));
    if (label.empty() || looks_numeric(label)) return file_.count(at).value_or(0);
    return named_.try_emplace(std::string(label), first_named + named_.size()).first->second;
  }

  void take_row() {
    std::string_view name = file_.text(name_);
    if (name.empty()) file_.fail_at(name_, "");
    const std::optional<std::int64_t> start = time(start_, start_power_);
    const std::optional<std::int64_t> duration = time(duration_, duration_power_);
    const bool on_device = !file_.text(stream_).empty() || !file_.text(device_).empty() ||
                           !file_.text(grid_[0]).empty() || !file_.text(size_).empty();
    if (start && name.starts_with("[Range ")) return take_range(name, *start);
    if (name.starts_with("[Marker]") ||
        (name.starts_with("[Unified Memory") && name.find("Memcpy") == std::string_view::npos))
      return window_.leave_out(name.substr(0, name.find(']') + 1));
    if (start.has_value() != duration.has_value() || (!start && !on_device))
      file_.fail_at(start ? duration_ : start_, "");
    const std::optional<Times> times =
        start ? std::optional(Times::lasting(*start, *duration)) : std::nullopt;
    if (on_device) return take_operation(name, times);

    // As in "cudaLaunch (add [218])".
    std::optional<std::uint64_t> correlation = file_.count(correlation_);
    if (const std::size_t open = name.find(" (");
        open != std::string_view::npos && name.ends_with(')')) {
      std::string_view launched = name.substr(0, name.size() - 1);
      if (!correlation) correlation = take_correlation(launched);
      name = name.substr(0, open);
    }
    window_.add_call(name, correlation.value_or(0), host_, times.value_or(Times{}));
  }

  void take_range(std::string_view label, std::int64_t time) {
    const std::string name(trimmed(label.substr(std::min(label.find(']'), label.size() - 1) + 1)));
    if (label.starts_with("[Range start]")) {
      open_ranges_.emplace(name, time);
    } else if (const auto [first, end] = open_ranges_.equal_range(name); first != end) {
      window_.add_scope(name, host_, {std::prev(end)->second, time});
      open_ranges_.erase(std::prev(end));
    } else {
      window_.leave_out("ends of ranges that never began");
    }
  }

  void take_operation(std::string_view name, std::optional<Times> times) {
    const core::MaybeCount in_name = take_correlation(name);
    ImportedOperation operation{
        .times = times,
        .device = device_in(device_),
        .context = id_in(context_),
        .stream = id_in(stream_),
        .correlation = file_.count(correlation_).value_or(in_name.value_or(0)),
        .bytes = bytes(size_, size_unit_)};
    core::LaunchConfigDef& config = operation.config;
    const auto says = [&](std::string_view word) {
      return name.starts_with('[') && name.find(word) != std::string_view::npos;
    };
    if (says("[OpenCL ")) window_.backend = "opencl";
    if (says("[HIP ")) window_.backend = "rocm";
    if (says("Unified Memory")) {
      operation.name = name;
      config.kind = ActivityKind::migrate;
      if (file_.is_aligned() || migrated_unit_ != 0)
        operation.bytes = bytes(migrated_, migrated_unit_);
    } else if (says(" memset")) {
      config = {
          .kind = ActivityKind::fill,
          .destination_memory = memory_kind_in(file_.text(file_.text(to_).empty() ? from_ : to_))};
    } else if (says(" memcpy")) {
      config = {.kind = copy_kind_in(name),
                .source_memory = memory_kind_in(file_.text(from_)),
                .destination_memory = memory_kind_in(file_.text(to_))};
      if (config.kind == ActivityKind::copy_ptop && !file_.text(from_device_).empty()) {
        config.source_device = device_in(from_device_);
        config.destination_device = device_in(to_device_);
      }
    } else {
      operation.name = name;
      config = {.kind = operation.bytes && file_.text(grid_[0]).empty() ? ActivityKind::other
                                                                        : ActivityKind::kernel,
                .grid = dimensions(grid_),
                .block = dimensions(block_),
                .registers = file_.count(registers_),
                .static_shared_bytes = bytes(static_, static_unit_),
                .dynamic_shared_bytes = bytes(dynamic_, dynamic_unit_)};
    }
    window_.add_operation(operation);
  }

  CsvFile& file_;
  ImportedWindow& window_;
  ThreadId host_;  // the CSV names no threads
  Column start_ = file_.column("start");
  Column duration_ = file_.column("duration");
  Column name_ = file_.column("name");
  std::array<Column, 3> grid_ = columns_of("grid_");
  std::array<Column, 3> block_ = columns_of("block_");
  Column registers_ = file_.column({"registers_per_thread", "regs*"});
  Column static_ = file_.column({"static_smem", "ssmem*"});
  Column dynamic_ = file_.column({"dynamic_smem", "dsmem*"});
  Column size_ = file_.column("size");
  Column migrated_ = file_.column("unified_memory");
  Column from_ = file_.column("srcmemtype");
  Column to_ = file_.column("dstmemtype");
  Column from_device_ = file_.column("src_dev");
  Column to_device_ = file_.column("dst_dev");
  Column device_ = file_.column("device");
  Column context_ = file_.column("context");
  Column stream_ = file_.column("stream");
  Column correlation_ = file_.column("correlation_id");
  int start_power_ = 0;
  int duration_power_ = 0;
  double size_unit_ = 0;
  double migrated_unit_ = 0;
  double static_unit_ = 0;
  double dynamic_unit_ = 0;
  std::map<std::string, std::uint64_t> devices_;
  std::map<std::string, std::string> first_contexts_;  // by the device's name
  std::map<std::string, std::uint64_t> named_;
  std::multimap<std::string, std::int64_t> open_ranges_;
};

}  // namespace

void read_nvprof_table(CsvFile& file, ImportedWindow& window) {
  NvprofTable(file, window).read();
}

}  // namespace gpuprof::importing
