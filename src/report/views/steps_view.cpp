#include "analysis/aggregate/stats.hpp"
#include "analysis/critical_path/steps.hpp"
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

std::vector<std::string> lead_on(const critical_path::StepAnalysis& steps) {
  const auto warm_up = std::ranges::count(steps.rows, true, &StepStats::warm_up);
  const auto outliers = std::ranges::count(steps.rows, true, &StepStats::outlier);
  const StepStats& slowest = *std::ranges::max_element(steps.rows, {}, &StepStats::duration_ns);
  return {counted(steps.rows.size(), "step") +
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

std::vector<StepStats> sorted_steps(std::vector<StepStats> rows, const ReportOptions& options) {
  sort_rows(rows, options.sort,
            {{"time", &StepStats::duration_ns},
             {"gpu", &StepStats::gpu_busy_ns},
             {"host", &StepStats::host_ns},
             {"kernels", &StepStats::kernels}},
            &StepStats::detail);
  return rows;
}

}  // namespace
}  // namespace gpuprof::report

gpuprof::StepReport gpuprof::Profile::steps(const ReportOptions& options) const {
  report::check_sort_key(View::steps, options);
  const auto data = detail::ProfileData::of(*this, options);
  const critical_path::StepAnalysis found = critical_path::find_steps(data->graph(), options);
  const auto rows = report::share(report::sorted_steps(found.rows, options));
  const auto differences =
      report::share(critical_path::explain_slow_steps(data->graph(), found, options.demangle));
  const auto lay_out =
      [=, &timeline = data->timeline(), scope = found.scope, median_ns = found.median_ns,
       lead = found.rows.empty() ? std::vector<std::string>() : report::lead_on(found)] {
        report::Document document;
        document.lead = lead;
        document.tables = {report::limited(report::steps_table(rows, scope), options),
                           report::differences_table(differences)};
        document.if_empty = scope.empty()
                                ? "No scope both repeats and holds most of the work. Name one with "
                                  "--scope, or put a scope or an NVTX range around each step."
                                : "No step lies in the time that was chosen.";
        document.legend = {
            "Start is on the host. A step lasts until its device work ends, and counts from when "
            "the device had finished earlier work."};
        document.json_values = {{"step_scope", report::unless_empty(scope)},
                                {"median_step_ns", median_ns}};
        report::note_missing_events(document, timeline);
        report::note_work_beside_scopes(document, timeline.totals);
        return document;
      };
  return {data->report(View::steps, options, lay_out), found.scope, *rows, found.median_ns,
          *differences};
}
