#include "analysis/advice/advice.hpp"
#include "analysis/aggregate/stats.hpp"
#include "analysis/counters/grouping.hpp"
#include "analysis/formatting/short_names.hpp"
#include "analysis/stacks/frames.hpp"
#include "report/profile_data.hpp"
#include "report/views/cause_tables.hpp"

namespace gpuprof::report {
namespace {

struct Advised {
  std::vector<Finding> findings;
  std::optional<critical_path::Phases> phases;
  std::int64_t window_ns;
  critical_path::PathTotals totals;
  std::optional<std::int64_t> replayed_kernels_ns;  // counter replay makes the window meaningless
  const char* whole_name;                           // of what was examined
  std::shared_ptr<const collectives::JobAnalysis> job = nullptr;
};

std::optional<std::int64_t> replayed_kernel_time(const analysis::Timeline& timeline,
                                                 const ReportOptions& options) {
  if (!timeline.facts.has(core::Fact::kernels_replayed)) return std::nullopt;
  const counters::Launched launched(timeline, options);
  std::int64_t sum = 0;
  launched.for_each([&](const auto& kernel) {
    sum = analysis::saturating_add(sum, launched.time_of(kernel).second);
  });
  return sum;
}

std::string stake_text(const Finding& finding, const Advised& advised) {
  const auto [part, length] =
      finding.code == "late_rank" || finding.code == "exposed_communication"
          ? std::pair("time from the first collective to the last", advised.job->communicating_ns)
      : advised.replayed_kernels_ns ? std::pair("kernels' time", *advised.replayed_kernels_ns)
      : !advised.phases             ? std::pair(advised.whole_name, advised.window_ns)
      : finding.phase == RunPhase::steady
          ? std::pair("steady state", advised.phases->state.duration_ns)
          : std::pair("start-up", advised.phases->start_up.length());
  return time_text(finding.at_stake_ns) + " at stake, " +
         percent_text(finding.at_stake_ns, length) + " of the " + part;
}

/// For a report without findings.
void add_where_time_goes(std::vector<std::string>& lines, const critical_path::PathTotals& totals) {
  constexpr std::size_t most_names = 5;
  lines.push_back(verdict_on(totals) + " The most time goes to:");
  for (const CauseTime& row :
       std::span(totals.by_name).first(std::min(most_names, totals.by_name.size()))) {
    const std::string share = percent_text(row.total_ns, totals.window_ns);
    lines.push_back(std::string(9 - share.size(), ' ') + share + "  " + label_of(row.kind) + "  " +
                    (row.kind == Cause::kernel ? short_name(row.name) : row.name));
  }
  lines.emplace_back();
}

std::string without_findings(const analysis::Timeline& timeline,
                             const critical_path::PathTotals& totals) {
  if (timeline.facts.has(core::Fact::no_start_times))
    return "Advice needs start times, which this trace lacks.";
  if (std::ranges::none_of(timeline.operations,
                           [](const auto& one) { return one.kept() || one.replayed; }))
    return "No timed device work was recorded.";
  const auto unknown =
      std::ranges::find(totals.by_bound, Bound::unknown, &critical_path::BoundTime::bound);
  if (unknown != totals.by_bound.end() && unknown->total_ns > totals.window_ns / 5)
    return "There is no advice, since the profile does not say where " +
           percent_text(unknown->total_ns, totals.window_ns) + " of the time went.";
  return std::string("No findings: no known problem costs this run much time.") +
         (totals.bound == Bound::kernel && timeline.counters.empty() && timeline.work.empty()
              ? " The roofline view says whether those kernels could be faster."
              : "");
}

Document advice_view(const analysis::Timeline& timeline, const Advised& advised, std::size_t top) {
  const Rows<Finding> rows = share(advised.findings);
  const bool has_lines = !timeline.stacks.links.empty();
  Document document;
  document.tables = {
      {"findings",
       rows->size(),
       {{"", 0, "Code", "code", Quantity::plain, member(rows, &Finding::code)},
        {"", 0, "Title", "title", Quantity::plain, member(rows, &Finding::title)},
        {"", 0, "At Stake", "at_stake_ns", Quantity::time, member(rows, &Finding::at_stake_ns)},
        {"", 0, "Count", "count", Quantity::plain, member(rows, &Finding::count)},
        {"", 0, "Name", "name", Quantity::plain, member(rows, &Finding::name)},
        json_column("scope", member(rows, &Finding::scope)),
        {"", 0, "Scope", "", Quantity::plain,
         [rows](std::size_t row) { return analysis::joined((*rows)[row].scope); }},
        {"", 0, "Evidence", "evidence", Quantity::plain, member(rows, &Finding::evidence)},
        {"", 0, "Fix", "fix", Quantity::plain, member(rows, &Finding::fix)},
        {"", 0, advised.phases ? "Phase" : "", "phase", Quantity::plain,
         member(rows, [](const Finding& row) { return to_string(row.phase); })},
        {"", 0, has_lines ? "File" : "", "file", Quantity::plain,
         member(rows,
                [](const Finding& row) {
                  return row.call_site ? unless_empty(row.call_site->file) : Cell();
                })},
        {"", 0, has_lines ? "Line" : "", "line", Quantity::plain,
         member(rows, [](const Finding& row) {
           return row.call_site && row.call_site->line != 0 ? Cell(row.call_site->line) : Cell();
         })}}}};
  document.if_empty = without_findings(timeline, advised.totals);
  if (advised.phases) {
    document.lead = phase_lines(*advised.phases);
    document.lead.emplace_back();
  }
  if (advised.job && advised.job->has_matches) {
    document.lead.insert(
        document.lead.begin(),
        "This advice is on " +
            collectives::label_of(advised.job->ranks[advised.job->deciding_rank]) +
            (advised.job->straggler ? ", which the other ranks wait for."
                                    : ", which has most of the job's critical path."));
    if (!advised.phases) document.lead.emplace_back();
  }
  const critical_path::PathTotals& where =
      advised.phases ? advised.phases->steady_totals : advised.totals;
  if (rows->empty() && where.bound != Bound::unknown && !timeline.operations.empty())
    add_where_time_goes(document.lead, where);
  const std::size_t shown = top == 0 ? rows->size() : std::min(top, rows->size());
  for (std::size_t index = 0; index < shown; ++index) {
    const Finding& finding = (*rows)[index];
    if (index != 0) document.lead.emplace_back();
    document.lead.insert(document.lead.end(),
                         {std::to_string(index + 1) + ". " + finding.title + ": " +
                              stake_text(finding, advised) + " [" + finding.code + "]",
                          "   Scope:    " + label_of(finding.scope)});
    if (finding.call_site)
      document.lead.push_back("   Line:     " + analysis::label_of(*finding.call_site));
    document.lead.insert(document.lead.end(),
                         {"   Evidence: " + finding.evidence, "   Fix:      " + finding.fix});
  }
  if (shown < rows->size())
    document.legend.push_back(
        counted(rows->size() - shown, "smaller finding is", "smaller findings are") + " left out.");
  if (shown > 1)
    document.legend.emplace_back("Findings can share time, so their stakes do not add up.");
  document.diagnostics = cause_diagnostics(timeline);
  if (advised.job)
    std::ranges::copy(advised.job->diagnostics, std::back_inserter(document.diagnostics));
  note_unrecorded_work(document, advised.totals);
  if (std::ranges::any_of(timeline.operations, &analysis::DeviceOperation::replayed)) {
    document.diagnostics.push_back(
        {"advice_limited", Severity::info, "core",
         "Kernels were replayed, so there is advice only on the kernels themselves.",
         "Profile without counters for advice on copies, launches and waits."});
  }
  document.json_values = {{"window_ns", advised.window_ns},
                          {"bound", to_string(advised.totals.bound)},
                          {"verdict", verdict_on(advised.totals)}};
  add_phases_json(document, advised.phases);
  return document;
}

}  // namespace
}  // namespace gpuprof::report

