#include "analysis/aggregate/stats.hpp"
#include "report/profile_data.hpp"
#include "report/views/job_tables.hpp"
#include "report/views/shaping.hpp"
#include "report/views/stats_tables.hpp"

namespace gpuprof::report {
namespace {

std::string rank_label(const RankStats& row) {
  return row.rank ? std::to_string(*row.rank) : "pid " + std::to_string(row.process);
}

std::string verdict_on(const analysis::RankComparison& ranks) {
  if (ranks.rows.size() == 1)
    return "There is one process here. Pass every rank's file to compare them.";
  if (!ranks.straggler) return "No rank stands out.";
  const RankStats& row = ranks.rows[*ranks.straggler];
  const Spread& spread = ranks.spread[ranks.deciding];
  return "Straggler: " + std::string(row.rank ? "rank " : "") + rank_label(row) + " on " +
         row.host + ". " + spread.name + " " + time_text(spread.max_ns) + ", against a mean of " +
         time_text(spread.mean_ns) + ".";
}

Table ranks_table(const Rows<RankStats>& rows) {
  return {
      "ranks",
      rows->size(),
      {{"Rank", 6, "Rank", "rank", Quantity::plain, member(rows, &RankStats::rank)},
       {"PID", 9, "PID", "process", Quantity::plain, member(rows, &RankStats::process)},
       {"Duration", 10, "Duration", "duration_ns", Quantity::time,
        member(rows, &RankStats::duration_ns)},
       {"GPU", 10, "GPU", "gpu_ns", Quantity::time, member(rows, &RankStats::gpu_ns)},
       {"Busy", 10, "Busy", "gpu_busy_ns", Quantity::time, member(rows, &RankStats::gpu_busy_ns)},
       {"API", 10, "API", "api_ns", Quantity::time, member(rows, &RankStats::api_ns)},
       {"Kernels", 9, "Kernels", "kernels", Quantity::plain, member(rows, &RankStats::kernels)},
       {"Copies", 8, "Copies", "copies", Quantity::plain, member(rows, &RankStats::copies)},
       {"", 0, "Name", "host", Quantity::plain, member(rows, &RankStats::host)},
       json_column("complete", member(rows, &RankStats::complete)),
       {"Host", 0, "", "", Quantity::plain, [rows](std::size_t row) {
          return (*rows)[row].host + ((*rows)[row].complete ? "" : " (incomplete)");
        }}}};
}

Table spread_table(const Rows<Spread>& rows, const Rows<RankStats>& ranks) {
  const auto slowest = [rows, ranks](std::size_t row) -> const RankStats& {
    return (*ranks)[(*rows)[row].slowest];
  };
  return {
      "spread",
      rows->size(),
      {{"Type", 9, "", "type", Quantity::plain, member(rows, &Spread::type)},
       {"Min", 10, "", "min_ns", Quantity::time, member(rows, &Spread::min_ns)},
       {"Mean", 10, "", "mean_ns", Quantity::time, member(rows, &Spread::mean_ns)},
       {"Max", 10, "", "max_ns", Quantity::time, member(rows, &Spread::max_ns)},
       {"Imbalance", 11, "", "", Quantity::percent,
        [rows](std::size_t row) { return 100 * (*rows)[row].imbalance; }},
       {"Slowest", 12, "", "", Quantity::plain,
        [slowest](std::size_t row) { return rank_label(slowest(row)); }},
       json_column("imbalance", member(rows, &Spread::imbalance)),
       json_column("slowest_rank", [slowest](std::size_t row) { return slowest(row).rank; }),
       json_column("slowest_process", [slowest](std::size_t row) { return slowest(row).process; }),
       {"Name", 0, "", "name", Quantity::plain, member(rows, &Spread::name)}},
      "",
      {"Min", "Mean", "Type"}};
}

/// `job` is null unless the ranks communicate.
Document ranks_view(const analysis::RankComparison& ranks, const SharedJob& job,
                    const ReportOptions& options) {
  const auto rows = share(ranks.rows);
  Document document;
  document.tables = {ranks_table(rows), limited(spread_table(share(ranks.spread), rows), options)};
  document.if_empty = "No process was recorded.";
  document.diagnostics = ranks.diagnostics;
  if (!rows->empty()) {
    const bool is_job = job && rows->size() > 1;
    (is_job ? document.lead : document.legend)
        .push_back(is_job ? straggler_line(*job) : verdict_on(ranks));
    document.legend.emplace_back(
        "Imbalance is max / mean - 1. An activity has its device time, and a scope its host time.");
    if (is_job)
      document.legend.emplace_back(
          "A rank that waits in a collective counts as busy, so the slowest in such a row is a "
          "victim.");
  }
  if (job) {
    document.diagnostics = job->diagnostics;
    add_straggler_json(document, *job);
    return document;
  }
  const RankStats* straggler = ranks.straggler ? &ranks.rows[*ranks.straggler] : nullptr;
  document.json_values = {
      {"straggler_rank", straggler != nullptr ? Cell(straggler->rank) : Cell()},
      {"straggler_process", straggler != nullptr ? Cell(straggler->process) : Cell()}};
  return document;
}

}  // namespace
}  // namespace gpuprof::report

gpuprof::Ranks gpuprof::Profile::ranks(const ReportOptions& options) const {
  const auto data = detail::ProfileData::totals_of(*this);
  auto found = analysis::compare_ranks(data->windows(), options.demangle);
  // With collectives, the rank that waits looks the busiest.
  const report::SharedJob job = detail::ProfileData::of(*this)->job_for({});
  if (job)
    found.straggler = job->straggler ? std::optional(job->straggler->position) : std::nullopt;
  for (std::size_t row = 0; job && row < std::min(found.rows.size(), job->ranks.size()); ++row)
    found.rows[row].rank = job->ranks[row].rank;
  return {data->report(View::ranks, options,
                       [found, job, options] { return report::ranks_view(found, job, options); }),
          found.rows, found.spread, found.straggler};
}
