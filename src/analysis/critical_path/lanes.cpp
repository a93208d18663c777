#include "analysis/critical_path/lanes.hpp"

#include <utility>

namespace gpuprof::critical_path {
namespace {

/// The API may give the stream's id. In other contexts it shows by the copies that name no stream.
bool is_default_stream(const Graph& graph, const analysis::DeviceOperation& operation,
                       const core::ApiFacts& api) {
  return api.default_stream == graph.timeline.queues[operation.queue].stream ||
         (api.blocking_copies_use_default_stream && operation.call != no_index &&
          graph.roles[operation.call].copies && !graph.roles[operation.call].asynchronous);
}

}  // namespace

Lane& Lanes::of(const analysis::DeviceOperation& operation) {
  const Index backend = graph_.timeline.configs[operation.config].backend;
  Lane*& lane = by_queue_[operation.queue];
  if (lane == nullptr) {
    const analysis::Queue& queue = graph_.timeline.queues[operation.queue];
    lane = &stream(backend, queue.context, queue.stream);
    if (lane->device != no_index && lane->device != queue.device) {
      Lane*& own = on_other_devices_[{lane, queue.device}];
      if (own == nullptr) own = &lanes_.emplace_back(Lane{lane->context, lanes_.size()});
      lane = own;
    }
    lane->device = queue.device;
    lane->out_of_order = queue.out_of_order;
  }
  if (lane->context->default_lane == nullptr &&
      is_default_stream(graph_, operation, api_of(backend)))
    lane->context->default_lane = lane;
  return *lane;
}

Lane& Lanes::stream(Index backend, std::uint64_t context_id, std::uint64_t id) {
  if (api_of(backend).streams_span_contexts) context_id = 0;
  Lane*& lane = by_stream_[{backend, context_id, id}];
  if (lane == nullptr)
    lane = &lanes_.emplace_back(Lane{&context(backend, context_id), lanes_.size()});
  return *lane;
}

Context& Lanes::context(Index backend, std::uint64_t id) {
  return contexts_[{backend, id}];
}

Context* Lanes::only_context(Index backend) {
  const auto first = contexts_.lower_bound({backend, 0});
  const auto end = contexts_.lower_bound({backend + 1, 0});
  return first != end && std::next(first) == end ? &first->second : nullptr;
}

Index Lanes::join(Index a, Index b) {
  if (a == no_index || a == b) return b;
  if (b == no_index) return a;
  const Index node = graph_.add_node(NodeKind::join, std::max(graph_.time[a], graph_.time[b]));
  graph_.edges.push_back({a, node, EdgeKind::join});
  graph_.edges.push_back({b, node, EdgeKind::join});
  return node;
}

Index Lanes::marker(Lane& lane) {
  Index awaited = no_index;
  for (const Index node : lane.awaited) awaited = join(awaited, node);
  if (awaited != no_index) lane.awaited = {awaited};
  return join(lane.all, awaited);
}

Index Lanes::marker(Context& whole) {
  for (Lane* lane : std::exchange(whole.changed_since_sync, {})) {
    lane->changed_since_sync = false;
    whole.all = join(whole.all, lane->all);
  }
  return whole.all;
}

void Lanes::note_change(Lane& lane) {
  if (!std::exchange(lane.changed_since_sync, true))
    lane.context->changed_since_sync.push_back(&lane);
  if (!std::exchange(lane.changed_since_default, true))
    lane.context->changed_since_default.push_back(&lane);
}

}  // namespace gpuprof::critical_path
