#include <algorithm>

#include "analysis/aggregate/stats.hpp"
#include "report/profile_data.hpp"
#include "report/view_table.hpp"
#include "report/views/notes.hpp"
#include "report/views/shaping.hpp"
#include "report/views/stats_tables.hpp"

namespace gpuprof::report {
namespace {

/// A scope, or one of the activities that were launched directly in it.
struct Line {
  std::string type;
  std::string scope;
  std::string name;
  std::pair<std::string, std::string> indent_and_remark;
  bool is_in_top = true;
  Cell calls, host, gpu, busy, span, kernels, copies, peak, median, max;
};

std::optional<double> own_time_of(const ScopeStats& row) {
  double sum = 0;
  for (const ActivityStats& own : row.own_activities)
    sum += figure_of(own.time, &Durations::total_ns).value_or(0);
  return sum;
}

/// The positions of a tree's rows, which are depth first, under their parents.
struct ScopeFamily {
  explicit ScopeFamily(const std::vector<ScopeStats>& rows) : children(rows.size() + 1) {
    std::vector<std::size_t> ancestors{root()};
    for (std::size_t row = 0; row < rows.size(); ++row) {
      ancestors.resize(std::max<std::size_t>(rows[row].path.size(), 1));
      children[ancestors.back()].push_back(row);
      ancestors.push_back(row);
    }
  }
  std::size_t root() const { return children.size() - 1; }

