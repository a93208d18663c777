#include "analysis/aggregate/stats.hpp"
#include "analysis/critical_path/what_if.hpp"
#include "report/profile_data.hpp"
#include "report/views/cause_tables.hpp"
#include "report/views/job_tables.hpp"
#include "report/views/shaping.hpp"

namespace gpuprof::report {
namespace {

using critical_path::PathTotals;
using critical_path::Step;

std::string prediction_text(const std::vector<Speedup>& speedups, std::int64_t before,
                            std::int64_t after) {
  std::string text = "With ";
  for (const Speedup& speedup : speedups) {
    text.append(&speedup != speedups.data() ? " and " : "")
        .append(speedup.name)
        .append(" ")
        .append(speedup.factor < 1e9 ? count_text(speedup.factor) + " times as fast"
                                     : "taking no time");
  }
  return text + ", " + time_text(before) + " would become " + time_text(after) + " (" +
         (after > before ? "+" : "") + percent_text(after - before, before) + ").";
}

Table segments_table(const analysis::Timeline& timeline, const Rows<Step>& steps, bool demangle) {
  const auto of = value_readers(timeline, steps, demangle);
  return {"segments",
          steps->size(),
          {{"", 0, "Kind", "kind", Quantity::plain, of(kind_name)},
           {"", 0, "Name", "name", Quantity::plain, of(&Segment::name)},
           {"", 0, "Start", "start_ns", Quantity::time, member(steps, &Step::start)},
           {"", 0, "Duration", "duration_ns", Quantity::time, member(steps, &Step::length)},
           json_column("scope", of(&Segment::scope)),
           {"", 0, "Scope", "", Quantity::plain,
            of([](const Segment& one) { return analysis::joined(one.scope); })},
           {"", 0, "Device", "device", Quantity::plain, of(&Segment::device)},
           {"", 0, "Stream", "stream", Quantity::plain, of(&Segment::stream)},
           {"", 0, "Correlation_ID", "correlation", Quantity::plain, of(&Segment::correlation)},
           json_column("inferred", of(&Segment::inferred))}};
}

/// The data of a path across ranks; null for any other path.
using JobData = std::shared_ptr<const detail::ProfileData>;

Column rank_column(const JobData& job, const Rows<Step>& steps, bool in_text) {
  return {
      in_text ? "Rank" : "", 6,
      in_text ? "" : "Rank", in_text ? "" : "rank",
      Quantity::plain,       member(steps, [job](const Step& step) { return job->rank_of(step); })};
}

Table shown_segments(const analysis::Timeline& timeline, const Rows<Step>& steps,
                     const JobData& job, const ReportOptions& options) {
  std::vector<Step> chosen = longest(*steps, options.top);
  std::ranges::sort(chosen, {}, &Step::start);
  const Rows<Step> rows = share(std::move(chosen));
  const auto cause = [](const Step& one) {
    return label_of(one.cause) + (one.inferred ? "*" : "");
  };
  const auto name = [&timeline, rows, demangle = options.demangle](std::size_t row) {
    const Segment one = value_of(timeline, (*rows)[row], demangle);
    return cause_label(one.kind, one.name, one.scope);
  };
  Table table = intervals_table("Segments", rows, steps->size(),
                                {shown(rows, "Cause", 16, cause), cause_name_column(name)});
  if (job) table.columns.insert(table.columns.begin(), rank_column(job, rows, true));
  return table;
}

Table names_table(const Rows<CauseTime>& rows, std::int64_t whole) {
  return {"names",
          rows->size(),
          {json_column("kind", member(rows, kind_name)),
           json_column("name", member(rows, &CauseTime::name)),
           share_column(rows, whole),
           {"Time", 10, "", "total_ns", Quantity::time, member(rows, &CauseTime::total_ns)},
           {"Segments", 10, "", "count", Quantity::plain, member(rows, &CauseTime::count)},
           shown(rows, "Cause", 16, [](const auto& row) { return label_of(row.kind); }),
           shown(rows, "Name", 0, &CauseTime::name)},
          "By name",
          {"Segments"}};
}

Table scopes_table(const Rows<ScopeTime>& rows, std::int64_t whole) {
  return {"scopes",
          rows->size(),
          {json_column("path", member(rows, &ScopeTime::path)),
           share_column(rows, whole),
           {"Time", 10, "", "total_ns", Quantity::time, member(rows, &ScopeTime::total_ns)},
           {"Own", 10, "", "own_ns", Quantity::time, member(rows, &ScopeTime::own_ns)},
           shown(rows, "Scope", 0, [](const auto& row) { return label_of(row.path); })},
          "By scope"};
}

Table kernels_table(const Rows<KernelSlack>& rows) {
  return {"kernels",
          rows->size(),
          {json_column("name", member(rows, &KernelSlack::name)),
           {"On path", 9, "", "on_path_ns", Quantity::time, member(rows, &KernelSlack::on_path_ns)},
           {"Time", 10, "", "total_ns", Quantity::time, member(rows, &KernelSlack::total_ns)},
           {"Calls", 10, "", "calls", Quantity::plain, member(rows, &KernelSlack::calls)},
           {"Min slack", 11, "", "min_slack_ns", Quantity::time,
            member(rows, &KernelSlack::min_slack_ns)},
           {"Med slack", 11, "", "median_slack_ns", Quantity::time,
            member(rows, &KernelSlack::median_slack_ns)},
           {"Gain at 2x", 12, "", "gain_if_halved_ns", Quantity::time,
            member(rows, &KernelSlack::gain_if_halved_ns)},
           shown(rows, "Name", 0, &KernelSlack::name)},
          "Kernels",
          {"Min slack", "Med slack", "Calls"}};
}

Table speedups_table(const Rows<Speedup>& rows) {
  return {"what_if",
          rows->size(),
          {json_column("name", member(rows, &Speedup::name)),
           json_column("factor",
                       [rows](std::size_t row) { return std::min((*rows)[row].factor, 1e18); })}};
}

Document critical_path_view(const analysis::Timeline& timeline, const Rows<Step>& steps,
                            PathTotals totals, const Rows<KernelSlack>& kernels,
                            std::optional<std::int64_t> predicted,
                            const std::optional<critical_path::Phases>& phases, const JobData& job,
                            const ReportOptions& options) {
  Document document;
  document.if_empty = "No time was recorded.";
  document.diagnostics = cause_diagnostics(timeline);
  if (!steps->empty()) document.lead = {verdict_on(totals)};
  note_unrecorded_work(document, totals);
  if (phases) std::ranges::move(phase_lines(*phases), std::back_inserter(document.lead));
  if (predicted) {
    document.lead.push_back(prediction_text(options.what_if, totals.window_ns, *predicted));
  }
  document.tables = {segments_table(timeline, steps, options.demangle), bounds_table(totals),
                     cause_table("causes", "By cause:", share(std::move(totals.by_cause)),
                                 totals.window_ns, "Segments")};
  add_with_top(document, names_table(share(std::move(totals.by_name)), totals.window_ns),
               options.top);
  add_with_top(document, scopes_table(share(std::move(totals.by_scope)), totals.window_ns),
               options.top);
  add_with_top(document, kernels_table(kernels), options.top);
  document.tables.push_back(shown_segments(timeline, steps, job, options));
  if (job) document.tables.front().columns.push_back(rank_column(job, steps, false));
  document.tables.push_back(speedups_table(share(options.what_if)));

  document.legend = {"Slack: how much longer a launch could run without making its window longer.",
                     "Gain at 2x: the time saved if the kernel were twice as fast."};
  if (totals.inferred_steps != 0) {
    document.legend.push_back("*: a dependency that was inferred from the times. The path has " +
                              counted(totals.inferred_steps, "such segment") + ".");
  }
  if (job) {
    document.legend.emplace_back(
        "At each collective, the path goes on in the rank that came last. The advice tells "
        "start-up from the steady state.");
  } else if (timeline.windows.size() > 1) {
    document.legend.push_back("The " + std::to_string(timeline.windows.size()) +
                              " windows or processes are laid end to end, each with its own path.");
  }
  document.json_values = {
      {"window_ns", totals.window_ns},
      {"bound", to_string(totals.bound)},
      {"bound_ns", totals.by_bound.empty() ? 0 : totals.by_bound.front().total_ns},
      {"predicted_ns", predicted}};
  add_phases_json(document, phases);
  return document;
}

}  // namespace
}  // namespace gpuprof::report

