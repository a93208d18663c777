#include "report/views/cause_tables.hpp"

namespace gpuprof::report {

void add_with_top(Document& document, Table table, std::size_t top) {
  Table shown = table;
  shown.json_key.clear();
  if (top != 0 && table.rows > top) {
    shown.rows = top;
    shown.heading += " (" + std::to_string(top) + " of " + std::to_string(table.rows) + ")";
  }
  shown.heading += ":";
  for (Column& column : table.columns) column.table_title.clear();
  document.tables.push_back(std::move(table));
  document.tables.push_back(std::move(shown));
}

Table cause_table(std::string key, std::string title, const Rows<CauseTime>& rows,
                  std::int64_t whole, const char* counted) {
  return {std::move(key),
          rows->size(),
          {json_column("kind", member(rows, &CauseTime::name)),
           share_column(rows, whole),
           {"Time", 10, "", "total_ns", Quantity::time, member(rows, &CauseTime::total_ns)},
           {counted, 10, "", "count", Quantity::plain, member(rows, &CauseTime::count)},
           shown(rows, "Cause", 0, [](const auto& row) { return label_of(row.kind); })},
          std::move(title)};
}

std::string verdict_on(const critical_path::PathTotals& totals) {
  const std::int64_t time = totals.by_bound[raw(totals.bound)];
  const std::string share = percent_text(time, totals.window_ns) + " of the critical path (" +
                            time_text(time) + " of " + time_text(totals.window_ns) + ").";
  switch (totals.bound) {
    case Bound::host: return "Host-bound: host code, and calls that launch nothing, take " + share;
    case Bound::launch:
      return "Launch-bound: launching kernels, and the gaps around them, take " + share;
    case Bound::copy: return "Copy-bound: copies, with their calls and latencies, take " + share;
    case Bound::kernel: return "Kernel-bound: kernels take " + share;
    default: return "The profile does not say what bounds this run. See the notes below.";
  }
}

std::string label_of_cause(Cause cause, const std::string& name, const ScopePath& scope) {
  // Host code is named after its scope, unless it is a host function in a stream.
  if (cause == Cause::host && name == (scope.empty() ? "(no scope)" : scope.back()))
    return label_of(scope);
  return shortened(name) + (scope.empty() ? "" : "  in " + label_of(scope));
}

std::vector<Diagnostic> cause_diagnostics(const analysis::Timeline& timeline) {
  std::vector<Diagnostic> diagnostics;
  const auto note = [&](const char* code, std::string message, const char* fix) {
    diagnostics.push_back({code, Severity::info, "core", std::move(message), fix});
  };
  if (timeline.lacks_events()) {
    note("summary_only", "Windows that kept only totals have no events to explain their time.",
         "Record without Options::summary_only.");
  }
  const auto unlaunched = std::ranges::count_if(timeline.operations, [&](const auto& operation) {
    return operation.kept() &&
           (operation.call == analysis::no_index || !timeline.calls[operation.call].kept());
  });
  if (unlaunched != 0) {
    note("launches_missing",
         std::to_string(unlaunched) + " of " + std::to_string(timeline.operations.size()) +
             " operations have no recorded launch, so the time ahead of each is untraced.",
         "Record the API calls too, from before the work is launched.");
  }
  const Completeness& counts = timeline.completeness;
  if ((counts.dropped | counts.invalid | counts.untimed | counts.pending) != 0) {
    note("causes_uncertain",
         "Some records are missing or have no times. Their time is attributed to the host code, "
         "wait or gap around them.",
         "See the profile's other diagnostics.");
  }
  return diagnostics;
}

}  // namespace gpuprof::report