  std::vector<std::vector<std::size_t>> children;
};

void sort_siblings(std::vector<std::size_t>& siblings, const std::vector<ScopeStats>& rows,
                   std::string_view key) {
  const auto of = [&](auto read) {
    return [&rows, read](std::size_t row) { return std::invoke(read, rows[row]); };
  };
  const auto longest = [](const ScopeStats& row) {
    return figure_of(row.host_per_call, &Durations::max_ns);
  };
  sort_rows(siblings, key,
            {{"time", of(&ScopeStats::gpu_ns)},
             {"gpu", of(&ScopeStats::gpu_ns)},
             {"own", of(own_time_of)},
             {"host", of(&ScopeStats::host_ns)},
             {"calls", of(&ScopeStats::calls)},
             {"kernels", of(&ScopeStats::kernels)},
             {"max", of(longest)}},
            [&](std::size_t row) -> const ScopePath& { return rows[row].path; });
}

std::vector<ScopeStats> shaped_tree(std::vector<ScopeStats> rows, const ReportOptions& options) {
  limit_depth(rows, options, &ScopeStats::path);
  if (options.sort.empty()) return rows;
  ScopeFamily family(rows);
  for (auto& siblings : family.children) sort_siblings(siblings, rows, options.sort);
  std::vector<ScopeStats> sorted;
  for (std::vector stack{family.root()}; !stack.empty();) {
    const std::size_t row = stack.back();
    stack.pop_back();
    stack.insert(stack.end(), family.children[row].rbegin(), family.children[row].rend());
    if (row != family.root()) sorted.push_back(std::move(rows[row]));
  }
  return sorted;
}

/// Whether each row, and each scope around it, is among the first of its siblings by the sort key
/// or, without one, by device time.
std::vector<bool> rows_in_top(const std::vector<ScopeStats>& rows, const ReportOptions& options) {
  const std::size_t limit = list_limit(options);
  std::vector<bool> shown(rows.size(), true);
  if (limit == 0) return shown;
  ScopeFamily family(rows);
  const auto choose = [&](std::vector<std::size_t>& siblings, std::size_t count) {
    if (options.sort.empty()) {
      sort_siblings(siblings, rows, "host");
      sort_siblings(siblings, rows, "gpu");
    }
    for (std::size_t rank = count; rank < siblings.size(); ++rank) shown[siblings[rank]] = false;
  };
  choose(family.children[family.root()], limit);
  for (std::size_t row = 0; row < rows.size(); ++row)
    choose(family.children[row], shown[row] ? limit : 0);
  return shown;
}

void add_lines(std::vector<Line>& lines, const ScopeStats& row, bool is_in_top, std::size_t limit) {
  const bool outside = row.path.empty();
  const std::string scope = analysis::joined(row.path);
  const std::string indent(outside ? 0 : 2 * (row.path.size() - 1), ' ');
  const bool graph_only = !outside && row.calls == 0;
  std::string remark = row.cut != 0 ? " (" + std::to_string(row.cut) + " cut)"
                       : graph_only ? " (graph)"
                                    : "";
  if (row.inferred_operations != 0) remark += " (inferred)";
  const auto per_call = [&](std::int64_t Durations::*field) {
    return row.host_per_call ? Cell((*row.host_per_call).*field) : Cell();
  };
  lines.push_back({"Scope",
                   scope,
                   outside ? "(no scope)" : row.path.back(),
                   {indent, remark},
                   is_in_top,
                   outside || graph_only ? Cell() : Cell(row.calls),
                   row.host_ns,
                   row.gpu_ns,
                   row.gpu_busy_ns,
                   row.gpu_span_ns,
                   row.kernels,
                   row.copies,
                   row.memory ? Cell(row.memory->peak_bytes) : Cell(),
                   per_call(&Durations::median_ns),
                   per_call(&Durations::max_ns)});
  const Cell blank = std::string();
  for (std::size_t rank = 0; rank < row.own_activities.size(); ++rank) {
    const ActivityStats& own = row.own_activities[rank];
    lines.push_back({"GPU activity",
                     scope,
                     own.name,
                     {indent + "  * ", ""},
                     is_in_top && (limit == 0 || rank < limit),
                     own.calls,
                     blank,
                     own.time ? Cell(own.time->total_ns) : Cell(),
                     blank,
                     blank,
                     blank,
                     blank,
                     blank,
                     blank,
                     blank});
  }
}

Table tree_table(const Rows<Line>& lines, bool allocates) {
  Table table{"",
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
               {"Median", 10, "Median", "", Quantity::time, member(lines, &Line::median)},
               {"Max", 10, "Max", "", Quantity::time, member(lines, &Line::max)},
               {"Name", 0, "", "", Quantity::plain, member(lines, &Line::name),
                [lines](std::size_t row) { return (*lines)[row].indent_and_remark; }}}};
  table.expendable = {"Span", "Busy", "Copies", "Peak", "Max", "Median"};
  table.is_in_text = [lines](std::size_t row) { return (*lines)[row].is_in_top; };
  return table;
}

Document tree_view(const Rows<ScopeStats>& scopes, const std::optional<MemoryStats>& memory,
                   const ReportOptions& options) {
  std::vector<Line> tree;
  std::vector<ActivityStats> own;
  std::vector<ScopePath> owners;
  const std::vector<bool> in_top = rows_in_top(*scopes, options);
  for (const ScopeStats& row : *scopes) {
    add_lines(tree, row, in_top[&row - scopes->data()], list_limit(options));
    own.insert(own.end(), row.own_activities.begin(), row.own_activities.end());
    owners.resize(own.size(), row.path);
  }
  Table activities = activities_json("scope_activities", share(std::move(own)));
  activities.columns.insert(activities.columns.begin(),
                            json_column("path", [paths = share(std::move(owners))](
                                                    std::size_t row) { return (*paths)[row]; }));

  Document document;
  document.legend = {
      "GPU adds up the operations launched in a scope and below it, Busy is their union, and",
      "Span reaches from first to last in each call. * marks what a scope launched itself.",
      "Median and Max are the host times of single calls."};
  if (std::ranges::any_of(*scopes, &ScopeStats::inferred_operations))
    document.legend.emplace_back(
        "(inferred): the scope includes work that another thread launched while it was open.");
  const bool allocates = memory && memory->allocations != 0;
  if (allocates)
    document.legend.emplace_back(
        "Peak is the most device memory that a scope's allocations held at one time.");
  const auto uses_older_memory = [](const ScopeStats& row) {
    return row.kernels != 0 && row.memory && row.memory->peak_bytes == 0;
  };
  if (std::ranges::any_of(*scopes, uses_older_memory)) {
    document.legend.emplace_back(
        allocates
            ? "A peak of 0 means that the scope's memory was allocated outside it, or before the "
              "window."
            : "The peak of device memory is 0, since all of it was allocated before the window.");
  }
  document.tables = {tree_table(share(std::move(tree)), allocates), scopes_json(scopes),
                     std::move(activities)};
  return document;
}

std::vector<FlatScope> sorted_flat(std::vector<FlatScope> rows, const ReportOptions& options) {
  const auto longest = [](const FlatScope& row) {
    return figure_of(row.host_per_call, &Durations::max_ns);
  };
  sort_rows(rows, options.sort,
            {{"own", &FlatScope::own_gpu_ns},
             {"host", &FlatScope::host_ns},
             {"calls", &FlatScope::calls},
             {"kernels", &FlatScope::kernels},
             {"max", longest}},
            &FlatScope::name);
  return rows;
}

Document flat_view(const Rows<FlatScope>& rows, const ReportOptions& options) {
  Table table{
      "flat_scopes",
      rows->size(),
      {{"GPU", 10, "GPU", "gpu_ns", Quantity::time, member(rows, &FlatScope::gpu_ns)},
       {"Own GPU", 10, "Own GPU", "own_gpu_ns", Quantity::time,
        member(rows, &FlatScope::own_gpu_ns)},
       {"Kernels", 9, "Kernels", "kernels", Quantity::plain, member(rows, &FlatScope::kernels)},
       {"Calls", 9, "Calls", "calls", Quantity::plain, member(rows, &FlatScope::calls)},
       {"Host", 10, "Host", "host_ns", Quantity::time, member(rows, &FlatScope::host_ns)},
       {"Median", 10, "Median", "median_host_ns", Quantity::time,
        statistic(rows, &Durations::median_ns, &FlatScope::host_per_call)},
       {"Max", 10, "Max", "max_host_ns", Quantity::time,
        statistic(rows, &Durations::max_ns, &FlatScope::host_per_call)},
       {"Name", 0, "Name", "name", Quantity::plain, member(rows, &FlatScope::name)}}};
  table.expendable = {"Max", "Median", "Kernels"};
  Document document;
  document.tables = {limited(std::move(table), options)};
  document.legend = {
      "GPU adds up the operations launched in scopes of this name and below them; Own GPU leaves",
      "out those below. Median and Max are the host times of single calls."};
  return document;
}

}  // namespace
}  // namespace gpuprof::report

gpuprof::ScopeTree gpuprof::Profile::scopes(const ReportOptions& options) const {
  report::check_sort_key(View::scopes, options);
  if (options.flat && options.depth != 0)
    throw Error("a depth limits the tree of scopes, and a flat list has none");
  const auto data = detail::ProfileData::totals_of(*this, options);
  const analysis::Totals& totals = data->totals();
  const auto rows =
      report::share(report::shaped_tree(analysis::scope_stats(totals, options.demangle), options));
  const auto flat =
      report::share(options.flat ? report::sorted_flat(analysis::flat_scope_stats(totals), options)
                                 : std::vector<FlatScope>());
  const auto lay_out = [rows, flat, options, &totals] {
    report::Document document =
        options.flat
            ? report::flat_view(flat, options)
            : report::tree_view(rows, analysis::figures_of(totals, analysis::Totals::whole).memory,
                                options);
    document.if_empty =
        options.flat ? "No scopes were recorded." : "No scopes and no device work were recorded.";
    report::note_work_beside_scopes(document, totals);
    return document;
  };
  return {data->report(View::scopes, options, lay_out), *rows, *flat};
}