gpuprof::Advice gpuprof::Profile::advice(const ReportOptions& options) const {
  // The ranks of a job run the same steps, and all but one spend their time waiting for that one.
  const auto job = detail::ProfileData::of(*this)->job_for(options);
  const auto data = detail::ProfileData::of(*this, job.get(), options);
  const critical_path::Graph& graph = data->graph();
  const critical_path::Selection selection = critical_path::select(graph, options);
  const auto phases = critical_path::find_phases(graph, selection, options.demangle);
  report::Advised advised{
      advice::findings_in(graph, selection, phases, options),
      phases,
      selection.length(),
      critical_path::totals_of(graph, critical_path::critical_path(graph, selection),
                               options.demangle),
      report::replayed_kernel_time(graph.timeline, options),
      std::ranges::count(graph.timeline.diagnostics, "sampled", &Diagnostic::code) != 0 ? "sample"
      : selection.is_whole()                                                            ? "run"
                             : "chosen part"};
  advised.job = job;
  if (job) advice::add_findings_of_job(*job, graph.timeline, advised.findings);
  const auto lay_out = [&timeline = graph.timeline, advised, top = options.top] {
    return report::advice_view(timeline, advised, top);
  };
  return {data->report(View::advice, options, lay_out), advised.findings,
          phases ? std::optional(phases->state) : std::nullopt};
}
