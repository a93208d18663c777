#include "analysis/timeline/timeline.hpp"

#include <algorithm>

namespace gpuprof::analysis {

WindowStarts Timeline::after(std::size_t window) const {
  if (window + 1 < windows.size()) return windows[window + 1];
  const auto end = [](const auto& items) { return static_cast<Index>(items.size()); };
  return {end(spans), end(joins), end(calls), end(operations), end(dependencies), end(packets), {}};
}

bool Timeline::complete() const {
  const Completeness& counts = completeness;
  return (counts.dropped | counts.invalid | counts.untimed | counts.pending) == 0 &&
         std::ranges::all_of(diagnostics,
                             [](const auto& d) { return d.severity == Severity::info; });
}

bool Timeline::sees_all_calls() const {
  return !facts.has(Fact::tracked_only) && !facts.has(Fact::no_calls) &&
         std::ranges::none_of(devices, [&](const Device& device) {
           return facts.api(device.backend).has_unseen_calls;
         });
}

ScopePath Timeline::path_names(Index path) const {
  ScopePath result(paths[path].depth);
  for (; path != root_path; path = paths[path].parent) {
    result[paths[path].depth - 1] = names[paths[path].name];
  }
  return result;
}

std::string Timeline::detail_of(const Span& span) const {
  if (span.full_name == no_index) return {};
  const std::string detail = names[span.full_name].substr(names[paths[span.path].name].size());
  return detail.substr(std::min(detail.find_first_not_of(",: "), detail.size()));
}

void add_clock(std::vector<Clock>& clocks, const Clock& clock) {
  const auto same = std::ranges::find_if(clocks, [&](const Clock& other) {
    return other.backend == clock.backend && other.name == clock.name;
  });
  if (same == clocks.end()) {
    clocks.push_back(clock);
  } else if (same->uncertainty_ns &&
             (!clock.uncertainty_ns || clock.uncertainty_ns > same->uncertainty_ns)) {
    same->uncertainty_ns = clock.uncertainty_ns;
  }
}

}  // namespace gpuprof::analysis
