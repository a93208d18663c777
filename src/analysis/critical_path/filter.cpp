#include "analysis/critical_path/filter.hpp"

#include "analysis/aggregate/tally.hpp"

namespace gpuprof::critical_path {

Filtered filter_timeline(Timeline& timeline, const Selection& selection, Interval wanted,
                         std::span<const Index> spans_anyway) {
  KeptItems spans(timeline.spans.size());
  KeptItems joins(timeline.joins.size());
  KeptItems calls(timeline.calls.size());
  KeptItems operations(timeline.operations.size());
  KeptItems dependencies(timeline.dependencies.size());
  KeptItems packets(timeline.packets.size());

  Interval reach{analysis::time_limit, 0};
  const auto keep_span = [&](Index span) {
    for (; span != no_index && !spans.stays[span]; span = timeline.spans[span].parent)
      spans.stays[span] = true;
  };
  const auto keeps = [&](const Interval& event, Index span) {
    if (!selection.holds(span) || !overlaps(event, wanted)) return false;
    reach = {std::min(reach.start, event.start), std::max(reach.end, event.end)};
    keep_span(span);
    return true;
  };
  for (const analysis::WindowStarts& window : timeline.windows) keep_span(window.span);
  std::ranges::for_each(spans_anyway, keep_span);
  for (Index index = 0; index < timeline.spans.size(); ++index) keeps(timeline.spans[index], index);
  for (Index index = 0; index < timeline.joins.size(); ++index)
    joins.stays[index] = keeps(timeline.joins[index], timeline.joins[index].span);
  for (Index index = 0; index < timeline.calls.size(); ++index)
    calls.stays[index] = keeps(timeline.calls[index], timeline.calls[index].span);
  for (Index index = 0; index < timeline.operations.size(); ++index) {
    const analysis::DeviceOperation& operation = timeline.operations[index];
    operations.stays[index] = keeps(operation, operation.span);
    if (!operations.stays[index] || operation.call == no_index) continue;
    calls.stays[operation.call] = true;
    keep_span(timeline.calls[operation.call].span);
  }
  for (Index index = 0; index < timeline.dependencies.size(); ++index)
    dependencies.stays[index] = calls.stays[timeline.dependencies[index].call];
  for (Index index = 0; index < timeline.packets.size(); ++index)
    packets.stays[index] = keeps(timeline.packets[index], timeline.packets[index].span);
  std::erase_if(timeline.memory_events, [&](const analysis::MemoryEvent& event) {
    return !event.record.freed && !keeps({event.time, event.time}, event.span);
  });

  spans.compact(timeline.spans);
  joins.compact(timeline.joins);
  calls.compact(timeline.calls);
  operations.compact(timeline.operations);
  dependencies.compact(timeline.dependencies);
  packets.compact(timeline.packets);
  for (analysis::WindowStarts& window : timeline.windows) {
    spans.follow(window.span);
    joins.follow_boundary(window.join);
    calls.follow_boundary(window.call);
    operations.follow_boundary(window.operation);
    dependencies.follow_boundary(window.dependency);
    packets.follow_boundary(window.packet);
  }
  for (analysis::Span& span : timeline.spans) spans.follow(span.parent);
  for (analysis::Join& join : timeline.joins) spans.follow(join.span);
  for (analysis::HostCall& call : timeline.calls) spans.follow(call.span);
  for (analysis::QueuePacket& packet : timeline.packets) spans.follow(packet.span);
  for (analysis::DeviceOperation& operation : timeline.operations) {
    spans.follow(operation.span);
    calls.follow(operation.call);
  }
  for (analysis::Dependency& dependency : timeline.dependencies) {
    calls.follow(dependency.call);
    calls.follow(dependency.awaited_call);
  }
  for (analysis::MemoryEvent& event : timeline.memory_events) {
    spans.follow(event.window);
    spans.follow(event.span);
    if (event.span == no_index) event.span = event.window;
  }
  timeline.work.clear();
  for (auto [span, ns] : std::exchange(timeline.earlier_ns, {})) {
    Index now = span;
    spans.follow(now);
    if (now != no_index) timeline.earlier_ns[now] = ns;
  }
  timeline.totals_only = analysis::Totals();
  if (!timeline.totals.empty()) timeline.totals = analysis::totals_of(timeline);

  const Interval shown{std::max(reach.start, wanted.start), std::min(reach.end, wanted.end)};
  std::erase_if(timeline.samples, [&](const Interval& sample) { return !overlaps(sample, shown); });
  return {shown, std::move(spans), std::move(calls), std::move(operations)};
}

}  // namespace gpuprof::critical_path
