// Findings about the collectives of a job. Their stakes are times of one rank.
#include "analysis/advice/advice.hpp"
#include "analysis/advice/dialect.hpp"
#include "analysis/formatting/formatting.hpp"

namespace gpuprof::advice {
namespace {

Finding late_rank(const collectives::JobAnalysis& job) {
  const Straggler& straggler = *job.straggler;
  const RankCommunication& rank = job.ranks[straggler.position];
  const std::string name = collectives::label_of(rank);
  return {"late_rank",
          "The other ranks wait for " + name,
          straggler.waited_for_ns,
          straggler.late_calls,
          name,
          straggler.scope.value_or(ScopePath()),
          collectives::describe_straggler(job),
          !straggler.scope ? "Compare that rank's file with another's, using gpuprof diff. Check "
                             "that node for other load and for a lower GPU clock."
          : straggler.lost_on_device
              ? "Give that rank no more work than the others, such as longer sequences or more "
                "experts. If its work is the same, check its GPU's clocks and temperature."
              : "Make that code as fast on this rank as on the others, or move it off the step: "
                "look for input, logging or checkpoints that only this rank does, and for too few "
                "CPU cores.",
          RunPhase::whole,
          straggler.call_site};
}

/// The program's scope that launched the most communication.
ScopePath busiest_scope(const analysis::Timeline& timeline) {
  const std::vector<bool> is_communication = collectives::communication_configs(timeline);
  std::vector<double> times(timeline.paths.size());
  for (const analysis::DeviceOperation& operation : timeline.operations) {
    if (is_communication[operation.config] && operation.kept())
      times[timeline.spans[operation.span].path] += static_cast<double>(operation.length());
  }
  ScopePath scope = timeline.path_names(
      static_cast<analysis::Index>(std::ranges::max_element(times) - times.begin()));
  while (!scope.empty() && scope.back().starts_with("NCCL:")) scope.pop_back();
  return scope;
}

std::optional<Finding> exposed_communication(const collectives::JobAnalysis& job,
                                             const analysis::Timeline& timeline) {
  using namespace formatting;
  const RankCommunication& rank = job.ranks[job.deciding_rank];
  // Overlap cannot remove a wait for another rank.
  const std::int64_t stake_ns = rank.exposed_ns - rank.wait_ns.value_or(0);
  if (job.rows.empty() || stake_ns <= job.communicating_ns / 20) return std::nullopt;
  const CollectiveStats& largest = *std::ranges::max_element(
      job.rows, {},
      [](const CollectiveStats& row) { return row.transfer_ns.value_or(row.total_ns); });
  std::string evidence = "No other kernel runs during " +
                         percent_text(rank.exposed_ns, rank.communication_ns) + " of the " +
                         time_text(rank.communication_ns) + " in collectives. The most goes to " +
                         counted(largest.calls, "call") + " of " + largest.name +
                         (largest.bytes ? " with " + bytes_text(*largest.bytes) : "") + ". ";
  evidence += job.has_matches
                  ? "The stake leaves out waiting for other ranks."
                  : "Some of that may be waiting for other ranks, whose files would tell.";
  constexpr std::uint64_t latency_bound_bytes = std::uint64_t{1} << 20;
  const Wording small{.any =
                          "Such small messages cost mostly latency. Merge them, or put them in one "
                          "ncclGroupStart and ncclGroupEnd.",
                      .pytorch =
                          "Such small messages cost mostly latency. Flatten them into one tensor, "
                          "or raise DDP's bucket_cap_mb."};
  const Wording large{
      .any =
          "Start each collective earlier on a stream of its own, and compute meanwhile. Or send "
          "fewer bytes.",
      .pytorch =
          "Use async_op=True and wait later, or let FSDP prefetch. Send less with a bf16 "
          "communication hook, or with no_sync() while accumulating gradients.",
      .jax =
          "Let XLA overlap them with --xla_gpu_enable_latency_hiding_scheduler=true, or shard so "
          "that less is sent."};
  return Finding{"exposed_communication",
                 "Communication that no kernel overlaps",
                 stake_ns,
                 largest.calls,
                 largest.name,
                 busiest_scope(timeline),
                 evidence,
                 Dialect(timeline).word(
                     largest.bytes && *largest.bytes < latency_bound_bytes ? small : large)};
}

/// The straggler's own findings measure the same lateness in other ways, and may come out a little
/// larger. They say less, since they do not say that the other ranks are free of it.
void put_late_rank_ahead(std::vector<Finding>& findings) {
  const auto late = std::ranges::find(findings, "late_rank", &Finding::code);
  if (late == findings.end()) return;
  const auto first = std::find_if(findings.begin(), late, [&](const Finding& other) {
    const bool shares_cause = other.code == "host_code" || other.scope == late->scope;
    return other.phase == RunPhase::start_up ||
           (shares_cause && other.at_stake_ns / 2 <= late->at_stake_ns);
  });
  std::rotate(first, late, late + 1);
}

}  // namespace

void add_findings_of_job(const collectives::JobAnalysis& job, const analysis::Timeline& timeline,
                         std::vector<Finding>& findings) {
  if (job.ranks.empty()) return;
  if (job.straggler) findings.push_back(late_rank(job));
  if (auto finding = exposed_communication(job, timeline)) findings.push_back(std::move(*finding));
  std::ranges::stable_sort(findings, std::greater(), &Finding::at_stake_ns);
  put_late_rank_ahead(findings);
}

}  // namespace gpuprof::advice
