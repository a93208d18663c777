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

namespace {

/// A plural, so that "take" can follow.
const char* subject_of(Bound bound) {
  switch (bound) {
    case Bound::host: return "host code, and calls that launch nothing,";
    case Bound::launch: return "launching kernels, and the gaps around them,";
    case Bound::copy: return "copies, with their calls and latencies,";
    case Bound::kernel: return "kernels";
    default: return "things that were not recorded";
  }
}

}  // namespace

Table bounds_table(const critical_path::PathTotals& totals) {
  using critical_path::BoundTime;
  const Rows<BoundTime> rows = share(totals.by_bound);
  const auto label = [](const BoundTime& row) {
    std::string text = subject_of(row.bound);
    if (text.ends_with(',')) text.pop_back();
    return text;
  };
  return {"bounds",
          rows->size(),
          {json_column("bound",
                       member(rows, [](const BoundTime& row) { return to_string(row.bound); })),
           share_column(rows, totals.window_ns),
           {"Time", 10, "", "total_ns", Quantity::time, member(rows, &BoundTime::total_ns)},
           shown(rows, "Bound by", 0, label)}};
}

std::string verdict_on(const critical_path::PathTotals& totals) {
  if (totals.bound == Bound::unknown)
    return "The profile does not say what bounds this run. See the notes below.";
  const auto& [first, time] = totals.by_bound.front();
  const std::string most = std::string(subject_of(first)) + " take " +
                           percent_text(time, totals.window_ns) + " of the critical path (" +
                           time_text(time) + " of " + time_text(totals.window_ns) + ")";
  if (totals.bound != Bound::mixed) {
    std::string name = to_string(first);
    name.front() = static_cast<char>(name.front() - 'a' + 'A');
    return name + "-bound: " + most + ".";
  }
  const auto& [second, second_time] = totals.by_bound.at(1);
  return "Mixed: " + most + ", and " + subject_of(second) + " take " +
         percent_text(second_time, totals.window_ns) + ".";
}

std::vector<std::string> phase_lines(const critical_path::Phases& phases) {
  const SteadyState& state = phases.state;
  const std::int64_t outside_ns = phases.start_up.length();
  const std::int64_t after_ns = outside_ns - state.start_ns;
  return {percent_text(outside_ns, outside_ns + state.duration_ns) +
              " of the run is outside its steady state: " + time_text(state.start_ns) +
              " of start-up and warm-up" +
              (after_ns > 0 ? ", and " + time_text(after_ns) + " after the last step." : "."),
          "The steady state is " + counted(state.steps, "step") + " of the scope " +
              state.step_scope + ", in " + time_text(state.duration_ns) + ".",
          "Steady state: " + verdict_on(phases.steady_totals)};
}

void add_phases_json(Document& document, const std::optional<critical_path::Phases>& phases) {
  const SteadyState state = phases ? phases->state : SteadyState{};
  for (auto [key, value] : {std::pair<const char*, Cell>("step_scope", state.step_scope),
                            {"steady_steps", state.steps},
                            {"steady_start_ns", state.start_ns},
                            {"steady_ns", state.duration_ns},
                            {"steady_bound", to_string(state.bound)}})
    document.json_values.emplace_back(key, phases ? std::move(value) : Cell());
}

CauseLabel cause_label(Cause cause, const std::string& name, const ScopePath& scope) {
  // Host code is named after its scope, unless it is a host function in a stream.
  if (cause == Cause::host && name == (scope.empty() ? "(no scope)" : scope.back()))
    return {label_of(scope), ""};
  return {name, scope.empty() ? "" : "  in " + label_of(scope)};
}

Column cause_name_column(const std::function<CauseLabel(std::size_t row)>& label) {
  return {"Name",
          0,
          "",
          "",
          Quantity::plain,
          [label](std::size_t row) { return label(row).first; },
          [label](std::size_t row) { return std::pair(std::string(), label(row).second); }};
}

void note_unrecorded_work(Document& document, const critical_path::PathTotals& totals) {
  if (totals.held_up_ns <= totals.window_ns / 20) return;
  document.diagnostics.push_back(
      {"work_held_up", Severity::info, "core",
       "For " + time_text(totals.held_up_ns) + " (" +
           percent_text(totals.held_up_ns, totals.window_ns) +
           "), launched work did not start. The device was probably running work from before the "
           "window, or another process's.",
       "Wait for the device before the window starts, and check that nothing else uses it."});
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
    // A migration needs no launch.
    return operation.kept() && timeline.kind_of(operation) != ActivityKind::migrate &&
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
