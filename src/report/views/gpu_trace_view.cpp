#include <algorithm>
#include <numeric>

#include "analysis/timeline/event_values.hpp"
#include "report/views/shaping.hpp"
#include "report/views/stats_tables.hpp"
#include "report/views/trace_rows.hpp"

namespace gpuprof::report {
namespace {

using analysis::DeviceOperation;
using analysis::Timeline;
using core::LaunchConfigDef;

void arrange_operations(TraceRows& rows, const ReportOptions& options) {
  const Timeline& timeline = *rows.timeline;
  rows.order.resize(timeline.operations.size());
  std::iota(rows.order.begin(), rows.order.end(), 0);
  sort_rows(rows.order, options.sort,
            {{"time",
              [&](analysis::Index row) { return analysis::length_of(timeline.operations[row]); }}},
            [&](analysis::Index row) -> const std::string& {
              return timeline.name_of(timeline.operations[row], options.demangle);
            });
}

/// Builds the columns, each of which reads one thing about an operation.
class Trace {
 public:
  Trace(std::shared_ptr<const TraceRows> rows, const analysis::Totals& totals,
        const ReportOptions& options)
      : timeline_(*rows->timeline), totals_(totals), options_(options), rows_(std::move(rows)) {}

  Document document() {
    add_times();
    add_launch();
    add_transfer();
    add_place();
    add_name(options_.demangle);
    Table table{"gpu_trace", timeline_.operations.size(), std::move(columns_)};
    table.expendable = {"Context", "Device",      "DstMemType", "SrcMemType", "SSMem*",
                        "DSMem*",  "LMem*",       "Regs*",      "Throughput", "Block Size",
                        "Size",    "Global Size", "Grid Size"};
    return {
        {limited(std::move(table), options_)}, "No device work was recorded.", std::move(legend_)};
  }

 private:
  template <class Read>
  void add(const char* title, int width, const char* csv, const char* json, Quantity quantity,
           Read read) {
    columns_.push_back({shown_ ? title : "", width, shown_ ? csv : "", json, quantity,
                        [&timeline = timeline_, rows = rows_, read](std::size_t row) {
                          return Cell(read(timeline, timeline.operations[rows->order[row]]));
                        }});
  }

  template <class Read>
  void add_json(const char* key, Read read) {
    add("", 0, "", key, Quantity::plain, read);
  }

  template <class Member>
  static auto config(Member LaunchConfigDef::*field) {
    return [field](const Timeline& t, const DeviceOperation& op) {
      return t.configs[op.config].def.*field;
    };
  }

  /// Whether any operation has this. Tables and CSV leave out columns that would be empty.
  template <class Read>
  bool any(Read read) const {
    return std::ranges::any_of(timeline_.operations, [&](const DeviceOperation& op) {
      return static_cast<bool>(read(timeline_, op));
    });
  }

  /// The same by the totals, which also cover the parts that are not in memory.
  template <class Test>
  bool any_kind(Test test) const {
    return std::ranges::any_of(totals_.scopes, [&](const analysis::Totals::Scope& scope) {
      return std::ranges::any_of(scope.own, [&](const auto& row) { return test(row.first.kind); });
    });
  }

  void add_times() {
    add("Start", 8, "Start", "start_ns", Quantity::time,
        [](auto&, auto& op) { return analysis::start_of(op); });
    add("Duration", 10, "Duration", "duration_ns", Quantity::time,
        [](auto&, auto& op) { return analysis::length_of(op); });
  }

  void add_launch() {
    add("Grid Size", 21, "Grid", "grid", Quantity::dimensions, config(&LaunchConfigDef::grid));
    add("Block Size", 16, "Block", "block", Quantity::dimensions, config(&LaunchConfigDef::block));
    add("Regs*", 10, "Registers Per Thread", "registers", Quantity::plain,
        config(&LaunchConfigDef::registers));
    add("SSMem*", 10, "Static SMem", "static_shared_bytes", Quantity::bytes,
        config(&LaunchConfigDef::static_shared_bytes));
    add("DSMem*", 10, "Dynamic SMem", "dynamic_shared_bytes", Quantity::bytes,
        config(&LaunchConfigDef::dynamic_shared_bytes));
    legend_ = {"Regs: registers of each thread.",
               "SSMem, DSMem: static and dynamic shared memory of each block."};

    shown_ = any(config(&LaunchConfigDef::global_size));
    add("Global Size", 21, "Global", "global_size", Quantity::dimensions,
        config(&LaunchConfigDef::global_size));
    add("LMem*", 10, "Local Mem", "local_memory_bytes", Quantity::bytes,
        config(&LaunchConfigDef::local_memory_bytes));
    if (shown_) {
      legend_.emplace_back(
          "LMem: local memory of each OpenCL work-group. There, Grid Size counts "
          "work-groups and Block Size is the local size.");
    }
  }

