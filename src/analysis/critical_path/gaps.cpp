#include <algorithm>
#include <array>

#include "analysis/critical_path/loads.hpp"
#include "analysis/critical_path/walk.hpp"

namespace gpuprof::critical_path {
namespace {

using ByCause = std::array<std::int64_t, static_cast<std::size_t>(Cause::untraced) + 1>;

/// A step of the key that has the most time in total. Reorders the steps.
template <class Key>
Step dominant_step(std::span<Step> steps, Key key) {
  if (steps.size() > 1)
    std::ranges::sort(steps, {},
                      [&](const Step& step) { return std::pair(key(step), step.start); });
  Step best = steps.front();
  std::int64_t most = 0;
  std::int64_t sum = 0;
  for (std::size_t index = 0; index < steps.size(); ++index) {
    sum = (index != 0 && key(steps[index]) == key(steps[index - 1]) ? sum : 0) +
          steps[index].length();
    if (sum > most) std::tie(best, most) = std::pair(steps[index], sum);
  }
  return best;
}

}  // namespace

GapAnalysis find_gaps(const Graph& graph, const Selection& selection, bool demangled) {
  const Timeline& timeline = graph.timeline;
  GapAnalysis found;
  if (timeline.facts.has(Fact::no_start_times)) return found;
  std::array<CauseTime, std::tuple_size_v<ByCause>> totals;
  Walker walker(graph);
  std::vector<Step> steps;
  for (DeviceLoad& load : loads_of(graph, selection)) {
    for (const Idle& idle : load.idle) {
      steps.clear();
      walker.walk({idle, idle.next != no_index ? graph.operation_node[idle.next]
                                               : selection.periods[idle.period].node},
                  steps);
      ByCause times{};
      for (const Step& step : steps) times[raw(step.cause)] += step.length();
      const auto cause = static_cast<Cause>(std::ranges::max_element(times) - times.begin());
      for (std::size_t index = 0; index < times.size() && !idle.outside; ++index)
        totals[index].total_ns = analysis::saturating_add(totals[index].total_ns, times[index]);
      totals[raw(cause)].count += idle.outside ? 0 : 1;

      std::erase_if(steps, [&](const Step& step) { return step.cause != cause; });
      const Step most = dominant_step(steps, [&](const Step& step) {
        return std::pair(name_of(timeline, step, demangled),
                         step.span != no_index ? timeline.spans[step.span].path : no_index);
      });
      found.gaps.push_back({idle, load.device, idle.next, name_of(timeline, most, demangled),
                            most.span, cause, idle.outside});
    }
    found.devices.push_back(std::move(load.whole));
    std::ranges::move(load.queues, std::back_inserter(found.queues));
  }
  for (std::size_t index = 0; index < totals.size(); ++index) {
    const auto cause = static_cast<Cause>(index);
    if (totals[index].total_ns != 0)
      found.by_cause.push_back(
          {cause, to_string(cause), totals[index].total_ns, totals[index].count});
  }
  std::ranges::stable_sort(found.by_cause, std::greater(), &CauseTime::total_ns);
  return found;
}

IdleGap value_of(const Timeline& timeline, const Gap& gap, bool demangled) {
  const Device& device = timeline.devices[gap.device];
  return {device.backend,
          device.index,
          gap.start,
          gap.length(),
          gap.outside,
          gap.cause,
          text_of(timeline, gap.cause, gap.name),
          scope_of(timeline, gap.span),
          gap.next != no_index ? timeline.name_of(timeline.operations[gap.next], demangled) : ""};
}

}  // namespace gpuprof::critical_path
