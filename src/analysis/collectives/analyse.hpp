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
  /// The rank whose own profile says most about the job: the straggler, or else the one with most
  /// of the critical path.
  std::size_t deciding_rank = 0;
  std::int64_t communicating_ns =
      0;  // from the start of its first collective to the end of its last

  struct PathPart : core::Interval {
    std::int64_t job_start_ns = 0;  // as in `critical_path`
  };
  struct Wait {
    core::Interval kernel;     // on its own rank's clock
    std::int64_t wait_ns = 0;  // from its start
    std::size_t awaited = 0;   // the position of the rank that came last
  };
  struct Process {
    core::Captures windows;
    std::vector<PathPart> on_path;  // on its own clock
  };
  std::vector<Process> processes;
  std::vector<std::vector<Wait>> waits;  // of each rank
  std::vector<Diagnostic> diagnostics;
};

/// It holds the events of one rank at a time. With a scope, the figures and the straggler come only
/// from the kernels launched in it, and it throws Error if no rank has that scope.
JobAnalysis analyse(const core::Captures& windows, const std::string& scope = {});

/// Whether a kernel of NCCL or RCCL is named in the windows. This is far quicker than reading
/// events.
bool has_communication(const core::Captures& windows);
/// For each launch configuration, whether it is of such a kernel.
std::vector<bool> communication_configs(const analysis::Timeline& timeline);

/// "rank 3", or "process 1234" for one without a rank.
std::string label_of(const RankCommunication& rank);

/// How late the straggler was and where it lost the time, in sentences.
std::string describe_straggler(const JobAnalysis& job);

}  // namespace gpuprof::collectives
