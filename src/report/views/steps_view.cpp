#include "analysis/aggregate/stats.hpp"
#include "analysis/critical_path/step_list.hpp"
#include "report/profile_data.hpp"
#include "report/view_table.hpp"
#include "report/views/cause_tables.hpp"
#include "report/views/notes.hpp"
#include "report/views/shaping.hpp"

namespace gpuprof::report {
namespace {

Table steps_table(const Rows<StepStats>& rows, const std::string& scope) {
  const auto remark_on = [scope](const StepStats& row) {
    const std::string mark = row.warm_up ? "warm-up" : row.outlier ? "outlier" : "";
    return scope.ends_with(row.detail) ? mark : mark + (mark.empty() ? "" : "  ") + row.detail;
  };
  Table table{
      "steps",
      rows->size(),
      {{"Step", 6, "Step", "index", Quantity::plain, member(rows, &StepStats::index)},
       {"Start", 10, "Start", "start_ns", Quantity::time, member(rows, &StepStats::start_ns)},
       {"Duration", 10, "Duration", "duration_ns", Quantity::time,
        member(rows, &StepStats::duration_ns)},
       {"Host", 10, "Host", "host_ns", Quantity::time, member(rows, &StepStats::host_ns)},
       {"GPU busy", 10, "GPU Busy", "gpu_busy_ns", Quantity::time,
        member(rows, &StepStats::gpu_busy_ns)},
       {"Kernels", 9, "Kernels", "kernels", Quantity::plain, member(rows, &StepStats::kernels)},
       json_column("warm_up", member(rows, &StepStats::warm_up)),
       json_column("outlier", member(rows, &StepStats::outlier)),
       json_column("detail",
                   member(rows, [](const StepStats& row) { return unless_empty(row.detail); })),
       {"Note", 0, "Name", "", Quantity::plain, member(rows, remark_on)}}};
  table.expendable = {"Start"};
  return table;
}

Table differences_table(const Rows<StepDifference>& rows) {
  const auto extra = [](const StepDifference& row) { return row.time_ns - row.usual_ns; };
  Table table{
      "differences",
      rows->size(),
      {{"Step", 6, "", "step", Quantity::plain, member(rows, &StepDifference::step)},
       shown(rows, "Extra", 10, extra, Quantity::time),
       {"Time", 10, "", "time_ns", Quantity::time, member(rows, &StepDifference::time_ns)},
       {"Usual", 10, "", "usual_ns", Quantity::time, member(rows, &StepDifference::usual_ns)},
       json_column("kind", member(rows, kind_name)),
       json_column("name", member(rows, &StepDifference::name)),
       json_column("scope", member(rows, &StepDifference::scope)),
       shown(rows, "Cause", 16, [](const StepDifference& row) { return label_of(row.kind); }),
       cause_name_column([rows](std::size_t row) {
         return cause_label((*rows)[row].kind, (*rows)[row].name, (*rows)[row].scope);
       })},
      "What the slowest spent more time on than the median step, along the critical path:"};
  table.expendable = {"Time"};
  return table;
}

std::vector<std::string> lead_on(const critical_path::StepList& steps) {
  if (steps.count == 0) return {};
  const auto [warm_up, outliers] = std::pair(steps.warm_up, steps.outliers);
  const StepStats& slowest = steps.slowest.front();
  return {counted(steps.count, "step") +
              (steps.scope_ends_step ? ", each ending with the scope " : " of the scope ") +
              steps.scope + ". The median takes " + time_text(steps.median_ns) + ".",
          "The slowest is step " + std::to_string(slowest.index) + ", at " +
              time_text(slowest.duration_ns) + ". " +
              (warm_up != 0 ? counted(warm_up, "step is", "steps are") + " warm-up"
                            : "There is no warm-up") +
              ", and " +
              (outliers != 0 ? counted(outliers, "is an outlier", "are outliers")
                             : "no step is an outlier") +
              "."};
}

/// The values of a report, and the rows of a sorted one, are at most this many.
constexpr std::size_t most_steps = std::size_t{1} << 20;

std::vector<StepStats> first_steps(const critical_path::StepList& steps,
                                   const ReportOptions& options) {
  const bool is_sorted = !options.sort.empty() && options.sort != "start";
  std::vector<StepStats> rows;
  const auto keep_first = [&] {
    sort_rows(rows, options.sort,
              {{"time", &StepStats::duration_ns},
               {"gpu", &StepStats::gpu_busy_ns},
               {"host", &StepStats::host_ns},
               {"kernels", &StepStats::kernels}},
              &StepStats::detail);
    rows.resize(std::min(rows.size(), most_steps));
  };
  rows.reserve(std::min<std::size_t>(steps.count, (is_sorted ? 2 : 1) * most_steps));
  steps.for_each_batch([&](std::vector<StepStats>& batch) {
    for (StepStats& row : batch) {
      if (rows.size() == 2 * most_steps) keep_first();
      if (is_sorted || rows.size() < most_steps) rows.push_back(std::move(row));
    }
    return is_sorted || rows.size() < most_steps;
  });
  keep_first();
  return rows;
}

Table all_steps_table(const critical_path::StepList& steps) {
  const auto batch = std::make_shared<std::vector<StepStats>>();
  const auto batches =
      [batch, read = steps.for_each_batch](const std::function<bool(std::size_t)>& visit) {
        read([&](std::vector<StepStats>& rows) {
          batch->swap(rows);
          return visit(batch->size());
        });
      };
  batches([](std::size_t) { return false; });
  Table table = steps_table(batch, steps.scope);
  if (table.rows < steps.count) table.batches = batches;
  return table;
}

Document steps_view(const critical_path::StepList& steps, const analysis::Timeline& timeline,
                    const ReportOptions& options) {
  const bool is_sorted = !options.sort.empty() && options.sort != "start";
  Document document;
  document.lead = lead_on(steps);
  document.tables = {
      limited(is_sorted ? steps_table(share(first_steps(steps, options)), steps.scope)
                        : all_steps_table(steps),
              options),
      differences_table(share(steps.differences))};
  document.if_empty = steps.scope.empty()
                          ? "No scope both repeats and holds most of the work. Name one with "
                            "--scope, or put a scope or an NVTX range around each step."
                          : "No step lies in the time that was chosen.";
  document.legend = {
      "Start is on the host. A step lasts until its device work ends, and counts from when "
      "the device had finished earlier work."};
  if (is_sorted && steps.count > most_steps)
    document.diagnostics.push_back(
        {"steps_left_out", Severity::info, "core",
         "A sorted list has only its first " + std::to_string(most_steps) + " steps.",
         "Leave out --sort to get all."});
  document.json_values = {{"step_scope", unless_empty(steps.scope)},
                          {"median_step_ns", steps.median_ns}};
  note_work_beside_scopes(document, timeline.totals);
  return document;
}

}  // namespace
}  // namespace gpuprof::report

gpuprof::StepReport gpuprof::Profile::steps(const ReportOptions& options) const {
  report::check_sort_key(View::steps, options);
  const auto whole = detail::ProfileData::of(*this);
  const bool is_long = whole->is_long();
  const auto data = is_long ? whole->overview() : detail::ProfileData::of(*this, options);
  const critical_path::StepList steps =
      is_long ? critical_path::list_steps(whole->parts(options.attribution), options)
              : critical_path::list_steps(data->graph(), options);
  const auto lay_out = [=, &timeline = data->timeline()] {
    report::Document document = report::steps_view(steps, timeline, options);
    if (!is_long) report::note_missing_events(document, timeline);
    return document;
  };
  return {data->report(View::steps, options, lay_out), steps.scope,
          report::first_steps(steps, options), steps.median_ns, steps.differences};
}
