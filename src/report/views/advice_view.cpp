#include "analysis/advice/advice.hpp"
#include "analysis/aggregate/stats.hpp"
#include "report/profile_data.hpp"
#include "report/views/cause_tables.hpp"

namespace gpuprof::report {
namespace {

Document advice_view(const analysis::Timeline& timeline, std::vector<Finding> findings,
                     std::int64_t window_ns, std::size_t top) {
  const Rows<Finding> rows = share(std::move(findings));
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
        {"", 0, "Fix", "fix", Quantity::plain, member(rows, &Finding::fix)}}}};
  const bool has_work = std::ranges::any_of(
      timeline.operations, [](const auto& one) { return one.kept() || one.replayed; });
  document.if_empty = timeline.facts.has(core::Fact::no_start_times)
                          ? "Advice needs start times, which this trace lacks."
                      : has_work ? "No findings: no known problem costs this run much time."
                                 : "No timed device work was recorded.";
  const std::size_t shown = top == 0 ? rows->size() : std::min(top, rows->size());
  for (std::size_t index = 0; index < shown; ++index) {
    const Finding& finding = (*rows)[index];
    if (index != 0) document.lead.emplace_back();
    document.lead.insert(
        document.lead.end(),
        {std::to_string(index + 1) + ". " + finding.title + ": " + time_text(finding.at_stake_ns) +
             " at stake, " + percent_text(finding.at_stake_ns, window_ns) + " of the run [" +
             finding.code + "]",
         "   Scope:    " + label_of(finding.scope), "   Evidence: " + finding.evidence,
         "   Fix:      " + finding.fix});
  }
  if (shown < rows->size())
    document.legend.push_back(
        counted(rows->size() - shown, "smaller finding is", "smaller findings are") + " left out.");
  if (shown > 1)
    document.legend.emplace_back("Findings can share time, so their stakes do not add up.");
  document.diagnostics = cause_diagnostics(timeline);
  if (std::ranges::any_of(timeline.operations, &analysis::DeviceOperation::replayed)) {
    document.diagnostics.push_back(
        {"advice_limited", Severity::info, "core",
         "Kernels were replayed, so there is advice only on the kernels themselves.",
         "Profile without counters for advice on copies, launches and waits."});
  }
  document.json_values = {{"window_ns", window_ns}};
  return document;
}

}  // namespace
}  // namespace gpuprof::report

gpuprof::Advice gpuprof::Profile::advice(const ReportOptions& options) const {
  const auto data = detail::ProfileData::of(*this);
  const critical_path::Selection selection = critical_path::select(data->graph(), options);
  const std::vector<Finding> findings = advice::findings_in(data->graph(), selection, options);
  const auto lay_out = [&timeline = data->timeline(), findings, window_ns = selection.length(),
                        top = options.top] {
    return report::advice_view(timeline, findings, window_ns, top);
  };
  return {data->report(View::advice, options, lay_out), findings};
}
