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
    return Column{title, width, "", key, quantity, member(rows, read)};
  };
  using Row = CollectiveStats;
  const auto rate = [&](const char* title, std::optional<double> Row::*field) {
    return shown(rows, title, 12, [field](const Row& row) {
      return row.*field ? Cell(rate_text(row.*field, "B/s")) : Cell();
    });
  };
  return limited(
      {"collectives",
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
        json_column("algorithm_bytes_per_second", member(rows, &Row::algorithm_bytes_per_second)),
        json_column("bus_bytes_per_second", member(rows, &Row::bus_bytes_per_second)),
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

/// CSV holds one table, so this has the collectives and then the ranks, told apart by their Type.
Table job_csv_table(const SharedJob& job, const Table& collectives, const Table& ranks) {
  const std::size_t first_rank = collectives.rows;
  Table table{"", first_rank + (first_rank != 0 ? ranks.rows : 0), {}};
  table.columns.push_back({"", 0, "Type", "", Quantity::plain, [=](std::size_t row) {
                             return row < first_rank ? "Collectives" : "Ranks";
                           }});
  const auto add = [&](const char* title, std::string_view of_collective,
                       std::string_view of_rank) {
    const auto column_in = [](const Table& source, std::string_view key) {
      return key.empty() ? json_column("", [](std::size_t) { return Cell(); })
                         : *std::ranges::find(source.columns, key, &Column::json_key);
    };
    const Column upper = column_in(collectives, of_collective);
    const Column lower = column_in(ranks, of_rank);
    table.columns.push_back(
        {"", 0, title, "", (of_rank.empty() ? upper : lower).quantity, [=](std::size_t row) {
           return row < first_rank ? upper.cell(row) : lower.cell(row - first_rank);
         }});
  };
  add("Rank", "", "rank");
  add("PID", "", "process");
  add("Calls", "calls", "");
  add("Ranks", "ranks", "");
  add("Size", "bytes", "");
  add("Time", "total_ns", "communication_ns");
  add("Waiting", "wait_ns", "wait_ns");
  add("Transfer", "transfer_ns", "");
  add("Algorithm (B/s)", "algorithm_bytes_per_second", "");
  add("Bus (B/s)", "bus_bytes_per_second", "");
  add("Compute", "", "compute_ns");
  add("Overlap", "", "overlap_ns");
  add("Exposed", "", "exposed_ns");
  add("Waited For", "", "waited_for_ns");
  add("On Path", "", "critical_ns");
  table.columns.push_back({"", 0, "Straggler", "", Quantity::plain, [=](std::size_t row) {
                             const bool is_late =
                                 job->straggler && row == first_rank + job->straggler->position;
                             return is_late ? Cell(collectives::describe_straggler(*job)) : Cell();
                           }});
  add("Name", "name", "host");
  return table;
}

Document collectives_view(const SharedJob& job, const ReportOptions& options) {
  Document document;
  document.tables = {collectives_table({job, &job->rows}, options),
                     rank_loads_table({job, &job->ranks}, job->has_matches, options)};
  document.tables.push_back(job_csv_table(job, document.tables[0], document.tables[1]));
  document.if_empty = std::string("No kernel of NCCL or RCCL was recorded") +
                      (options.scope.empty() ? "." : " in that scope.");
  document.diagnostics = job->diagnostics;
  add_straggler_json(document, *job);
  std::int64_t clock_error_ns = 0;
  for (const RankCommunication& rank : job->ranks)
    clock_error_ns = std::max(clock_error_ns, rank.clock_error_ns);
  document.json_values.emplace_back("clock_error_ns", clock_error_ns);
  if (!job->rows.empty()) document.lead = {straggler_line(*job)};
  add_path_across_ranks(document, job);
  if (job->rows.empty()) return document;

  document.legend = {std::string("A collective's times are summed over its ranks. Size and "
                                 "bandwidths are as in nccl-tests, over ") +
                         (job->has_matches ? "the time after the last rank came."
                                           : "a time that includes any waiting."),
                     "Exposed: communication while no other kernel ran. Waited for: the most, in "
                     "all, that one rank waited because of this one."};
  if (!options.scope.empty() && job->has_matches)
    document.legend.emplace_back(
        "The critical path, and where a straggler lost its time, are those of the whole job.");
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
  const auto data = detail::ProfileData::of(*this);
  const report::SharedJob job = options.scope.empty()
                                    ? data->job()
                                    : std::make_shared<collectives::JobAnalysis>(
                                          collectives::analyse(data->windows(), options.scope));
  return {detail::ProfileData::totals_of(*this)->report(
              View::collectives, options, [=] { return report::collectives_view(job, options); }),
          job->rows, job->ranks, job->straggler, job->critical_path};
}
