#include "export/html/scope_projection.hpp"

#include <algorithm>

#include "analysis/timeline/arithmetic.hpp"

namespace gpuprof::exporting {
namespace {

/// Where many threads interleave their launches in one queue, each could need a row.
constexpr std::size_t most_projected_rows = 64;

void add_work(LaunchedWork& sum, const LaunchedWork& more) {
  sum = {analysis::saturating_add(sum.ns, more.ns), sum.operations + more.operations};
}

}  // namespace

std::vector<LaunchedWork> work_of_spans(const Timeline& timeline) {
  std::vector<LaunchedWork> work(timeline.spans.size());
  for (const analysis::DeviceOperation& operation : timeline.operations) {
    if (operation.kept() && !timeline.runs_on_host(operation))
      add_work(work[operation.span], {operation.length(), 1});
  }
  for (std::size_t span = work.size(); span-- > 0;) {
    if (const Index parent = timeline.spans[span].parent; parent != no_index)
      add_work(work[parent], work[span]);
  }
  return work;
}

std::vector<std::vector<ProjectedScope>> project_scopes(const Timeline& timeline,
                                                        const std::vector<Index>& operations) {
  // Parents come before their children among the spans, so children are finished first here.
  std::map<Index, ProjectedScope, std::greater<>> by_span;
  const auto include = [&](const ProjectedScope& more) {
    if (more.span == no_index || timeline.spans[more.span].path == analysis::root_path) return;
    const auto [entry, added] = by_span.try_emplace(more.span, more);
    if (added) return;
    ProjectedScope& sum = entry->second;
    sum.start = std::min(sum.start, more.start);
    sum.end = std::max(sum.end, more.end);
    add_work(sum.work, more.work);
  };
  for (const Index index : operations) {
    const analysis::DeviceOperation& operation = timeline.operations[index];
    if (!timeline.runs_on_host(operation))
      include({operation, operation.span, {operation.length(), 1}});
  }
  std::vector<ProjectedScope> scopes;
  for (const auto& [span, scope] : by_span) {
    scopes.push_back(scope);
    include({scope, timeline.spans[span].parent, scope.work});
  }
  std::ranges::sort(scopes, {},
                    [](const ProjectedScope& one) { return std::pair(one.start, one.span); });

  std::vector<std::vector<ProjectedScope>> rows;
  std::unordered_map<Index, std::size_t> rows_below;  // the first row for each span's children
  for (const ProjectedScope& scope : scopes) {
    const auto parent = rows_below.find(timeline.spans[scope.span].parent);
    std::size_t row = parent != rows_below.end() ? parent->second : 0;
    while (row < rows.size() && rows[row].back().end > scope.start) ++row;
    rows_below[scope.span] = std::min(row + 1, most_projected_rows);
    if (row == most_projected_rows) continue;
    if (row == rows.size()) rows.emplace_back();
    rows[row].push_back(scope);
  }
  return rows;
}

}  // namespace gpuprof::exporting
