#include "analysis/advice/advice.hpp"

#include <algorithm>
#include <map>

#include "analysis/advice/evidence.hpp"

namespace gpuprof::advice {
namespace {

/// Rules report each kernel or device by itself. The largest finding of a code stands for them all.
std::vector<Finding> merged_by_code(std::vector<Finding> findings) {
  constexpr std::size_t most_named = 2;
  std::ranges::stable_sort(findings, std::greater(), &Finding::at_stake_ns);
  std::vector<Finding> merged;
  std::map<std::string, std::vector<std::string>> others;
  for (Finding& finding : findings) {
    const auto first = std::ranges::find(merged, finding.code, &Finding::code);
    if (first == merged.end()) {
      merged.push_back(std::move(finding));
      continue;
    }
    first->at_stake_ns = analysis::saturating_add(first->at_stake_ns, finding.at_stake_ns);
    first->count += finding.count;
    others[finding.code].push_back(finding.name.empty() ? label_of(finding.scope)
                                                        : short_name(finding.name));
  }
  for (auto& [code, names] : others) {
    const std::size_t unnamed = names.size() - std::min(names.size(), most_named);
    names.resize(names.size() - unnamed);
    std::ranges::find(merged, code, &Finding::code)->evidence +=
        " The stake includes " + comma_separated(names) +
        (unnamed != 0 ? " and " + std::to_string(unnamed) + " more" : "") +
        ", with the same problem.";
  }
  return merged;
}

/// The line that launches a kernel for most of its time.
std::optional<StackFrame> call_site_of_kernel(const counters::Launched& launched,
                                              const std::string& name) {
  if (launched.timeline.stacks.links.empty()) return std::nullopt;
  analysis::StackResolver stacks(launched.timeline);
  CallSiteWeights weights;
  const Index wanted = launched.timeline.names.find(name);
  launched.for_each([&](const DeviceOperation& operation) {
    if (launched.name_of(operation) == wanted)
      weights.add(stacks.origin_of(operation).stack, launched.time_of(operation).second);
  });
  return weights.heaviest(stacks);
}

std::vector<Finding> findings_of_phase(const critical_path::Graph& graph,
                                       const critical_path::Selection& selection, RunPhase phase,
                                       const ReportOptions& options) {
  const analysis::Timeline& timeline = graph.timeline;
  const Dialect dialect(timeline);
  std::vector<Finding> findings;
  // Counter replay makes each launch wait for many runs of its kernel, which the rules on the
  // critical path would blame on the program.
  std::optional<Evidence> evidence;
  if (!timeline.facts.has(core::Fact::no_start_times) &&
      std::ranges::none_of(timeline.operations, &DeviceOperation::replayed)) {
    evidence.emplace(graph, selection, dialect, options.demangle);
    for (const auto check :
         {check_copies, check_kernels, check_streams, check_host, check_memory}) {
      if (!evidence->loads.empty()) check(*evidence, findings);
    }
    findings = merged_by_code(std::move(findings));
    std::erase_if(findings,
                  [&](const Finding& one) { return one.at_stake_ns < evidence->least_stake_ns; });
  }

  const counters::Launched launched(timeline, selection, options.demangle);
  std::vector<Finding> of_kernels;
  check_gemms(launched, evidence ? &*evidence : nullptr, dialect, of_kernels);
  if (!timeline.counters.empty() || !timeline.work.empty())
    check_roofs(launched, options.ceilings, of_kernels);
  for (Finding& finding : merged_by_code(std::move(of_kernels))) {
    finding.call_site = call_site_of_kernel(launched, finding.name);
    findings.push_back(std::move(finding));
  }

  // The little device work of a start-up is no measure of what matters in it.
  if (phase == RunPhase::start_up)
    std::erase_if(findings,
                  [&](const Finding& one) { return one.at_stake_ns < selection.length() / 20; });
  for (Finding& finding : findings) {
    finding.phase = phase;
    if (phase == RunPhase::start_up && finding.code == "host_code")
      finding.fix =
          "This is paid once, as for imports, loading and initialising. If the run is meant to be "
          "long, ignore it and profile only the steady state.";
  }
  return findings;
}

}  // namespace

std::vector<Finding> findings_in(const critical_path::Graph& graph,
                                 const critical_path::Selection& selection,
                                 const std::optional<critical_path::Phases>& phases,
                                 const ReportOptions& options) {
  std::vector<Finding> findings =
      phases ? findings_of_phase(graph, phases->steady, RunPhase::steady, options)
             : findings_of_phase(graph, selection, RunPhase::whole, options);
  if (phases)
    std::ranges::move(findings_of_phase(graph, phases->start_up, RunPhase::start_up, options),
                      std::back_inserter(findings));
  std::ranges::stable_sort(findings, std::greater(), &Finding::at_stake_ns);
  return findings;
}

}  // namespace gpuprof::advice
