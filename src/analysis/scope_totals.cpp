#include "analysis/scope_totals.hpp"

#include <algorithm>

#include "analysis/arithmetic.hpp"
#include "analysis/totals.hpp"

namespace gpuprof::analysis {
namespace {

/// The length of a union of intervals that are added in order of their start.
class Coverage {
 public:
  void add(Interval interval) {
    length_ += std::max<std::int64_t>(0, interval.end - std::max(interval.start, reach_));
    reach_ = std::max(reach_, interval.end);
  }
  std::int64_t length() const { return length_; }

 private:
  std::int64_t length_ = 0;
  std::int64_t reach_ = -time_limit;
};

struct Row {
  ScopeStats stats;
  std::int64_t first_use = time_limit;
  std::int64_t sum_ns = 0;
  bool timed = false;
  Coverage busy;
  Coverage span;
  std::vector<Index> children;
};

void add_host_times(const Timeline& timeline, std::vector<Row>& rows) {
  for (const Span& span : timeline.spans) {
    if (span.path == root_path) continue;
    Row& row = rows[span.path];
    ++row.stats.calls;
    row.stats.cut += span.cut ? 1 : 0;
    row.first_use = std::min(row.first_use, span.start);
    if (span.kept())
      row.stats.host_ns = saturating_add(row.stats.host_ns.value_or(0), span.length());
  }
}

void add_operation(Row& row, const Timeline& timeline, const DeviceOperation& operation) {
  const ActivityKind kind = timeline.shapes[operation.shape].def.kind;
  ++row.stats.operations;
  row.stats.kernels += kind == ActivityKind::kernel ? 1 : 0;
  if (is_copy(kind)) {
    ++row.stats.copies;
    add_bytes(row.stats.copied_bytes, timeline, operation);
  }
  if (operation.kept()) {
    row.timed = true;
    row.sum_ns = saturating_add(row.sum_ns, operation.length());
    row.busy.add(operation);
  }
}

void add_device_times(const Timeline& timeline, std::vector<Row>& rows) {
  // Operations come by start, so the spans are first reached in the order that Coverage needs.
  std::vector<std::pair<Index, Interval>> extents;
  std::vector<Index> extent_of(timeline.spans.size(), no_index);
  for (const DeviceOperation& operation : timeline.operations) {
    Index span = operation.span;
    do {
      const Index path = timeline.spans[span].path;
      add_operation(rows[path], timeline, operation);
      if (operation.kept()) {
        if (extent_of[span] == no_index) extent_of[span] = add_to(extents, {path, operation});
        Interval& extent = extents[extent_of[span]].second;
        extent.end = std::max(extent.end, operation.end);
      }
      span = timeline.spans[span].parent;
    } while (span != no_index && timeline.spans[span].path != root_path);
  }
  for (const auto& [path, extent] : extents) rows[path].span.add(extent);
}

}  // namespace

std::vector<ScopeStats> scope_totals(const Timeline& timeline, bool demangle) {
  std::vector<Row> rows(timeline.paths.size());
  for (Row& row : rows) row.stats.copied_bytes = 0;
  add_host_times(timeline, rows);
  add_device_times(timeline, rows);
  auto own = activity_totals_by_path(timeline, demangle);
  for (Index path = root_path + 1; path < rows.size(); ++path) {
    rows[timeline.paths[path].parent].children.push_back(path);
  }

  std::vector<ScopeStats> result;
  for (std::vector<Index> stack{root_path}; !stack.empty();) {
    const Index path = stack.back();
    stack.pop_back();
    Row& row = rows[path];
    std::ranges::stable_sort(row.children, {}, [&](Index child) { return rows[child].first_use; });
    stack.insert(stack.end(), row.children.rbegin(), row.children.rend());

    row.stats.path = timeline.path_names(path);
    row.stats.own_activities = std::move(own[path]);
    if (row.timed || row.stats.operations == 0) {
      row.stats.gpu_ns = row.sum_ns;
      row.stats.gpu_busy_ns = row.busy.length();
      row.stats.gpu_span_ns = row.span.length();
    }
    if (path != root_path) result.push_back(std::move(row.stats));
  }
  if (rows[root_path].stats.operations != 0) result.push_back(std::move(rows[root_path].stats));
  return result;
}

}  // namespace gpuprof::analysis
