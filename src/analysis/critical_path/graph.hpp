// The dependency graph. A node is a point in time, and an edge is something that it waited for.
#pragma once

#include <span>

#include "analysis/timeline/work.hpp"

namespace gpuprof::critical_path {

using analysis::Fact;
using analysis::Index;
using analysis::Interval;
using analysis::no_index;
using analysis::Timeline;

/// A node of the first three kinds ends an interval that began at the previous node.
enum class NodeKind : std::uint8_t {
  host,           // ends host code; its item is a span
  call_end,       // its item is a call
  operation_end,  // its item is an operation
  operation_start,
  origin,  // of a thread, at its window's start
  join,    // the latest of its inputs
};

enum class EdgeKind : std::uint8_t {
  launch,         // from a call's return
  launch_inside,  // from a call's start, for work that began before the call returned
  queue,
  stream_wait,
  host_wait,
  hand_off,  // between threads
  join,
};

struct Edge {
  Index from;
  Index to;
  EdgeKind kind;
  bool inferred = false;
};

struct Graph {
  explicit Graph(const Timeline& source) : timeline(source), roles(source) {}

  const Timeline& timeline;
  analysis::CallRoles roles;

  // These are indexed by node. A thread's nodes are consecutive, in order of time.
  std::vector<std::int64_t> time;
  std::vector<Index> item;
  std::vector<NodeKind> kind;

  /// The first node and the one past the last, for each of the timeline's threads.
  std::vector<std::pair<Index, Index>> threads;
  std::vector<Index> call_node;  // its end, or that of the call around it; no_index without times
  std::vector<Index> operation_node;  // its start, which its end follows; no_index without times
  std::vector<Index> launched;        // each call's first operation, or no_index
  std::vector<Index> window_node;     // each window's end

  std::vector<Edge> edges;
  /// Most traces have no record of a host function's run. For each node that comes late after the
  /// launch of one, this has that call.
  std::unordered_map<Index, Index> after_host_function;

  // What `finish` adds.
  std::vector<Index> first_edge;    // of those into each node, and one past the last
  std::vector<std::int64_t> spare;  // for each edge: how much later its source could have been
  std::vector<Index> deciding;      // for each node: an edge, `previous`, or no_index
  std::vector<Index> order;         // inputs first
  std::vector<bool> detached;       // from the node before it, to break a cycle
  std::vector<std::int64_t> unblocked_ns;  // by name: what a call takes if it need not wait

  static constexpr Index previous = no_index - 1;

  Index size() const { return static_cast<Index>(time.size()); }

  Index add_node(NodeKind node_kind, std::int64_t at, Index what = no_index) {
    time.push_back(at);
    item.push_back(what);
    return analysis::add_to(kind, node_kind);
  }

  bool follows_previous(Index node) const {
    return kind[node] <= NodeKind::operation_end && !detached[node];
  }

  /// When an edge's dependency was satisfied. The input that is satisfied last decides its node.
  std::int64_t ready_at(const Edge& edge) const;

  /// The node from which the deciding input comes, or no_index.
  Index deciding_input(Index node) const {
    return deciding[node] == no_index   ? no_index
           : deciding[node] == previous ? node - 1
                                        : edges[deciding[node]].from;
  }

  /// The span that owns the interval before the node; no_index for an origin or a join.
  Index span_of(Index node) const;

  /// Calls visit(from, spare, edge) for each input; `edge` is null for the node before.
  template <class Visit>
  void for_each_input(Index node, Visit&& visit) const {
    if (follows_previous(node))
      visit(node - 1, deciding[node] == previous ? 0 : spare_of_previous(node),
            static_cast<const Edge*>(nullptr));
    for (Index edge = first_edge[node]; edge < first_edge[node + 1]; ++edge) {
      if (edges[edge].from != no_index) visit(edges[edge].from, spare[edge], &edges[edge]);
    }
  }

  /// Call this once all nodes and edges are added. It breaks cycles, which only damage or bad
  /// clocks cause, and finds each node's deciding input.
  void finish();

 private:
  std::int64_t spare_of_previous(Index node) const;
  void index_edges();
  void put_in_order();
  void decide();
  void compute_spare();
};

/// The median, or the lower of the two middle values; 0 if there are none. Reorders the values.
std::int64_t median_of(std::span<std::int64_t> values);

/// The timeline must outlive the graph.
Graph build_graph(const Timeline& timeline);

/// Adds a window's threads, for build_graph. `calls` are its timed, outermost calls in order of
/// time. The thread that was active last runs on until `stop_ns`. Returns the last nodes of the
/// threads that matter: those that launched, waited or had a scope.
std::vector<Index> add_host_side(Graph& graph, std::size_t window, std::span<const Index> calls,
                                 std::optional<std::int64_t> stop_ns);

}  // namespace gpuprof::critical_path
