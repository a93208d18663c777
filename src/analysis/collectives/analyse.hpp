// The communication of a job's ranks: what it cost, and who was late.
#pragma once

#include <gpuprof/collectives.hpp>
#include <gpuprof/diagnostic.hpp>

#include "analysis/timeline/timeline.hpp"
#include "core/capture/capture.hpp"

namespace gpuprof::collectives {

struct JobAnalysis {
  std::vector<CollectiveStats> rows;
  std::vector<RankCommunication> ranks;  // in the order of analysis::by_process
  bool has_matches = false;              // between ranks, so that waits are known
  std::optional<Straggler> straggler;
  std::vector<RankSegment> critical_path;
  std::int64_t duration_ns = 0;  // summed over the ranks
  std::vector<Diagnostic> diagnostics;
};

/// It holds the events of one rank at a time.
JobAnalysis analyse(const core::Captures& windows);

/// Whether some kernel is NCCL's or RCCL's.
bool has_communication(const analysis::Totals& totals);
/// The same for each launch configuration.
std::vector<bool> communication_configs(const analysis::Timeline& timeline);

/// "rank 3", or "process 1234" for one without a rank.
std::string label_of(const RankCommunication& rank);

/// How late the straggler was and where it lost the time, in sentences.
std::string describe_straggler(const JobAnalysis& job);

}  // namespace gpuprof::collectives
