#include <algorithm>

#include "analysis/aggregate/stats.hpp"
#include "report/profile_data.hpp"
#include "report/views/stats_tables.hpp"

namespace gpuprof::report {
namespace {

/// A scope, or one of the activities that were launched directly in it.
struct Line {
  std::string type;
  std::string scope;
  std::string name;
  std::string indented_name;
  Cell calls, host, gpu, busy, span, kernels, copies, peak;
};

void add_lines(std::vector<Line>& lines, const ScopeStats& row) {
  const bool outside = row.path.empty();
  const std::string scope = analysis::joined(row.path);
  const std::string indent(outside ? 0 : 2 * (row.path.size() - 1), ' ');
  const std::string name = outside ? "(no scope)" : row.path.back();
  const bool graph_only = !outside && row.calls == 0;
  const std::string flag = row.cut != 0 ? " (" + std::to_string(row.cut) + " cut)"
                           : graph_only ? " (graph)"
                                        : "";
  lines.push_back({"Scope", scope, name, indent + name + flag,
                   outside || graph_only ? Cell() : Cell(row.calls), row.host_ns, row.gpu_ns,
                   row.gpu_busy_ns, row.gpu_span_ns, row.kernels, row.copies,
                   row.memory ? Cell(row.memory->peak_bytes) : Cell()});
  const Cell blank = std::string();
  for (const ActivityStats& own : row.own_activities) {
    lines.push_back({"GPU activity", scope, own.name, indent + "  * " + own.name, own.calls, blank,
                     own.time ? Cell(own.time->total_ns) : Cell(), blank, blank, blank, blank,
                     blank});
  }
}

Document scopes_view(const Rows<ScopeStats>& scopes) {
  std::vector<Line> tree;
  std::vector<ActivityStats> own;
  std::vector<ScopePath> owners;
  for (const ScopeStats& row : *scopes) {
    add_lines(tree, row);
    own.insert(own.end(), row.own_activities.begin(), row.own_activities.end());
    owners.resize(own.size(), row.path);
  }
  const auto lines = share(std::move(tree));
  Table activities = activities_json("scope_activities", share(std::move(own)));
  activities.columns.insert(activities.columns.begin(),
                            json_column("path", [paths = share(std::move(owners))](
                                                    std::size_t row) { return (*paths)[row]; }));

  Document document;
  document.if_empty = "No scopes and no device work were recorded.";
  document.legend = {
      "GPU adds up the operations launched in a scope and below it, Busy is their union, and",
      "Span reaches from first to last in each call. * marks what a scope launched itself."};
  const bool allocates = std::ranges::any_of(
      *scopes, [](const ScopeStats& row) { return row.memory && row.memory->allocations != 0; });
  if (allocates)
    document.legend.emplace_back(
        "Peak is the most device memory that a scope's allocations held at one time.");
  document.tables = {
      {"",
       lines->size(),
       {{"", 0, "Type", "", Quantity::plain, member(lines, &Line::type)},
        {"Calls", 8, "Calls", "", Quantity::plain, member(lines, &Line::calls)},
        {"Host", 10, "Host", "", Quantity::time, member(lines, &Line::host)},
        {"GPU", 10, "GPU", "", Quantity::time, member(lines, &Line::gpu)},
        {"Busy", 10, "Busy", "", Quantity::time, member(lines, &Line::busy)},
        {"Span", 10, "Span", "", Quantity::time, member(lines, &Line::span)},
        {"Kernels", 9, "Kernels", "", Quantity::plain, member(lines, &Line::kernels)},
        {"Copies", 8, "Copies", "", Quantity::plain, member(lines, &Line::copies)},
        {allocates ? "Peak" : "", 10, "", "", Quantity::bytes, member(lines, &Line::peak)},
        {"", 0, "Scope", "", Quantity::plain, member(lines, &Line::scope)},
        {"", 0, "Name", "", Quantity::plain, member(lines, &Line::name)},
        {"", 0, allocates ? "Peak" : "", "", Quantity::bytes, member(lines, &Line::peak)},
        {"Name", 0, "", "", Quantity::plain, member(lines, &Line::indented_name)}}},
      scopes_json(scopes),
      std::move(activities)};
  return document;
}

}  // namespace
}  // namespace gpuprof::report

gpuprof::ScopeTree gpuprof::Profile::scopes(const ReportOptions& options) const {
  const auto data = detail::ProfileData::of(*this);
  const auto rows = report::share(analysis::scope_stats(data->totals(), options.demangle));
  return {data->report(View::scopes, options, [rows] { return report::scopes_view(rows); }), *rows};
}
