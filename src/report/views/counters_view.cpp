// The counters' values: added up for each kernel and scope, and over time.
#include "analysis/counters/counter_stats.hpp"
#include "report/views.hpp"
#include "report/views/launch_tables.hpp"

namespace gpuprof::report {
namespace {

Table text_table(std::vector<CounterStats> listed, std::string heading) {
  std::size_t widest = 6;
  for (const CounterStats& row : listed) widest = std::max(widest, row.metric.size());
  const Rows<CounterStats> rows = share(std::move(listed));
  const auto value = [&](const char* title, std::optional<double> CounterStats::*member) {
    return shown(rows, title, 16, [member](const CounterStats& row) {
      return row.mean || member != &CounterStats::mean ? value_text(row.*member) : "unavailable";
    });
  };
  return {"",
          rows->size(),
          {shown(rows, "Calls", 11, calls_text), value("Total", &CounterStats::total),
           value("Avg", &CounterStats::mean), value("Min", &CounterStats::min),
           value("Max", &CounterStats::max),
           shown(rows, "Metric", static_cast<int>(std::min<std::size_t>(widest, 80)) + 2,
                 &CounterStats::metric),
           shown(rows, "Name", 0, [](const Launches& row) { return label_of(row); })},
          std::move(heading)};
}

}  // namespace

Document counters_view(const counters::Launched& launched) {
  auto found = counters::counter_stats(launched);
  Document document;
  add_launch_tables(document, found, [](const Rows<CounterStats>& rows) {
    return std::vector{
        figure(rows, "metric", &CounterStats::metric), figure(rows, "total", &CounterStats::total),
        figure(rows, "mean", &CounterStats::mean), figure(rows, "min", &CounterStats::min),
        figure(rows, "max", &CounterStats::max)};
  });
  if (std::ranges::all_of(found.scopes, &ScopePath::empty, &Launches::scope)) found.scopes.clear();
  document.tables.push_back(text_table(std::move(found.kernels), "Kernels:"));
  document.tables.push_back(text_table(std::move(found.scopes), "Scopes:"));
  document.if_empty = std::string("No kernel has counters. ") + how_to_count +
                      "; on AMD, import the output of `rocprofv3 --pmc`.";
  add_notes_on_launches(document, launched.timeline, false);
  return document;
}

Document samples_view(const counters::Launched& launched) {
  const Rows<CounterSample> rows = share(counters::samples_of(launched));
  const auto kernel = [rows](std::size_t row) { return unless_empty((*rows)[row].kernel); };
  Document document;
  document.tables = {
      {"samples",
       rows->size(),
       {{"Start", 10, "Start", "start_ns", Quantity::time, member(rows, &CounterSample::start_ns)},
        {"Duration", 10, "Duration", "duration_ns", Quantity::time,
         member(rows, &CounterSample::duration_ns)},
        json_column("backend", member(rows, &CounterSample::backend)),
        {"Device", 8, "Device", "device", Quantity::plain, member(rows, &CounterSample::device)},
        shown(rows, "Value", 16, [](const CounterSample& row) { return value_text(row.value); }),
        {"", 0, "Value", "value", Quantity::plain, member(rows, &CounterSample::value)},
        {"", 0, "Metric", "metric", Quantity::plain, member(rows, &CounterSample::metric)},
        {"", 0, "Name", "kernel", Quantity::plain, kernel},
        shown(rows, "Metric", 0, [](const CounterSample& row) {
          return row.kernel.empty() ? row.metric : row.metric + " of " + shortened(row.kernel);
        })}}};
  document.if_empty =
      "No counters were read. On NVIDIA, set Options::counters.sampled or pass --sample activity "
      "to gpuprof run.";
  add_notes_on_launches(document, launched.timeline, false);
  return document;
}

}  // namespace gpuprof::report
