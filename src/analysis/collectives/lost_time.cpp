// Where a straggler lost its time: the scope that takes longer on its critical path than on those
// of the ranks that wait for it.
#include <algorithm>

#include "analysis/collectives/job.hpp"
#include "analysis/stacks/host_stretches.hpp"

namespace gpuprof::collectives {
namespace {

struct ScopeOnPath {
  double host_ns = 0;
  double device_ns = 0;
  std::map<StackFrame, double, analysis::FrameOrder> host_lines;
  std::map<StackFrame, double, analysis::FrameOrder> device_lines;
};
using PathByScope = std::map<ScopePath, ScopeOnPath>;

void add_path(const analysis::Timeline& timeline, std::span<const std::int64_t> shifts,
              Interval wanted, PathByScope& scopes) {
  const critical_path::Graph graph = critical_path::build_graph(timeline);
  std::vector<Interval> times;
  for (std::size_t window = 0; window < shifts.size(); ++window) {
    const Interval whole = timeline.spans[timeline.windows[window].span];
    const Interval part{std::max(whole.start, wanted.start - shifts[window]),
                        std::min(whole.end, wanted.end - shifts[window])};
    if (part.start < part.end) times.push_back(part);
  }
  if (times.empty()) return;
  const std::vector<critical_path::Step> path =
      critical_path::critical_path(graph, critical_path::select_times(graph, times));
  const std::vector<bool> is_communication = communication_configs(timeline);
  analysis::StackResolver stacks(timeline);
  std::map<Index, ScopeOnPath*> by_path;
  const auto path_of = [&](const critical_path::Step& step) {
    return step.span != no_index ? timeline.spans[step.span].path : analysis::root_path;
  };
  for (const critical_path::Step& step : path) {
    const analysis::DeviceOperation* operation =
        step.operation != no_index ? &timeline.operations[step.operation] : nullptr;
    if (step.cause == Cause::untraced ||
        (operation != nullptr && is_communication[operation->config]))
      continue;
    ScopeOnPath*& scope = by_path[path_of(step)];
    if (scope == nullptr) scope = &scopes[timeline.path_names(path_of(step))];
    const bool is_on_host = step.cause == Cause::host || step.cause == Cause::api_call;
    (is_on_host ? scope->host_ns : scope->device_ns) += static_cast<double>(step.length());
    if (is_on_host || operation == nullptr) continue;
    if (const StackFrame* site = stacks.call_site_of(stacks.origin_of(*operation).stack))
      scope->device_lines[*site] += static_cast<double>(step.length());
  }
  if (timeline.stacks.links.empty()) return;
  for (const auto& [index, scope] : by_path) {
    // Only a large scope can be the answer, and each costs a pass over the calls.
    if (scope->host_ns < static_cast<double>(timeline.duration_ns - timeline.unread_ns) / 200)
      continue;
    const auto is_in_scope = [&, wanted_path = index](const critical_path::Step& step) {
      return path_of(step) == wanted_path;
    };
    for (const critical_path::HostStretch& stretch :
         host_stretches(timeline, path, stacks, is_in_scope))
      scope->host_lines[stretch.at   ? *stretch.at
                        : stretch.to ? *stretch.to
                                     : *stretch.from] += static_cast<double>(stretch.total_ns);
  }
}

PathByScope path_by_scope(const RankTrace& rank) {
  PathByScope scopes;
  for_each_timeline(rank.windows, [&](const analysis::Timeline& timeline, auto shifts) {
    add_path(timeline, shifts, rank.steady, scopes);
  });
  return scopes;
}

}  // namespace

double find_lost_time(const Job& job, const std::vector<Index>& victims, Straggler& straggler) {
  PathByScope excess = path_by_scope(job.ranks[straggler.position]);
  const auto compared = std::span(victims).first(std::min<std::size_t>(victims.size(), 3));
  const double weight = 1 / static_cast<double>(compared.size());
  for (const Index victim : compared) {
    for (const auto& [path, theirs] : path_by_scope(job.ranks[victim])) {
      ScopeOnPath& own = excess[path];
      own.host_ns -= weight * theirs.host_ns;
      own.device_ns -= weight * theirs.device_ns;
      for (const auto& [line, ns] : theirs.host_lines) own.host_lines[line] -= weight * ns;
      for (const auto& [line, ns] : theirs.device_lines) own.device_lines[line] -= weight * ns;
    }
  }
  const auto total = [](const auto& entry) {
    return entry.second.host_ns + entry.second.device_ns;
  };
  double in_all_scopes_ns = 0;
  for (const auto& entry : excess) in_all_scopes_ns += total(entry);
  const auto worst = std::ranges::max_element(excess, {}, total);
  if (worst == excess.end() || total(*worst) < static_cast<double>(straggler.waited_for_ns) / 4)
    return in_all_scopes_ns;
  straggler.scope = worst->first;
  straggler.lost_ns =
      static_cast<std::int64_t>(std::min(total(*worst), static_cast<double>(core::time_limit)));
  straggler.lost_on_device = worst->second.device_ns > worst->second.host_ns;
  const auto& lines =
      straggler.lost_on_device ? worst->second.device_lines : worst->second.host_lines;
  const auto line =
      std::ranges::max_element(lines, {}, [](const auto& entry) { return entry.second; });
  if (line != lines.end() && line->second > total(*worst) / 4) straggler.call_site = line->first;
  return in_all_scopes_ns;
}

}  // namespace gpuprof::collectives
