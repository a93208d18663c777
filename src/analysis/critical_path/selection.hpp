// The part of a profile that a view is about: all of it, or the passes through a scope.
#pragma once

#include <gpuprof/report.hpp>

#include "analysis/critical_path/graph.hpp"

namespace gpuprof::critical_path {

/// Ends at `node`, or inside the stretch before it. Of windows that kept only totals, it has none.
struct Period : Interval {
  Index node = no_index;
};

struct Selection {
  /// In order, and apart. A pass lasts until its work has ended, and passes that overlap are one.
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

/// For each path, whether its name or its names joined by slashes are `name`, or else fit it.
std::vector<bool> paths_named(const Timeline& timeline, const std::string& name);

/// The node that ends the stretch of a span's thread in which `time` lies, or else its window.
Index node_at(const Graph& graph, Index span, std::int64_t time);

}  // namespace gpuprof::critical_path
