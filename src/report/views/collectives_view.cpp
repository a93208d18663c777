#include <numeric>

#include "report/profile_data.hpp"
#include "report/views/job_tables.hpp"
#include "report/views/shaping.hpp"
#include "report/views/stats_tables.hpp"

namespace gpuprof::report {
namespace {

Table collectives_table(const Rows<CollectiveStats>& rows, const ReportOptions& options) {
  const auto column = [&](const char* title, int width, const char* key, Quantity quantity,
                          auto read) {
    return Column{title, width, title, key, quantity, member(rows, read)};
  };
  using Row = CollectiveStats;
  const auto rate = [&](const char* title, std::optional<double> Row::*field) {
    return shown(rows, title, 12, [field](const Row& row) {
      return row.*field ? Cell(rate_text(row.*field, "B/s")) : Cell();
    });
  };
  const auto rate_value = [&](const char* title, const char* key,
                              std::optional<double> Row::*field) {
    return Column{"", 0, title, key, Quantity::plain, member(rows, field)};
  };
  return limited({"collectives",
                  rows->size(),
                  {column("Calls", 7, "calls", Quantity::plain, &Row::calls),
                   json_column("rank_calls", member(rows, &Row::rank_calls)),
                   column("Ranks", 7, "ranks", Quantity::plain, &Row::ranks),
                   column("Size", 10, "bytes", Quantity::bytes, &Row::bytes),
                   column("Time", 10, "total_ns", Quantity::time, &Row::total_ns),
                   column("Waiting", 10, "wait_ns", Quantity::time, &Row::wait_ns),
                   column("Transfer", 10, "transfer_ns", Quantity::time, &Row::transfer_ns),
                   rate("Algorithm", &Row::algorithm_bytes_per_second),
                   rate("Bus", &Row::bus_bytes_per_second),
                   rate_value("Algorithm (B/s)", "algorithm_bytes_per_second",
                              &Row::algorithm_bytes_per_second),
                   rate_value("Bus (B/s)", "bus_bytes_per_second", &Row::bus_bytes_per_second),
                   column("Name", 0, "name", Quantity::plain, &Row::name)},
                  "",
                  {"Algorithm", "Transfer", "Ranks"}},
                 options);
}

/// Of many ranks, text shows those that were waited for most.
std::vector<bool> ranks_to_show(const std::vector<RankCommunication>& ranks, std::size_t top) {
  std::vector<bool> chosen(ranks.size(), top == 0 || ranks.size() <= top);
  if (top == 0 || ranks.size() <= top) return chosen;
  std::vector<std::size_t> order(ranks.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(),
                           [&](std::size_t row) { return ranks[row].waited_for_ns; });
  for (const std::size_t row : std::span(order).first(top)) chosen[row] = true;
  return chosen;
}

Table rank_loads_table(const Rows<RankCommunication>& rows, bool has_matches,
                       const ReportOptions& options) {
  using Row = RankCommunication;
  const auto time = [&](const char* title, int width, const char* key, auto read) {
    return Column{title, width, "", key, Quantity::time, member(rows, read)};
  };
  const auto if_matched = [=](std::int64_t Row::*field) {
    return [=](const Row& row) { return has_matches ? Cell(row.*field) : Cell(); };
  };
  return {"ranks",
          rows->size(),
          {{"Rank", 7, "", "rank", Quantity::plain, member(rows, &Row::rank)},
           json_column("process", member(rows, &Row::process)),
           time("Compute", 10, "compute_ns", &Row::compute_ns),
           time("Communication", 15, "communication_ns", &Row::communication_ns),
           time("Overlap", 10, "overlap_ns", &Row::overlap_ns),
           time("Exposed", 10, "exposed_ns", &Row::exposed_ns),
           time("Waiting", 10, "wait_ns", &Row::wait_ns),
           time("Waited for", 12, "waited_for_ns", if_matched(&Row::waited_for_ns)),
           time("On path", 10, "critical_ns", if_matched(&Row::critical_ns)),
           json_column("clock_offset_ns", member(rows, &Row::clock_offset_ns)),
           json_column("clock_error_ns", member(rows, &Row::clock_error_ns)),
           {"Host", 0, "", "host", Quantity::plain, member(rows, &Row::host),
            [rows](std::size_t row) {
              return std::pair(
                  std::string(),
                  (*rows)[row].rank ? "" : " (" + collectives::label_of((*rows)[row]) + ")");
            }}},
          "",
          {"On path", "Overlap", "Communication"},
          [chosen = ranks_to_show(*rows, options.top)](std::size_t row) { return chosen[row]; }};
}

Document collectives_view(const SharedJob& job, const ReportOptions& options) {
  Document document;
  document.tables = {collectives_table({job, &job->rows}, options),
                     rank_loads_table({job, &job->ranks}, job->has_matches, options)};
  document.if_empty = "No kernel of NCCL or RCCL was recorded.";
  document.diagnostics = job->diagnostics;
  add_straggler_json(document, *job);
  std::int64_t clock_error_ns = 0;
  for (const RankCommunication& rank : job->ranks)
    clock_error_ns = std::max(clock_error_ns, rank.clock_error_ns);
  document.json_values.emplace_back("clock_error_ns", clock_error_ns);
  if (job->rows.empty()) return document;

  document.lead = {straggler_line(*job)};
  add_path_across_ranks(document, job);
  document.legend = {std::string("A collective's times are summed over its ranks. Size and "
                                 "bandwidths are as in nccl-tests, over ") +
                         (job->has_matches ? "the time after the last rank came."
                                           : "a time that includes any waiting."),
                     "Exposed: communication while no other kernel ran. Waited for: the most, in "
                     "all, that one rank waited because of this one."};
  if (clock_error_ns != 0) {
    document.legend.push_back(
        "The ranks' clocks were aligned by the ends of their collectives, to within " +
        time_text(clock_error_ns) + ".");
  } else if (std::ranges::any_of(job->ranks, &RankCommunication::clock_offset_ns)) {
    document.legend.emplace_back(
        "Too few collectives were matched to check the ranks' clocks, so waits can be off by as "
        "much as those differ.");
  }
  return document;
}

}  // namespace
}  // namespace gpuprof::report

gpuprof::CollectiveReport gpuprof::Profile::collectives(const ReportOptions& options) const {
  const report::SharedJob job = detail::ProfileData::of(*this)->job();
  return {detail::ProfileData::totals_of(*this)->report(
              View::collectives, options, [=] { return report::collectives_view(job, options); }),
          job->rows, job->ranks, job->straggler, job->critical_path};
}
