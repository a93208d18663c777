#include "analysis/advice/advice.hpp"

#include <algorithm>

#include "analysis/advice/evidence.hpp"

namespace gpuprof::advice {

std::vector<Finding> findings_in(const critical_path::Graph& graph,
                                 const critical_path::Selection& selection,
                                 const ReportOptions& options) {
  std::vector<Finding> findings;
  const analysis::Timeline& timeline = graph.timeline;
  if (!timeline.counters.empty() || !timeline.work.empty())
    check_roofs({timeline, options}, options.ceilings, findings);
  // Counter replay makes each launch wait for many runs of its kernel, which these rules would
  // blame on the program.
  if (!timeline.facts.has(core::Fact::no_start_times) &&
      std::ranges::none_of(timeline.operations, &DeviceOperation::replayed)) {
    const Evidence evidence(graph, selection, options.demangle);
    for (const auto check : {check_copies, check_kernels, check_streams, check_host}) {
      if (!evidence.loads.empty()) check(evidence, findings);
    }
  }
  std::ranges::stable_sort(findings, std::greater(), &Finding::at_stake_ns);
  return findings;
}

}  // namespace gpuprof::advice
