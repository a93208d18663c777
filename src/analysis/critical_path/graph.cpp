#include "analysis/critical_path/graph.hpp"

#include <algorithm>
#include <numeric>

namespace gpuprof::critical_path {

std::int64_t median_of(std::span<std::int64_t> values) {
  if (values.empty()) return 0;
  const auto middle = values.begin() + static_cast<std::ptrdiff_t>((values.size() - 1) / 2);
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
}

std::int64_t Graph::ready_at(const Edge& edge) const {
  const std::int64_t from = time[edge.from];
  const std::int64_t to = time[edge.to];
  // The work was submitted at some point inside the call, so assume the middle.
  if (edge.kind == EdgeKind::launch_inside && from < to) return from + (to - from) / 2;
  // Work that overlaps its predecessor needed no more than that one's start.
  if (edge.kind == EdgeKind::queue && from > to && kind[edge.from] == NodeKind::operation_end)
    return time[edge.from - 1];
  return from;
}

Index Graph::span_of(Index node) const {
  switch (kind[node]) {
    case NodeKind::host: return item[node];
    case NodeKind::call_end: return timeline.calls[item[node]].span;
    case NodeKind::operation_start:
    case NodeKind::operation_end: return timeline.operations[item[node]].span;
    default: return no_index;
  }
}

std::int64_t Graph::spare_of_previous(Index node) const {
  const std::int64_t length = time[node] - time[node - 1];
  if (kind[node] != NodeKind::call_end) return length;
  return length - std::min(length, unblocked_ns[timeline.calls[item[node]].name]);
}

void Graph::finish() {
  index_edges();
  put_in_order();
  decide();
  compute_spare();
}

void Graph::index_edges() {
  first_edge.assign(time.size() + 2, 0);
  for (const Edge& edge : edges) ++first_edge[std::size_t{edge.to} + 2];
  std::partial_sum(first_edge.begin(), first_edge.end(), first_edge.begin());
  std::vector<Edge> sorted(edges.size());
  for (const Edge& edge : edges) sorted[first_edge[std::size_t{edge.to} + 1]++] = edge;
  first_edge.pop_back();
  edges = std::move(sorted);
}

void Graph::put_in_order() {
  enum class State : std::uint8_t { unseen, open, done };
  std::vector<State> state(size());
  detached.assign(size(), false);
  order.reserve(size());
  std::vector<std::pair<Index, Index>> stack;  // a node, and its next edge
  const auto open = [&](Index node) {
    state[node] = State::open;
    stack.emplace_back(node, first_edge[node]);
  };
  for (Index root = 0; root < size(); ++root) {
    if (state[root] == State::unseen) open(root);
    while (!stack.empty()) {
      const Index node = stack.back().first;
      if (follows_previous(node) && state[node - 1] == State::open) detached[node] = true;
      if (follows_previous(node) && state[node - 1] == State::unseen) {
        open(node - 1);
      } else if (stack.back().second < first_edge[node + 1]) {
        Index& from = edges[stack.back().second++].from;
        if (state[from] == State::open) {
          from = no_index;
        } else if (state[from] == State::unseen) {
          open(from);
        }
      } else {
        state[node] = State::done;
        order.push_back(node);
        stack.pop_back();
      }
    }
  }
}

void Graph::decide() {
  deciding.assign(size(), no_index);
  for (Index node = 0; node < size(); ++node) {
    std::int64_t latest = 0;
    if (follows_previous(node)) {
      deciding[node] = previous;
      latest = time[node - 1];
    }
    for (Index edge = first_edge[node]; edge < first_edge[node + 1]; ++edge) {
      if (edges[edge].from == no_index) continue;
      const std::int64_t ready = ready_at(edges[edge]);
      if (deciding[node] == no_index || ready > latest) {
        deciding[node] = edge;
        latest = ready;
      }
    }
  }
}

// The deciding input keeps its observed delay. Any other input is assumed to need the median delay
// of the deciding edges of its kind, and the rest of its delay is spare time.
void Graph::compute_spare() {
  constexpr auto kinds = static_cast<std::size_t>(EdgeKind::join) + 1;
  const auto class_of = [&](const Edge& edge) {
    const std::size_t place =
        kind[edge.to] == NodeKind::operation_start
            ? std::size_t{timeline.device_of(timeline.operations[item[edge.to]])} + 1
            : 0;
    return place * kinds + static_cast<std::size_t>(edge.kind);
  };
  const auto medians = [](std::vector<std::vector<std::int64_t>>& samples) {
    std::vector<std::int64_t> found(samples.size());
    for (std::size_t index = 0; index < found.size(); ++index)
      found[index] = std::max<std::int64_t>(median_of(samples[index]), 0);
    return found;
  };

  std::vector<std::vector<std::int64_t>> delays((timeline.devices.size() + 1) * kinds);
  std::vector<std::vector<std::int64_t>> lengths;
  for (Index node = 0; node < size(); ++node) {
    if (kind[node] == NodeKind::call_end) {
      const Index name = timeline.calls[item[node]].name;
      if (name >= lengths.size()) lengths.resize(std::size_t{name} + 1);
      if (deciding[node] == previous) lengths[name].push_back(time[node] - time[node - 1]);
    }
    if (deciding[node] >= previous || kind[node] == NodeKind::join) continue;
    const Edge& edge = edges[deciding[node]];
    delays[class_of(edge)].push_back(time[node] - time[edge.from]);
  }
  unblocked_ns = medians(lengths);
  const std::vector<std::int64_t> usual = medians(delays);

  spare.assign(edges.size(), 0);
  for (Index index = 0; index < edges.size(); ++index) {
    const Edge& edge = edges[index];
    if (edge.from == no_index || deciding[edge.to] == index) continue;
    spare[index] =
        std::max<std::int64_t>(time[edge.to] - time[edge.from] - usual[class_of(edge)], 0);
  }
}

}  // namespace gpuprof::critical_path