gpuprof::CriticalPath gpuprof::Profile::critical_path(const ReportOptions& options) const {
  const report::SharedJob job = detail::ProfileData::of(*this)->windows().size() > 1
                                    ? detail::ProfileData::of(*this)->job_for(options)
                                    : nullptr;
  // The what-if model knows no dependencies between ranks.
  const auto data = job && job->has_matches && options.what_if.empty()
                        ? detail::ProfileData::along_path(*job, options)
                        : detail::ProfileData::of(*this, job.get(), options);
  const critical_path::Graph& graph = data->graph();
  const critical_path::Selection selection = data->selection(options);
  std::optional<std::int64_t> predicted;
  if (!options.what_if.empty())
    predicted = critical_path::WhatIfModel(graph, selection)
                    .predict(critical_path::Changes::of(graph.timeline, options.what_if));
  std::vector<critical_path::Step> path = critical_path::critical_path(graph, selection);
  auto totals = critical_path::totals_of(graph, path, options.demangle);
  report::limit_depth(totals.by_scope, options, &ScopeTime::path);
  const auto phases = data->follows_job()
                          ? std::nullopt
                          : critical_path::find_phases(graph, selection, options.demangle);
  const auto kernels =
      report::share(critical_path::kernel_slack(graph, selection, path, options.demangle));
  data->to_job_times(path);
  const auto steps = report::share(std::move(path));
  const auto lay_out = [=, &timeline = graph.timeline] {
    report::Document document =
        report::critical_path_view(timeline, steps, totals, kernels, predicted, phases,
                                   data->follows_job() ? data : nullptr, options);
    if (job && job->has_matches) {
      report::add_path_across_ranks(document, job);
      document.lead.push_back(report::straggler_line(*job));
      if (!data->follows_job()) {
        document.lead.insert(
            document.lead.begin(),
            "This is " + collectives::label_of(job->ranks[job->deciding_rank]) + " alone, " +
                (predicted
                     ? "so the prediction holds only until another rank becomes the last."
                     : "because the ranks on the job's path are too large to read together."));
      }
    }
    return document;
  };
  return {data->report(View::critical_path, options, lay_out),
          totals.window_ns,
          totals.bound,
          totals.by_cause,
          totals.by_name,
          totals.by_scope,
          *kernels,
          predicted,
          phases ? std::optional(phases->state) : std::nullopt};
}

std::vector<gpuprof::Segment> gpuprof::CriticalPath::segments() const {
  const critical_path::Graph& graph = data_->graph();
  std::vector<Segment> values;
  std::vector<critical_path::Step> steps =
      critical_path::critical_path(graph, data_->selection(options_));
  data_->to_job_times(steps);
  values.reserve(steps.size());
  for (const auto& step : steps)
    values.push_back(critical_path::value_of(graph.timeline, step, options_.demangle));
  return values;
}

gpuprof::Prediction gpuprof::Profile::what_if(const std::vector<Speedup>& speedups,
                                              const ReportOptions& options) const {
  const auto job = detail::ProfileData::of(*this)->windows().size() > 1
                       ? detail::ProfileData::of(*this)->job_for(options)
                       : nullptr;
  const auto data = detail::ProfileData::of(*this, job.get(), options);
  const critical_path::Graph& graph = data->graph();
  const critical_path::Selection selection = critical_path::select(graph, options);
  return {selection.length(), critical_path::WhatIfModel(graph, selection)
                                  .predict(critical_path::Changes::of(graph.timeline, speedups))};
}
