#include <algorithm>

#include "analysis/aggregate/stats.hpp"
#include "report/profile_data.hpp"
#include "report/view_table.hpp"
#include "report/views/shaping.hpp"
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
  std::size_t rank = 0;  // in its group
  bool partial = false;
  std::uint64_t replayed = 0;
};

std::optional<Durations> time_of(const ActivityStats& row) {
  return analysis::traced_and_replayed(row);
}

std::optional<Durations> time_of(const ApiStats& row) {
  return row.time;
}

template <class Stats>
Rows<Stats> sorted(std::vector<Stats> rows, const ReportOptions& options) {
  const auto by = [](std::int64_t Durations::*field) {
    return [field](const Stats& row) { return figure_of(time_of(row), field); };
  };
  sort_rows(rows, options.sort,
            {{"calls", &Stats::calls},
             {"avg", by(&Durations::mean_ns)},
             {"min", by(&Durations::min_ns)},
             {"max", by(&Durations::max_ns)}},
            &Stats::name);
  return share(std::move(rows));
}

template <class Stats>
void add_group(std::vector<SummaryLine>& lines, const std::string& group,
               const std::vector<Stats>& rows) {
  double total = 0;
  for (const Stats& row : rows) total += figure_of(time_of(row), &Durations::total_ns).value_or(0);
  for (const Stats& row : rows) {
    const auto rank = static_cast<std::size_t>(&row - rows.data());
    SummaryLine line{group, rank == 0 ? group + ":" : "", {}, row.calls, time_of(row), row.name,
                     rank};
    if (line.time && total > 0) line.share = 100 * static_cast<double>(line.time->total_ns) / total;
    if constexpr (requires { row.replayed_time; })
      line.replayed = row.replayed_time.value_or(Durations{}).count;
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
  const auto remark = [lines](std::size_t row) -> std::pair<std::string, std::string> {
    const SummaryLine& line = (*lines)[row];
    if (line.replayed != 0) return {"", " *"};
    return {"", line.partial ? "  (at least " + std::to_string(line.calls) + " calls)" : ""};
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
        {"Name", 0, "", "", Quantity::plain, member(lines, &SummaryLine::name), remark},
        {"", 0, "Name", "", Quantity::plain, member(lines, &SummaryLine::name)}}},
      activities_json("gpu_activities", activities),
      api_calls_json(calls),
      scopes_json(scopes)};
  Table& table = document.tables.front();
  table.expendable = {"Min", "Max", "Avg"};
  if (const std::size_t limit = list_limit(options))
    table.is_in_text = [lines, limit](std::size_t row) { return (*lines)[row].rank < limit; };
  if (std::ranges::any_of(*lines, &SummaryLine::replayed)) {
    table.columns.push_back(
        {"", 0, "Replayed", "", Quantity::plain, member(lines, &SummaryLine::replayed)});
    document.legend.emplace_back(
        "* The time includes launches that were replayed for their counters, and not traced.");
  }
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
  report::check_sort_key(View::summary, options);
  const auto data = detail::ProfileData::totals_of(*this, options);
  const analysis::Totals& totals = data->totals();
  std::vector<ActivityStats> on_device;
  std::vector<ActivityStats> on_host;
  for (ActivityStats& row : analysis::activity_stats(totals, options))
    (row.runs_on_host ? on_host : on_device).push_back(std::move(row));
  const auto activities = report::sorted(std::move(on_device), options);
  const auto host_functions = report::sorted(std::move(on_host), options);
  const auto calls =
      report::sorted(analysis::api_stats(totals, data->timeline().facts, options), options);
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
