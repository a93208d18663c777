#include <algorithm>

#include "analysis/aggregate/stats.hpp"
#include "report/profile_data.hpp"
#include "report/views/stats_tables.hpp"

namespace gpuprof::report {
namespace {

struct SummaryLine {
  std::string group;
  std::string heading;  // the group, on its first line only
  std::optional<double> share;
  std::uint64_t calls;
  std::optional<Durations> time;
  std::string name;
  bool partial = false;
};

template <class Stats>
void add_group(std::vector<SummaryLine>& lines, const std::string& group,
               const std::vector<Stats>& rows) {
  double total = 0;
  for (const Stats& row : rows) total += row.time ? static_cast<double>(row.time->total_ns) : 0;
  for (const Stats& row : rows) {
    SummaryLine line{group,   &row == &rows.front() ? group + ":" : "", {}, row.calls, row.time,
                     row.name};
    if (row.time && total > 0) line.share = 100 * static_cast<double>(row.time->total_ns) / total;
    if constexpr (requires { row.partial; }) line.partial = row.partial;
    lines.push_back(std::move(line));
  }
}

Document summary_view(const Rows<ActivityStats>& activities,
                      const Rows<ActivityStats>& host_functions, const Rows<ApiStats>& calls,
                      const Rows<ScopeStats>& scopes, const std::optional<MemoryStats>& memory,
                      const ReportOptions& options) {
  std::vector<SummaryLine> both;
  add_group(both, "GPU activities", *activities);
  add_group(both, "Host functions", *host_functions);
  add_group(both, "API calls", *calls);
  const auto lines = share(std::move(both));
  const auto name_in_text = [lines](std::size_t row) {
    const SummaryLine& line = (*lines)[row];
    return Cell(line.partial ? line.name + "  (at least " + std::to_string(line.calls) + " calls)"
                             : line.name);
  };

  Document document;
  document.if_empty = !options.api_calls        ? "No device work was recorded."
                      : !options.gpu_activities ? "No API calls were recorded."
                                                : "No device work and no API calls were recorded.";
  if (activities->empty() && options.gpu_activities)
    document.legend = {"No device work was recorded."};
  for (const auto& [key, field] : memory_keys)
    document.json_values.emplace_back(key, memory ? Cell((*memory).*field) : Cell());
  document.tables = {
      {"",
       lines->size(),
       {{"Type", 16, "", "", Quantity::plain, member(lines, &SummaryLine::heading)},
        {"", 0, "Type", "", Quantity::plain, member(lines, &SummaryLine::group)},
        {"Time(%)", 9, "Time(%)", "", Quantity::percent, member(lines, &SummaryLine::share)},
        {"Time", 10, "Time", "", Quantity::time, statistic(lines, &Durations::total_ns)},
        {"Calls", 10, "Calls", "", Quantity::plain, member(lines, &SummaryLine::calls)},
        {"Avg", 10, "Avg", "", Quantity::time, statistic(lines, &Durations::mean_ns)},
        {"Min", 10, "Min", "", Quantity::time, statistic(lines, &Durations::min_ns)},
        {"Max", 10, "Max", "", Quantity::time, statistic(lines, &Durations::max_ns)},
        {"Name", 0, "", "", Quantity::plain, name_in_text},
        {"", 0, "Name", "", Quantity::plain, member(lines, &SummaryLine::name)}}},
      activities_json("gpu_activities", activities),
      api_calls_json(calls),
      scopes_json(scopes)};
  if (!host_functions->empty())
    document.tables.push_back(activities_json("host_functions", host_functions));
  if (std::ranges::any_of(*calls, &ApiStats::partial)) {
    document.tables.front().columns.push_back(
        {"", 0, "Partial", "", Quantity::plain, member(lines, &SummaryLine::partial)});
  }
  return document;
}

}  // namespace
}  // namespace gpuprof::report

gpuprof::Summary gpuprof::Profile::summary(const ReportOptions& options) const {
  const auto data = detail::ProfileData::of(*this);
  const analysis::Totals& totals = data->totals();
  std::vector<ActivityStats> on_device;
  std::vector<ActivityStats> on_host;
  for (ActivityStats& row : analysis::activity_stats(totals, options))
    (row.runs_on_host ? on_host : on_device).push_back(std::move(row));
  const auto activities = report::share(std::move(on_device));
  const auto host_functions = report::share(std::move(on_host));
  const auto calls = report::share(analysis::api_stats(totals, data->timeline().facts, options));
  const auto rows = report::share(analysis::scope_stats(totals, options.demangle));
  const auto memory = analysis::figures_of(totals, analysis::Totals::whole).memory;
  const auto lay_out = [=] {
    return report::summary_view(activities, host_functions, calls, rows, memory, options);
  };
  return {data->report(View::summary, options, lay_out),
          *activities,
          *calls,
          *rows,
          data->timeline().completeness,
          data->timeline().diagnostics,
          memory,
          *host_functions};
}
