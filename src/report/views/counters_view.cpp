// The counters' values: added up for each kernel and scope, and over time.
#include "analysis/counters/analyses.hpp"
#include "report/profile_data.hpp"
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
          std::move(heading),
          {"Min", "Max", "Total", "Calls"}};
}

Document counters_view(const analysis::Timeline& timeline,
                       counters::KernelsAndScopes<CounterStats> found,
                       const ReportOptions& options) {
  Document document;
  add_launch_tables(document, found, [](const Rows<CounterStats>& rows) {
    return std::vector{
        figure(rows, "metric", &CounterStats::metric), figure(rows, "total", &CounterStats::total),
        figure(rows, "mean", &CounterStats::mean), figure(rows, "min", &CounterStats::min),
        figure(rows, "max", &CounterStats::max)};
  });
  if (std::ranges::all_of(found.scopes, &ScopePath::empty, &Launches::scope)) found.scopes.clear();
  document.tables.push_back(limited(text_table(std::move(found.kernels), "Kernels:"), options));
  document.tables.push_back(limited(text_table(std::move(found.scopes), "Scopes:"), options));
  document.if_empty = std::string("No kernel has counters. ") + how_to_count +
                      "; on AMD, import the output of `rocprofv3 --pmc`.";
  note_missing_events(document, timeline);
  return document;
}

Document samples_view(const analysis::Timeline& timeline, const Rows<CounterSample>& rows,
                      const ReportOptions& options) {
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
        {"Metric", 0, "", "", Quantity::plain,
         member(
             rows,
             [](const CounterSample& row) { return row.kernel.empty() ? row.metric : row.kernel; }),
         [rows](std::size_t row) {
           return std::pair((*rows)[row].kernel.empty() ? "" : (*rows)[row].metric + " of ",
                            std::string());
         }}}}};
  document.tables.front() = limited(std::move(document.tables.front()), options);
  document.if_empty =
      "No counters were read. On NVIDIA, set Options::counters.sampled or pass --sample activity "
      "to gpuprof run.";
  note_missing_events(document, timeline);
  return document;
}

}  // namespace
}  // namespace gpuprof::report

gpuprof::Counters gpuprof::Profile::counters(const ReportOptions& options) const {
  const auto data = detail::ProfileData::of(*this, options);
  auto found = counters::counter_stats({data->timeline(), options});
  report::limit_depth(found.scopes, options, &Launches::scope);
  const auto lay_out = [&timeline = data->timeline(), found, options] {
    return report::counters_view(timeline, found, options);
  };
  return {data->report(View::counters, options, lay_out), found.kernels, found.scopes};
}

gpuprof::CounterSamples gpuprof::Profile::samples(const ReportOptions& options) const {
  const auto data = detail::ProfileData::of(*this, options);
  std::vector<CounterSample> found = counters::samples_of({data->timeline(), options});
  const analysis::Interval wanted =
      critical_path::wanted_time(options.start_ns, options.end_ns, data->timeline().duration_ns);
  std::erase_if(found, [&](const CounterSample& row) {
    if (!options.start_ns && !options.end_ns) return false;
    return !row.start_ns ||
           !critical_path::overlaps({*row.start_ns, *row.start_ns + row.duration_ns.value_or(0)},
                                    wanted);
  });
  const auto rows = report::share(std::move(found));
  const auto lay_out = [&timeline = data->timeline(), rows, options] {
    return report::samples_view(timeline, rows, options);
  };
  return {data->report(View::samples, options, lay_out), *rows};
}
