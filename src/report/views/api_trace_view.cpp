#include "analysis/timeline/event_values.hpp"
#include "report/profile_data.hpp"
#include "report/view_table.hpp"
#include "report/views/notes.hpp"
#include "report/views/shaping.hpp"
#include "report/views/stats_tables.hpp"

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

Document api_trace_view(const Timeline& timeline, const ReportOptions& options) {
  const Timeline& t = timeline;
  std::vector<Index> calls = analysis::in_time_order(t.calls);
  sort_rows(calls, options.sort,
            {{"time", [&](Index call) { return analysis::length_of(t.calls[call]); }}},
            [&](Index call) -> const std::string& { return t.names[t.calls[call].name]; });
  const auto order = share(std::move(calls));
  const auto of = [&t, order](auto read) {
    return [&t, order, read](std::size_t row) { return Cell(read(t.calls[(*order)[row]])); };
  };
  // A launch's line has its kernel as the name, with the call around it.
  const auto kernels = share(launched_kernels(t));
  const auto name = [&t, order, kernels, demangle = options.demangle](std::size_t row) {
    const Index kernel = (*kernels)[(*order)[row]];
    return kernel != no_index ? t.name_of(t.operations[kernel], demangle)
                              : t.names[t.calls[(*order)[row]].name];
  };
  const auto call_around = [&t, order,
                            kernels](std::size_t row) -> std::pair<std::string, std::string> {
    const HostCall& call = t.calls[(*order)[row]];
    if ((*kernels)[(*order)[row]] == no_index) return {};
    return {t.names[call.name] + " (", " [" + std::to_string(call.correlation) + "])"};
  };

  using Call = const HostCall&;
  Document document;
  document.if_empty = "No API calls were recorded.";
  document.tables = {
      {"api_trace",
       order->size(),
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
  report::check_sort_key(View::api_trace, options);
  const auto data = detail::ProfileData::filtered(*this, options);
  return data->report(View::api_trace, options, [&timeline = data->timeline(), options] {
    return report::as_trace(report::api_trace_view(timeline, options), timeline);
  });
}
