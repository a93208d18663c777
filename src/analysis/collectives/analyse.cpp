#include "analysis/collectives/analyse.hpp"

#include <cmath>
#include <set>

#include "analysis/aggregate/stats.hpp"
#include "analysis/collectives/job.hpp"
#include "analysis/formatting/formatting.hpp"
#include "analysis/stacks/frames.hpp"
#include "analysis/timeline/arithmetic.hpp"
#include "core/device/kernel_names.hpp"

namespace gpuprof::collectives {
namespace {

/// nccl-tests counts the whole buffer, where NCCL's calls take one rank's part.
MaybeCount size_of_collective(const Signature& signature, MaybeCount ranks) {
  using enum CollectiveKind;
  const bool is_in_parts =
      std::ranges::count(std::array{all_gather, reduce_scatter, all_to_all, gather, scatter},
                         signature.kind) != 0;
  if (!is_in_parts || !signature.bytes) return signature.bytes;
  std::uint64_t size = 0;
  return ranks && !__builtin_mul_overflow(*signature.bytes, *ranks, &size) ? MaybeCount(size)
                                                                           : std::nullopt;
}

/// The bytes that cross each rank's link, for each byte of that size.
std::optional<double> bus_factor(CollectiveKind kind, MaybeCount ranks) {
  using enum CollectiveKind;
  if (kind == broadcast || kind == reduce || kind == send) return 1;
  if (ranks.value_or(0) == 0 || kind == unknown) return std::nullopt;
  const auto count = static_cast<double>(*ranks);
  return (kind == all_reduce ? 2 : 1) * (count - 1) / count;
}

struct RowSums {
  CollectiveStats stats;
  double total_ns = 0;
  double timed_calls = 0;
  double matched_ns = 0;
  double matched_calls = 0;
  double wait_ns = 0;
};

CollectiveStats finished_row(CollectiveKind kind, RowSums sums) {
  const auto rounded = [](double ns) {
    return std::llround(std::min(ns, static_cast<double>(core::time_limit)));
  };
  CollectiveStats& row = sums.stats;
  row.total_ns = rounded(sums.total_ns);
  if (sums.matched_calls > 0) {
    row.wait_ns = rounded(sums.wait_ns);
    row.transfer_ns = row.total_ns - *row.wait_ns;
  }
  const double each_ns = sums.matched_calls > 0
                             ? (sums.matched_ns - sums.wait_ns) / sums.matched_calls
                             : sums.total_ns / std::max(sums.timed_calls, 1.0);
  if (!row.bytes || each_ns <= 0) return row;
  row.algorithm_bytes_per_second = 1e9 * static_cast<double>(*row.bytes) / each_ns;
  if (const auto factor = bus_factor(kind, row.ranks))
    row.bus_bytes_per_second = *factor * *row.algorithm_bytes_per_second;
  return row;
}

std::vector<CollectiveStats> rows_of(const Job& job) {
  std::map<std::tuple<CollectiveKind, MaybeCount, MaybeCount>, RowSums> by_key;
  for (const Instance& instance : job.instances) {
    if (!job.is_chosen(instance)) continue;
    const Signature& signature = job.signatures[job.members[instance.first].signature];
    const CollectiveKind kind =
        signature.kind == CollectiveKind::receive ? CollectiveKind::send : signature.kind;
    const std::size_t present = job.groups[instance.group].size();
    const MaybeCount ranks = kind == CollectiveKind::send && signature.bytes ? 2
                             : signature.ranks                               ? signature.ranks
                             : present > 1                                   ? MaybeCount(present)
                                                                             : std::nullopt;
    const MaybeCount bytes = size_of_collective(signature, ranks);
    RowSums& sums = by_key[{kind, ranks, bytes}];
    if (sums.stats.calls++ == 0) sums.stats = {name_of(kind), ranks, bytes, 1};
    for (const Member& member : job.members_of(instance)) {
      const CommunicationKernel& kernel = job.at(member);
      if (!kernel.is_chosen) continue;
      const double calls = member.is_continuation ? 0 : 1;
      sums.stats.rank_calls += member.is_continuation ? 0 : 1;
      if (!kernel.is_timed) continue;
      const double share =
          (static_cast<double>(job.signatures[member.signature].bytes.value_or(0)) + 1) /
          kernel.weight;
      sums.total_ns += share * static_cast<double>(kernel.length());
      sums.timed_calls += calls;
      if (!kernel.is_matched && (!member.is_continuation || sums.matched_calls == 0)) continue;
      sums.matched_ns += share * static_cast<double>(kernel.length());
      sums.matched_calls += calls;
      sums.wait_ns += share * static_cast<double>(kernel.wait_ns);
    }
  }
  std::vector<CollectiveStats> rows;
  rows.reserve(by_key.size());
  for (auto& [key, sums] : by_key) rows.push_back(finished_row(std::get<0>(key), std::move(sums)));
  std::ranges::stable_sort(rows, std::greater(), &CollectiveStats::total_ns);
  return rows;
}

/// A launcher that sets no variables leaves the processes without ranks. Those of the largest
/// communicator then serve, if they tell the processes apart.
void take_ranks_from_communicators(Job& job) {
  std::vector<Membership> largest(job.ranks.size());
  std::set<MaybeCount> taken;
  for (std::size_t index = 0; index < job.ranks.size(); ++index) {
    for (const auto& [communicator, membership] : job.ranks[index].communicators) {
      if (membership.ranks > largest[index].ranks) largest[index] = membership;
    }
    if (job.ranks[index].process.rank ||
        (largest[index].rank && !taken.insert(largest[index].rank).second))
      return;
  }
  for (std::size_t index = 0; index < job.ranks.size(); ++index) {
    RankTrace& rank = job.ranks[index];
    rank.figures.rank = rank.process.rank = largest[index].rank;
    rank.process.ranks = largest[index].ranks;
  }
}

void note_absences(Job& job) {
  analysis::Processes processes;
  for (const RankTrace& rank : job.ranks) processes[rank.process];
  if (auto missing = analysis::missing_ranks(processes)) {
    missing->message +=
        " A wait for one of those counts as transfer, and the straggler may be among them.";
    job.diagnostics.push_back(std::move(*missing));
  }
  const auto note = [&](bool RankTrace::*flag, Diagnostic diagnostic) {
    std::vector<Index> ranks;
    for (Index rank = 0; rank < job.ranks.size(); ++rank) {
      if (job.ranks[rank].*flag) ranks.push_back(rank);
    }
    diagnostic.message += listed_ranks(job, ranks) + ".";
    if (!ranks.empty()) job.diagnostics.push_back(std::move(diagnostic));
  };
  note(&RankTrace::is_cut,
       {"ranks_cut", Severity::warning, "core",
        "These were killed or are still running, so their last collectives may be missing: ",
        "Let every rank exit, or stop its window."});
  note(&RankTrace::lacks_events, {"collectives_without_events", Severity::info, "core",
                                  "These kept only totals, so their collectives are left out: ",
                                  "Record without --summary-only."});
}

std::vector<JobAnalysis::Wait> waits_in(const RankTrace& rank) {
  std::vector<JobAnalysis::Wait> waits;
  for (const CommunicationKernel& kernel : rank.kernels) {
    if (kernel.wait_ns <= 0) continue;
    const std::int64_t start = on_own_clock(rank, kernel.start);
    waits.push_back({{start, start + kernel.length()}, kernel.wait_ns, kernel.last.rank});
  }
  return waits;
}

/// Ranks that share a GPU come last by the luck of its time slices. So a rank whose lateness no
/// scope explains needs more evidence.
std::optional<Straggler> convincing_straggler(Job& job) {
  std::vector<Index> victims;
  std::optional<Straggler> straggler = find_straggler(job, victims);
  if (!straggler) return std::nullopt;
  const double extra_work_ns = find_lost_time(job, victims, *straggler);
  const std::int64_t waited_ns = straggler->waited_for_ns;
  if (straggler->scope) return straggler;
  const auto is_close = [&](const RankTrace& rank) {
    return rank.figures.waited_for_ns > waited_ns / 2;
  };
  const bool stands_out = std::ranges::count_if(job.ranks, is_close) == 1;
  const bool works_longer = extra_work_ns >= static_cast<double>(waited_ns) / 2;
  // A transfer on a shared GPU takes at least a time slice too.
  const RankCommunication& own = job.ranks[straggler->position].figures;
  const bool exceeds_transfers = waited_ns > own.communication_ns - own.wait_ns.value_or(0);
  return stands_out && (works_longer || exceeds_transfers) ? straggler : std::nullopt;
}

/// Gives each process its parts of the path, and counts the path's times from its start.
void place_path(const Job& job, JobAnalysis& result) {
  if (result.critical_path.empty()) return;
  const std::int64_t start_ns = result.critical_path.front().start_ns;
  std::size_t previous = job.ranks.size();
  for (RankSegment& segment : result.critical_path) {
    const RankTrace& rank = job.ranks[segment.position];
    auto& parts = result.processes[segment.position].on_path;
    const std::int64_t start = on_own_clock(rank, segment.start_ns);
    if (std::exchange(previous, segment.position) != segment.position)
      parts.push_back({{start, start}, segment.start_ns - start_ns});
    parts.back().end = on_own_clock(rank, segment.start_ns + segment.duration_ns);
    segment.start_ns -= start_ns;
  }
}

}  // namespace

const char* name_of(CollectiveKind kind) {
  constexpr std::array names{"(unknown)", "AllReduce", "AllGather", "ReduceScatter",
                             "AllToAll",  "Broadcast", "Reduce",    "Gather",
                             "Scatter",   "SendRecv",  "SendRecv"};
  return names[raw(kind) < names.size() ? raw(kind) : 0];
}

std::string label_of(const RankCommunication& rank) {
  return rank.rank ? "rank " + std::to_string(*rank.rank)
                   : "process " + std::to_string(rank.process);
}

std::string listed_ranks(const Job& job, const std::vector<Index>& ranks) {
  constexpr std::size_t most_named = 8;
  std::string text;
  for (const Index rank : std::span(ranks).first(std::min(most_named, ranks.size())))
    text.append(text.empty() ? "" : ", ").append(label_of(job.ranks[rank].figures));
  return ranks.size() > most_named
             ? text + " and " + std::to_string(ranks.size() - most_named) + " more"
             : text;
}

JobAnalysis analyse(const core::Captures& windows, const std::string& scope) {
  const analysis::Processes processes = analysis::by_process(windows);
  if (processes.empty()) return {};
  Job job{scope};
  job.ranks.reserve(processes.size());
  for (const auto& [process, own] : processes) add_rank(job, process, own);
  if (!scope.empty()) critical_path::require_pass(scope, 0, job.passes);
  take_ranks_from_communicators(job);

  const std::vector<SharedChannel> channels = share_channels(job);
  report_hangs(job, channels);
  std::vector<SharedChannel> uneven = match_by_number(job, channels, true);
  if (!align_clocks(job)) {
    uneven = match_by_number(job, channels, false);
    align_clocks(job);
  }
  match_by_time(job, uneven);
  measure_waits(job);
  note_absences(job);

  JobAnalysis result{rows_of(job)};
  result.has_matches = std::ranges::any_of(
      job.ranks, [](const RankTrace& rank) { return rank.figures.wait_ns.has_value(); });
  if (result.has_matches) {
    result.straggler = convincing_straggler(job);
    result.critical_path = walk_across_ranks(job);
  }
  for (const RankTrace& rank : job.ranks) {
    result.ranks.push_back(rank.figures);
    result.processes.push_back({rank.windows});
    result.waits.push_back(waits_in(rank));
  }
  place_path(job, result);
  const auto busiest = std::ranges::max_element(result.ranks, {}, [](const RankCommunication& one) {
    return std::pair(one.critical_ns, one.communication_ns);
  });
  result.deciding_rank =
      result.straggler ? result.straggler->position : busiest - result.ranks.begin();
  const RankTrace& deciding = job.ranks[result.deciding_rank];
  if (const auto first = std::ranges::find_if(deciding.kernels, &CommunicationKernel::is_timed);
      first != deciding.kernels.end())
    result.communicating_ns = first->length() + deciding.steady.length();
  result.diagnostics = std::move(job.diagnostics);
  return result;
}

bool has_communication(const core::Captures& windows) {
  bool is_found = false;
  for (const auto& window : windows) {
    window->for_each_block_while([&](ThreadId, std::string_view records) {
      core::for_each<core::StringDef>(records, [&](const core::StringDef& def) {
        is_found = is_found || core::is_communication_kernel(def.text);
      });
      return !is_found;
    });
    if (is_found) break;
  }
  return is_found;
}

std::string describe_straggler(const JobAnalysis& job) {
  using formatting::time_text;
  const Straggler& straggler = *job.straggler;
  std::string text = "It came last to " + std::to_string(straggler.late_calls) + " of its " +
                     formatting::counted(straggler.calls, "collective") +
                     ", and another rank waited " + time_text(straggler.waited_for_ns) +
                     " for it. ";
  if (!straggler.scope) return text + "No single scope explains that.";
  text += "After the first collective, its " +
          std::string(straggler.lost_on_device ? "device work" : "host code") + " took " +
          time_text(straggler.lost_ns) + " longer than theirs " +
          (straggler.scope->empty() ? "outside all scopes"
                                    : "in the scope " + analysis::joined(*straggler.scope));
  return text + (straggler.call_site ? ", at " + analysis::label_of(*straggler.call_site) : "") +
         ".";
}

}  // namespace gpuprof::collectives
