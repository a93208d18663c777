// What the views of the critical path, the gaps and the advice share.
#pragma once

#include <algorithm>
#include <numeric>

#include "analysis/critical_path/steps.hpp"
#include "report/views/stats_tables.hpp"

namespace gpuprof::report {

/// The same table twice: its first `top` rows for text, and all of them for JSON.
void add_with_top(Document& document, Table table, std::size_t top);

/// The column "Time(%)": each row's `total_ns` as a share of `whole`.
template <class Row>
Column share_column(const Rows<Row>& rows, std::int64_t whole) {
  return shown(
      rows, "Time(%)", 9, [whole](const Row& row) { return share_of(row.total_ns, whole); },
      Quantity::percent);
}

Table cause_table(std::string key, std::string title, const Rows<CauseTime>& rows,
                  std::int64_t whole, const char* counted);

/// The rows from which the verdict follows.
Table bounds_table(const critical_path::PathTotals& totals);

/// What bounds the run, in a sentence.
std::string verdict_on(const critical_path::PathTotals& totals);

/// How the run divides into start-up and steady state, and what bounds the latter.
std::vector<std::string> phase_lines(const critical_path::Phases& phases);
void add_phases_json(Document& document, const std::optional<critical_path::Phases>& phases);

/// What a segment or a gap was spent on, and a remark on the scope that it was in.
using CauseLabel = std::pair<std::string, std::string>;
CauseLabel cause_label(Cause cause, const std::string& name, const ScopePath& scope);
Column cause_name_column(const std::function<CauseLabel(std::size_t row)>& label);

/// Returns a maker of cell readers for the rows' public values. Such a value is costly to build, so
/// all the cells of a row share one.
template <class Row>
auto value_readers(const analysis::Timeline& timeline, const Rows<Row>& rows, bool demangle) {
  using Value = decltype(value_of(timeline, rows->front(), demangle));
  const auto last = std::make_shared<std::pair<std::size_t, Value>>(rows->size(), Value{});
  return [&timeline, rows, demangle, last](auto read) {
    return [&timeline, rows, demangle, last, read](std::size_t row) {
      if (last->first != row) *last = {row, value_of(timeline, (*rows)[row], demangle)};
      return Cell(std::invoke(read, last->second));
    };
  };
}

/// Diagnostics on the records that these views need and the profile lacks.
std::vector<Diagnostic> cause_diagnostics(const analysis::Timeline& timeline);

/// Adds a note if launched work was held up for long by something that the profile lacks.
void note_unrecorded_work(Document& document, const critical_path::PathTotals& totals);

/// The `top` longest intervals, longest first. With 0, all of them in their own order.
template <class Row>
std::vector<Row> longest(const std::vector<Row>& intervals, std::size_t top) {
  if (top == 0) return intervals;
  std::vector<std::size_t> order(intervals.size());
  std::iota(order.begin(), order.end(), 0);
  const auto end = order.begin() + static_cast<std::ptrdiff_t>(std::min(top, order.size()));
  std::ranges::partial_sort(order, end, {}, [&](std::size_t index) {
    return std::pair(-intervals[index].length(), index);
  });
  std::vector<Row> chosen;
  for (auto index = order.begin(); index != end; ++index) chosen.push_back(intervals[*index]);
  return chosen;
}

/// A text table of some of `all` intervals. `columns` follow their start and duration.
template <class Row>
Table intervals_table(const std::string& title, const Rows<Row>& rows, std::size_t all,
                      std::vector<Column> columns) {
  columns.insert(columns.begin(), {shown(rows, "Start", 9, &Row::start, Quantity::time),
                                   shown(rows, "Duration", 10, &Row::length, Quantity::time)});
  const std::string part =
      " (the " + std::to_string(rows->size()) + " longest of " + std::to_string(all) + ")";
  return {"", rows->size(), std::move(columns), title + (rows->size() == all ? "" : part) + ":"};
}

}  // namespace gpuprof::report
