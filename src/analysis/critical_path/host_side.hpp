// The host's part of the graph: each thread's calls and scopes, and hand-offs between threads.
#pragma once

#include "analysis/critical_path/graph.hpp"

namespace gpuprof::critical_path {

/// Adds a window's threads. `calls` are its timed, outermost calls in order of time. The thread
/// that was active last runs on until `stop_ns`. Returns the last nodes of the threads that matter:
/// those that launched, waited or had a scope.
std::vector<Index> add_host_side(Graph& graph, std::size_t window, std::span<const Index> calls,
                                 std::optional<std::int64_t> stop_ns);

}  // namespace gpuprof::critical_path