  void add_memory_kind(const char* title, const char* json, MemoryKind LaunchConfigDef::*field) {
    const auto name = [field](const Timeline& t, const DeviceOperation& op) {
      const MemoryKind kind = config(field)(t, op);
      return kind == MemoryKind::unknown ? std::nullopt
                                         : std::optional<std::string>(to_string(kind));
    };
    add(title, 12, title, "", Quantity::plain, [name](auto& t, auto& op) {
      auto text = name(t, op);
      if (text) text->front() = static_cast<char>(text->front() - 'a' + 'A');
      return text;
    });
    add_json(json, name);
  }

  void add_transfer() {
    shown_ = any_kind([](ActivityKind kind) { return kind != ActivityKind::kernel; });
    add("Size", 10, "Size", "bytes", Quantity::bytes, [](auto&, auto& op) { return op.bytes; });
    add("Throughput", 12, "Throughput", "", Quantity::throughput, [](auto& t, auto& op) {
      const ActivityKind kind = t.kind_of(op);
      const bool moves = is_copy(kind) || kind == ActivityKind::fill;
      if (!moves || !op.bytes || !op.kept() || op.length() == 0) return Cell();
      return Cell(static_cast<double>(*op.bytes) * 1e9 / static_cast<double>(op.length()));
    });
    add_memory_kind("SrcMemType", "source_memory", &LaunchConfigDef::source_memory);
    add_memory_kind("DstMemType", "destination_memory", &LaunchConfigDef::destination_memory);
  }

  void add_id(const char* title, const char* json, std::uint64_t analysis::Queue::*field) {
    // nvprof's CSV quotes these.
    add(title, 10, title, "", Quantity::plain,
        [field](auto& t, auto& op) { return std::to_string(t.queues[op.queue].*field); });
    add_json(json, [field](auto& t, auto& op) { return t.queues[op.queue].*field; });
  }

  void add_place() {
    shown_ = true;
    const auto device = [](auto& t, auto& op) -> const Device& {
      return t.devices[t.device_of(op)];
    };
    add("Device", 17, "", "", Quantity::plain,
        [=](auto& t, auto& op) { return first_bytes(label_of(device(t, op)), 15); });
    add("", 0, "Device", "", Quantity::plain,
        [=](auto& t, auto& op) { return label_of(device(t, op)); });
    add_json("device", [=](auto& t, auto& op) { return device(t, op).index; });
    add_id("Context", "context", &analysis::Queue::context);
    add_id("Stream", "stream", &analysis::Queue::stream);
    shown_ = any(config(&LaunchConfigDef::source_device)) ||
             any_kind([](ActivityKind kind) { return kind == ActivityKind::copy_ptop; });
    add("Src Dev", 10, "Src Dev", "source_device", Quantity::plain,
        config(&LaunchConfigDef::source_device));
    add("Dst Dev", 10, "Dst Dev", "destination_device", Quantity::plain,
        config(&LaunchConfigDef::destination_device));
  }

  void add_name(bool demangle) {
    shown_ = true;
    add("Name", 0, "Name", "name", Quantity::plain,
        [demangle](auto& t, auto& op) { return t.name_of(op, demangle); });
    columns_.back().around_name = [&t = timeline_, rows = rows_](std::size_t row) {
      const DeviceOperation& op = t.operations[rows->order[row]];
      std::string remark =
          t.kind_of(op) == ActivityKind::kernel ? " [" + std::to_string(op.correlation) + "]" : "";
      if (!op.kept()) remark += std::string(" (") + to_string(op.timing) + ")";
      return std::pair(std::string(), remark);
    };
    add("", 0, "Correlation_ID", "correlation", Quantity::plain,
        [](auto&, auto& op) { return op.correlation; });
    add_json("kind", [](auto& t, auto& op) { return to_string(t.kind_of(op)); });
    add_json("backend", [](auto& t, auto& op) { return t.names[t.configs[op.config].backend]; });
    add_json("timing", [](auto&, auto& op) { return to_string(op.timing); });
    add_json("scope", [](auto& t, auto& op) { return analysis::launching_scope(t, op); });
    add_json("captured_in", analysis::capturing_scope);
    add_json("counters", analysis::counters_of);
    add_json("scope_inferred", analysis::has_inferred_scope);
  }

  const Timeline& timeline_;
  const analysis::Totals& totals_;
  const ReportOptions& options_;
  std::shared_ptr<const TraceRows> rows_;
  std::vector<Column> columns_;
  std::vector<std::string> legend_;
  bool shown_ = true;  // in tables and CSV; JSON always has every key
};

}  // namespace
}  // namespace gpuprof::report

gpuprof::Report gpuprof::Profile::gpu_trace(const ReportOptions& options) const {
  return report::trace_report(*this, View::gpu_trace, options, report::arrange_operations,
                              [](const auto& rows, const auto& totals, const auto& shaping) {
                                return report::Trace(rows, totals, shaping).document();
                              });
}
