#include "analysis/advice/evidence.hpp"

#include <algorithm>
#include <map>

namespace gpuprof::advice {

using analysis::saturating_add;

Evidence::Evidence(const critical_path::Graph& source, const critical_path::Selection& chosen,
                   const Dialect& language, bool demangle)
    : graph(source),
      timeline(source.timeline),
      selection(chosen),
      dialect(language),
      demangled(demangle),
      path(critical_path::critical_path(source, chosen)),
      loads(critical_path::loads_of(source, chosen)),
      beside_kernel(critical_path::beside_kernels(timeline)),
      running_ns(timeline.operations.size()),
      overhead_ns(timeline.operations.size()),
      call_ns(timeline.calls.size()) {
  for (const critical_path::Step& step : path) {
    if (step.call != no_index) call_ns[step.call] += step.length();
    if (step.operation == no_index || step.cause == Cause::untraced || step.cause == Cause::host)
      continue;
    const bool runs = step.cause == Cause::kernel || step.cause == Cause::copy;
    (runs ? running_ns : overhead_ns)[step.operation] += step.length();
  }
  find_slow_first_launches();
  // The threshold follows the devices' active span and busy time. If it followed the whole window,
  // a long start-up or an idle device would hide every finding.
  std::int64_t span = 0;
  std::int64_t busy = 0;
  for (const critical_path::DeviceLoad& load : loads) {
    span = saturating_add(span, load.whole.span_ns);
    busy = saturating_add(busy, load.whole.busy_ns);
  }
  span = std::min(span, chosen.length());
  least_stake_ns =
      std::max<std::int64_t>(std::min(std::max(busy / 5, chosen.length() / 50), span / 20), 1000);
}

void Evidence::find_slow_first_launches() {
  constexpr std::int64_t shortest_ns = 200'000;
  constexpr std::int64_t times_usual = 10;
  std::map<Index, Index> firsts;
  std::vector<std::int64_t> costs;
  for_each_operation([&](Index index, const DeviceOperation& operation) {
    if (config_of(index).kind != ActivityKind::kernel || operation.call == no_index) return;
    firsts.try_emplace(name_of(index), index);
    costs.push_back(std::max(overhead_ns[index], timeline.calls[operation.call].length()));
  });
  const std::int64_t usual = costs.size() > 1 ? critical_path::median_of(costs) : 0;
  std::map<Index, std::int64_t> launch_ns;  // which leaves the wake-up out
  for (const auto& [name, first] : firsts) launch_ns[first] = 0;
  for (const critical_path::Step& step : path) {
    const auto first = launch_ns.find(step.operation);
    if (first == launch_ns.end()) continue;
    // CUDA and HIP load a kernel inside its launch call, and OpenCL may do it afterwards.
    const DeviceOperation& operation = timeline.operations[step.operation];
    const bool is_latency = step.cause == Cause::launch_latency || step.cause == Cause::queue_gap;
    if (is_latency ? !critical_path::has_streams(timeline, operation)
                   : step.cause == Cause::api_call && step.call == operation.call)
      first->second += step.length();
  }
  for (const auto& [first, cost] : launch_ns) {
    if (cost <= shortest_ns || cost / times_usual <= usual) continue;
    slow_first_launches.emplace_back(first, cost - usual);
    overhead_ns[first] -= cost - usual;
  }
}

void CallSiteWeights::add(Index stack, std::int64_t stake) {
  std::int64_t& weight = by_stack_[stack];
  weight = saturating_add<std::int64_t>(weight, std::max<std::int64_t>(stake, 1));
}

std::optional<StackFrame> CallSiteWeights::heaviest(analysis::StackResolver& stacks) const {
  std::map<StackFrame, double, analysis::FrameOrder> by_site;
  double balance = 0;
  for (const auto& [stack, stake] : by_stack_) {
    const StackFrame* site = stacks.call_site_of(stack);
    if (site != nullptr) by_site[*site] += static_cast<double>(stake);
    balance += static_cast<double>(site != nullptr ? stake : -stake);
  }
  if (balance <= 0) return std::nullopt;
  return std::ranges::max_element(by_site, {}, [](const auto& entry) { return entry.second; })
      ->first;
}

void Candidate::add(Index name, Index path, std::int64_t stake, Index instance) {
  ++count;
  stake_ns = saturating_add(stake_ns, stake);
  for (auto* weight : {&names_[name], &paths_[path]})
    *weight = {saturating_add(weight->first, stake), weight->second + 1};
  if (stake > worst_ns_) std::tie(worst, worst_ns_) = std::pair(instance, stake);
}

void Candidate::add_operation(const Evidence& evidence, Index operation, std::int64_t stake) {
  const DeviceOperation& one = evidence.timeline.operations[operation];
  total_ns = saturating_add(total_ns, one.length());
  bytes += static_cast<double>(one.bytes.value_or(0));
  call_sites_.add(evidence.stacks.origin_of(one).stack, stake);
  add(evidence.name_of(operation), evidence.timeline.spans[one.span].path, stake, operation);
}

void Candidate::add_call(const Evidence& evidence, Index call, std::int64_t stake) {
  const analysis::HostCall& one = evidence.timeline.calls[call];
  total_ns = saturating_add(total_ns, one.length());
  call_sites_.add(evidence.stacks.origin_of(one).stack, stake);
  add(one.name, evidence.timeline.spans[one.span].path, stake, call);
}

Index Candidate::heaviest(const Weights& weights) {
  return std::ranges::max_element(
             weights, {},
             [](const auto& entry) { return std::pair(entry.second, no_index - entry.first); })
      ->first;
}

std::string Candidate::name(const Evidence& evidence) const {
  return critical_path::text_of(evidence.timeline, Cause::host, heaviest(names_));
}

void Candidate::report(const Evidence& evidence, const char* code, std::string title,
                       std::string seen, std::string fix, std::vector<Finding>& findings) const {
  if (stake_ns <= 0) return;
  findings.push_back({code, std::move(title), stake_ns, count, name(evidence),
                      evidence.timeline.path_names(heaviest(paths_)), std::move(seen),
                      std::move(fix), RunPhase::whole, call_sites_.heaviest(evidence.stacks)});
}

}  // namespace gpuprof::advice
