// What-if analysis: the graph evaluated again with other durations.
#pragma once

#include "analysis/critical_path/selection.hpp"

namespace gpuprof::critical_path {

/// An empty vector changes nothing.
struct Changes {
  std::vector<double> config_scale;  // of operations' durations
  std::vector<double> span_scale;    // of all time in a scope, on the host and on the device
  std::vector<bool> never_waits;     // for each call

  /// Throws Error for a name that fits nothing, and for a factor that is not positive.
  static Changes of(const Timeline& timeline, const std::vector<Speedup>& speedups);
};

class WhatIfModel {
 public:
  WhatIfModel(const Graph& graph, const Selection& selection)
      : graph_(graph), selection_(selection) {}

  /// The selection's length after the changes. Without any, it is exactly the recorded one.
  std::int64_t predict(const Changes& changes);

 private:
  const Graph& graph_;
  const Selection& selection_;
  /// How much later than recorded each node comes. Such small numbers stay exact in a double.
  std::vector<double> shifts_;
};

/// For each node, how much later it could be without making its window longer.
std::vector<std::int64_t> slack_of_nodes(const Graph& graph);

}  // namespace gpuprof::critical_path
