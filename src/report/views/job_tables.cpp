#include "report/views/job_tables.hpp"

#include <algorithm>

#include "report/views/stats_tables.hpp"

namespace gpuprof::report {

std::string straggler_line(const collectives::JobAnalysis& job) {
  if (const auto hang =
          std::ranges::find(job.diagnostics, "collective_unfinished", &Diagnostic::code);
      hang != job.diagnostics.end())
    return "The job hung. " + hang->message;
  if (!job.has_matches &&
      std::ranges::count(job.diagnostics, "collectives_without_events", &Diagnostic::code) != 0)
    return "The straggler cannot be named from totals alone. Look for the rank with the least time "
           "in NCCL's kernels.";
  if (!job.has_matches && job.ranks.size() > 1)
    return "No collective is timed on more than one rank, so waiting cannot be told from transfer.";
  if (!job.has_matches)
    return "Waiting cannot be told from transfer without the other ranks. Pass every rank's file.";
  if (!job.straggler &&
      std::ranges::count(job.diagnostics, "ranks_missing", &Diagnostic::code) != 0)
    return "No straggler is among these ranks, but some ranks are missing.";
  if (!job.straggler)
    return "No straggler: no rank keeps the others waiting much more than they keep it.";
  const RankCommunication& rank = job.ranks[job.straggler->position];
  return "Straggler: " + collectives::label_of(rank) +
         (rank.host.empty() ? "" : " on " + rank.host) + ". " +
         collectives::describe_straggler(job);
}

void add_straggler_json(Document& document, const collectives::JobAnalysis& job) {
  const Straggler* found = job.straggler ? &*job.straggler : nullptr;
  const StackFrame* site = found != nullptr && found->call_site ? &*found->call_site : nullptr;
  const bool has_scope = found != nullptr && found->scope;
  document.json_values.insert(
      document.json_values.end(),
      {{"straggler_rank", found != nullptr ? Cell(found->rank) : Cell()},
       {"straggler_process", found != nullptr ? Cell(job.ranks[found->position].process) : Cell()},
       {"straggler_scope", has_scope ? Cell(*found->scope) : Cell()},
       {"straggler_lost_ns", has_scope ? Cell(found->lost_ns) : Cell()},
       {"straggler_lost_on_device", has_scope ? Cell(found->lost_on_device) : Cell()},
       {"straggler_file", site != nullptr ? unless_empty(site->file) : Cell()},
       {"straggler_line", site != nullptr && site->line != 0 ? Cell(site->line) : Cell()}});
}

void add_path_across_ranks(Document& document, const SharedJob& job) {
  const Rows<RankSegment> path(job, &job->critical_path);
  document.tables.push_back(
      {"rank_segments",
       path->size(),
       {json_column(
            "rank",
            member(path, [job](const RankSegment& one) { return job->ranks[one.position].rank; })),
        json_column("process", member(path,
                                      [job](const RankSegment& one) {
                                        return job->ranks[one.position].process;
                                      })),
        json_column("start_ns", member(path, &RankSegment::start_ns)),
        json_column("duration_ns", member(path, &RankSegment::duration_ns)),
        json_column("transfer", member(path, &RankSegment::is_transfer))}});
  if (path->empty() || job->rows.empty()) return;

  const std::int64_t whole_ns = path->back().start_ns + path->back().duration_ns;
  std::int64_t transfer_ns = whole_ns;
  std::vector<const RankCommunication*> ranks;
  for (const RankCommunication& rank : job->ranks) {
    transfer_ns -= rank.critical_ns;
    if (rank.critical_ns > whole_ns / 200) ranks.push_back(&rank);
  }
  std::ranges::stable_sort(ranks, std::greater(), &RankCommunication::critical_ns);
  ranks.resize(std::min<std::size_t>(ranks.size(), 3));
  std::string line = "Across the ranks, the critical path takes " + time_text(whole_ns) + ": ";
  for (const RankCommunication* rank : ranks)
    line +=
        percent_text(rank->critical_ns, whole_ns) + " in " + collectives::label_of(*rank) + ", ";
  document.lead.push_back(line + (ranks.empty() ? "" : "and ") +
                          percent_text(transfer_ns, whole_ns) +
                          " in the transfers of collectives.");
}

}  // namespace gpuprof::report
