#include "analysis/timeline/event_values.hpp"
#include "report/views/shaping.hpp"
#include "report/views/stats_tables.hpp"
#include "report/views/trace_rows.hpp"

namespace gpuprof::report {
namespace {

using analysis::HostCall;
using analysis::Index;
using analysis::no_index;
using analysis::Timeline;

/// For each call, the kernel that it launched; no_index if there was none, or a whole graph.
std::vector<Index> launched_kernels(const Timeline& timeline) {
  std::vector<Index> kernels(timeline.calls.size(), no_index);
  std::vector<bool> launched(timeline.calls.size());
  for (Index index = 0; index < timeline.operations.size(); ++index) {
    const auto& operation = timeline.operations[index];
    if (operation.call == no_index) continue;
    const bool kernel = timeline.kind_of(operation) == ActivityKind::kernel;
    kernels[operation.call] = kernel && !launched[operation.call] ? index : no_index;
    launched[operation.call] = true;
  }
  return kernels;
}

void arrange_calls(TraceRows& rows, const ReportOptions& options) {
  const Timeline& t = *rows.timeline;
  rows.order = analysis::in_time_order(t.calls);
  sort_rows(rows.order, options.sort,
            {{"time", [&](Index call) { return analysis::length_of(t.calls[call]); }}},
            [&](Index call) -> const std::string& { return t.names[t.calls[call].name]; });
  rows.kernels = launched_kernels(t);
}

Document api_trace_view(const std::shared_ptr<const TraceRows>& rows, const analysis::Totals&,
                        const ReportOptions& options) {
  const Timeline& t = *rows->timeline;
  const auto of = [&t, rows](auto read) {
    return [&t, rows, read](std::size_t row) { return Cell(read(t.calls[rows->order[row]])); };
  };
  // A launch's line has its kernel as the name, with the call around it.
  const auto name = [&t, rows, demangle = options.demangle](std::size_t row) {
    const Index kernel = rows->kernels[rows->order[row]];
    return kernel != no_index ? t.name_of(t.operations[kernel], demangle)
                              : t.names[t.calls[rows->order[row]].name];
  };
  const auto call_around = [&t, rows](std::size_t row) -> std::pair<std::string, std::string> {
    const HostCall& call = t.calls[rows->order[row]];
    if (rows->kernels[rows->order[row]] == no_index) return {};
    return {t.names[call.name] + " (", " [" + std::to_string(call.correlation) + "])"};
  };

  using Call = const HostCall&;
  Document document;
  document.if_empty = "No API calls were recorded.";
  document.tables = {
      {"api_trace",
       rows->order.size(),
       {{"Start", 8, "Start", "start_ns", Quantity::time, of(analysis::start_of)},
        {"Duration", 10, "Duration", "duration_ns", Quantity::time, of(analysis::length_of)},
        {"Name", 0, "", "", Quantity::plain, name, call_around},
        {"", 0, "Name", "name", Quantity::plain,
         of([&t](Call call) { return t.names[call.name]; })},
        {"", 0, "Correlation_ID", "correlation", Quantity::plain,
         of([](Call call) { return call.correlation; })},
        json_column("backend", of([&t](Call call) { return t.names[call.backend]; })),
        json_column("timing", of([](Call call) { return to_string(call.timing); })),
        json_column("result",
                    of([](Call call) { return std::optional<std::int64_t>(call.result); })),
        json_column("thread", of([&t](Call call) { return t.threads[call.thread].id; })),
        json_column("thread_name", of([&t](Call call) {
                      return unless_empty(t.names[t.threads[call.thread].name]);
                    })),
        json_column("scope",
                    of([&t](Call call) { return t.path_names(t.spans[call.span].path); }))}}};
  document.tables.front() = limited(std::move(document.tables.front()), options);
  return document;
}

}  // namespace
}  // namespace gpuprof::report

gpuprof::Report gpuprof::Profile::api_trace(const ReportOptions& options) const {
  return report::trace_report(*this, View::api_trace, options, report::arrange_calls,
                              report::api_trace_view);
}
