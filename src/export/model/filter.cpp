// Cuts a process down to the chosen scope and time range.
#include <algorithm>

#include "analysis/critical_path/filter.hpp"
#include "export/model/model.hpp"

namespace gpuprof::exporting {
namespace {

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
  critical_path::Filtered kept =
      critical_path::filter_timeline(process.timeline, selection, wanted);
  if (process.explanation) {
    kept.calls.compact(process.explanation->call_on_path);
    kept.operations.compact(process.explanation->operation_on_path);
  }
  const Interval shown = kept.shown;
  for (Series& series : process.series) cut(series, shown);
  std::erase_if(process.series, [&](const Series& series) {
    return series.points.empty() || shown.start > shown.end;
  });
  return shown;
}

}  // namespace gpuprof::exporting
