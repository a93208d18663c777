// The part of a profile that a view is about: all of it, some times, or the passes through a scope.
// A pass is one call of the scope, as in the flag --pass.
#pragma once

#include <gpuprof/report.hpp>

#include <algorithm>

#include "analysis/critical_path/graph.hpp"

namespace gpuprof::critical_path {

/// An interval that ends at `node` or just before it. A window of totals alone has no node.
struct Period : Interval {
  Index node = no_index;
  Index start_node = no_index;  // if it starts inside its window: the path's last node before it
};

/// An event without a length overlaps an interval that it lies in.
inline bool overlaps(Interval event, Interval wanted) {
  return event.start < wanted.end && (event.end > wanted.start || event.start == wanted.start);
}

struct Selection {
  /// Sorted and disjoint. A pass lasts until its device work ends, and overlapping passes merge.
  std::vector<Period> periods;
  std::vector<Index> passes;   // spans; empty for the whole profile
  std::vector<Index> pass_of;  // for each span, a position in `passes` or no_index

  std::vector<Interval> times = {};  // sorted and disjoint; empty for any time, or with `passes`

  bool is_whole() const { return passes.empty() && times.empty(); }
  bool holds(Index span) const { return passes.empty() || pass_of[span] != no_index; }
  /// For a call or an operation.
  bool holds_event(const auto& event) const {
    if (times.empty()) return holds(event.span);
    const auto time = std::ranges::upper_bound(times, event.start, {}, &Interval::end);
    return time != times.end() && overlaps(event, *time);
  }
  std::int64_t length() const;
};

/// With both a scope and a time, it has the passes that overlap the time. Throws Error if the
/// options name a scope or a time that is not there.
Selection select(const Graph& graph, const ReportOptions& options);
Selection select_times(const Graph& graph, std::vector<Interval> times);

/// The same without the periods, which need the graph.
Selection select_events(const Timeline& timeline, const ReportOptions& options);

/// The same, whatever time the options give.
Selection select_passes(const Timeline& timeline, const ReportOptions& options);
/// Those of `spans`, which must be sorted, that are not inside another of them.
Selection select_spans(const Timeline& timeline, const std::vector<Index>& spans);

/// Throws Error if there are no `passes` through the scope, or fewer than `pass`.
void require_pass(const std::string& scope, std::size_t pass, std::size_t passes);

/// Throws Error if it is empty, or begins after the profile's end.
Interval wanted_time(std::optional<std::int64_t> start_ns, std::optional<std::int64_t> end_ns,
                     std::int64_t duration_ns);

/// For each span, whether its name or its whole path equals `name` or, if none does, matches it.
/// Names with their details, such as ProfilerStep#5, are tried last.
std::vector<bool> spans_named(const Timeline& timeline, const std::string& name);

/// The first node of the span's thread at or after `time`. If there is none, its window's end.
Index node_at(const Graph& graph, Index span, std::int64_t time);

}  // namespace gpuprof::critical_path
