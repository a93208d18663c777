#include "report/views/stats_tables.hpp"

#include <algorithm>

namespace gpuprof::report {
namespace {

template <class Row>
std::vector<Column> timed_columns(const Rows<Row>& rows) {
  return {json_column("name", member(rows, &Row::name)),
          json_column("backend", member(rows, &Row::backend)),
          json_column("calls", member(rows, &Row::calls)),
          json_column(
              "timed_calls",
              [rows](std::size_t row) { return (*rows)[row].time.value_or(Durations{}).count; }),
          json_column("total_ns", statistic(rows, &Durations::total_ns)),
          json_column("min_ns", statistic(rows, &Durations::min_ns)),
          json_column("max_ns", statistic(rows, &Durations::max_ns)),
          json_column("mean_ns", statistic(rows, &Durations::mean_ns)),
          json_column("median_ns", statistic(rows, &Durations::median_ns)),
          json_column("stddev_ns", statistic(rows, &Durations::stddev_ns)),
          json_column("p25_ns", statistic(rows, &Durations::p25_ns)),
          json_column("p75_ns", statistic(rows, &Durations::p75_ns)),
          json_column("p90_ns", statistic(rows, &Durations::p90_ns)),
          json_column("p95_ns", statistic(rows, &Durations::p95_ns)),
          json_column("p99_ns", statistic(rows, &Durations::p99_ns))};
}

}  // namespace

Table activities_json(std::string key, const Rows<ActivityStats>& rows) {
  std::vector<Column> columns = timed_columns(rows);
  columns.insert(columns.begin() + 1, json_column("kind", member(rows, kind_name)));
  columns.push_back(json_column("bytes", member(rows, &ActivityStats::bytes)));
  if (std::ranges::any_of(*rows,
                          [](const ActivityStats& row) { return row.replayed_time.has_value(); })) {
    columns.push_back(json_column("replayed_calls", [rows](std::size_t row) {
      return (*rows)[row].replayed_time.value_or(Durations{}).count;
    }));
    columns.push_back(json_column(
        "replayed_ns", statistic(rows, &Durations::total_ns, &ActivityStats::replayed_time)));
  }
  return {std::move(key), rows->size(), std::move(columns)};
}

Table api_calls_json(const Rows<ApiStats>& rows) {
  std::vector<Column> columns = timed_columns(rows);
  if (std::ranges::any_of(*rows, &ApiStats::partial))
    columns.push_back(json_column("partial", member(rows, &ApiStats::partial)));
  return {"api_calls", rows->size(), std::move(columns)};
}

Table scopes_json(const Rows<ScopeStats>& rows) {
  Table table{"scopes",
              rows->size(),
              {json_column("path", member(rows, &ScopeStats::path)),
               json_column("calls", member(rows, &ScopeStats::calls)),
               json_column("host_ns", member(rows, &ScopeStats::host_ns)),
               json_column("gpu_ns", member(rows, &ScopeStats::gpu_ns)),
               json_column("gpu_busy_ns", member(rows, &ScopeStats::gpu_busy_ns)),
               json_column("gpu_span_ns", member(rows, &ScopeStats::gpu_span_ns)),
               json_column("kernels", member(rows, &ScopeStats::kernels)),
               json_column("copies", member(rows, &ScopeStats::copies)),
               json_column("operations", member(rows, &ScopeStats::operations)),
               json_column("copied_bytes", member(rows, &ScopeStats::copied_bytes)),
               json_column("cut", member(rows, &ScopeStats::cut))}};
  for (const auto& [key, field] : memory_keys) {
    table.columns.push_back(json_column(key, [rows, figure = field](std::size_t row) {
      const std::optional<MemoryStats>& memory = (*rows)[row].memory;
      return memory ? Cell((*memory).*figure) : Cell();
    }));
  }
  table.columns.insert(
      table.columns.end(),
      {json_column("inferred_operations", member(rows, &ScopeStats::inferred_operations)),
       json_column("median_host_ns",
                   statistic(rows, &Durations::median_ns, &ScopeStats::host_per_call)),
       json_column("max_host_ns", statistic(rows, &Durations::max_ns, &ScopeStats::host_per_call)),
       json_column("median_gpu_busy_ns",
                   statistic(rows, &Durations::median_ns, &ScopeStats::gpu_busy_per_call)),
       json_column("max_gpu_busy_ns",
                   statistic(rows, &Durations::max_ns, &ScopeStats::gpu_busy_per_call))});
  return table;
}

}  // namespace gpuprof::report
