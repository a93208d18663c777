// Cuts a process down to the chosen scope and time range.
#include <algorithm>

#include "analysis/aggregate/tally.hpp"
#include "analysis/timeline/arithmetic.hpp"
#include "export/model/model.hpp"

namespace gpuprof::exporting {
namespace {

bool overlaps(const Interval& event, const Interval& wanted) {
  return event.start < wanted.end && (event.end > wanted.start || event.start == wanted.start);
}

/// Tracks which items of a vector are kept, and their indexes once the rest are removed.
class KeptItems {
 public:
  explicit KeptItems(std::size_t size) : stays(size) {}

  std::vector<bool> stays;

  template <class Item>
  void compact(std::vector<Item>& items) {
    before_.assign(1, 0);
    for (std::size_t index = 0; index < items.size(); ++index) {
      if (stays[index]) items[before_.back()] = items[index];
      before_.push_back(before_.back() + (stays[index] ? 1 : 0));
    }
    items.resize(before_.back());
  }

  void follow(Index& item) const {
    item = item != no_index && stays[item] ? before_[item] : no_index;
  }
  /// Updates the index of a window's first item, which may itself have been removed.
  void follow_boundary(Index& first) const { first = before_[first]; }

 private:
  std::vector<Index> before_;
};

void cut(Series& series, Interval shown) {
  auto& points = series.points;
  points.erase(std::ranges::upper_bound(points, shown.end, {}, &Point::time), points.end());
  const auto inside = std::ranges::upper_bound(points, shown.start, {}, &Point::time);
  if (inside == points.begin()) return;
  points.erase(points.begin(), inside - 1);
  points.front().time = shown.start;
}

}  // namespace

Interval filter_events(Process& process, const critical_path::Selection& selection,
                       Interval wanted) {
  Timeline& timeline = process.timeline;
  KeptItems spans(timeline.spans.size());
  KeptItems joins(timeline.joins.size());
  KeptItems calls(timeline.calls.size());
  KeptItems operations(timeline.operations.size());
  KeptItems dependencies(timeline.dependencies.size());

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
  std::erase_if(timeline.memory_events, [&](const analysis::MemoryEvent& event) {
    return !event.record.freed && !keeps({event.time, event.time}, event.span);
  });

  spans.compact(timeline.spans);
  joins.compact(timeline.joins);
  calls.compact(timeline.calls);
  operations.compact(timeline.operations);
  dependencies.compact(timeline.dependencies);
  if (process.explanation) {
    calls.compact(process.explanation->call_on_path);
    operations.compact(process.explanation->operation_on_path);
  }

  for (analysis::WindowStarts& window : timeline.windows) {
    spans.follow(window.span);
    joins.follow_boundary(window.join);
    calls.follow_boundary(window.call);
    operations.follow_boundary(window.operation);
    dependencies.follow_boundary(window.dependency);
  }
  for (analysis::Span& span : timeline.spans) spans.follow(span.parent);
  for (analysis::Join& join : timeline.joins) spans.follow(join.span);
  for (analysis::HostCall& call : timeline.calls) spans.follow(call.span);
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
  timeline.totals_only = analysis::Totals();
  timeline.totals = analysis::totals_of(timeline);

  const Interval shown{std::max(reach.start, wanted.start), std::min(reach.end, wanted.end)};
  std::erase_if(timeline.samples, [&](const Interval& sample) { return !overlaps(sample, shown); });
  for (Series& series : process.series) cut(series, shown);
  std::erase_if(process.series, [&](const Series& series) {
    return series.points.empty() || shown.start > shown.end;
  });
  return shown;
}

}  // namespace gpuprof::exporting
