// The part of a profile that a view is about: all of it, or the passes through a scope. A pass is
// one call of the scope, as in the flag --pass.
#pragma once

#include <gpuprof/report.hpp>

#include "analysis/critical_path/graph.hpp"

namespace gpuprof::critical_path {

/// An interval that ends at `node` or just before it. A window of totals alone has no node.
struct Period : Interval {
  Index node = no_index;
};

struct Selection {
  /// Sorted and disjoint. A pass lasts until its device work ends, and overlapping passes merge.
  std::vector<Period> periods;
  std::vector<Index> passes;   // spans; empty for the whole profile
  std::vector<Index> pass_of;  // for each span, a position in `passes` or no_index

  bool holds(Index span) const { return passes.empty() || pass_of[span] != no_index; }
  std::int64_t length() const;
};

/// Throws Error if the options name a scope that is not there.
Selection select(const Graph& graph, const ReportOptions& options);

/// The same without the periods, which need the graph.
Selection select_passes(const Timeline& timeline, const ReportOptions& options);

/// For each path, whether its last name or its whole path equals `name` or, if none does, matches
/// it.
std::vector<bool> paths_named(const Timeline& timeline, const std::string& name);

/// The first node of the span's thread at or after `time`. If there is none, its window's end.
Index node_at(const Graph& graph, Index span, std::int64_t time);

}  // namespace gpuprof::critical_path
