#include "analysis/critical_path/streams.hpp"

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

const core::ApiFacts& Streams::api_of(Index backend) {
  const auto [entry, added] = apis_.try_emplace(backend);
  if (added) entry->second = graph_.timeline.facts.api(graph_.timeline.names[backend]);
  return entry->second;
}

Stream& Streams::of(const analysis::DeviceOperation& operation) {
  const Index backend = graph_.timeline.configs[operation.config].backend;
  Stream*& stream = by_queue_[operation.queue];
  if (stream == nullptr) {
    const analysis::Queue& queue = graph_.timeline.queues[operation.queue];
    stream = &find(backend, queue.context, queue.stream);
    if (stream->device != no_index && stream->device != queue.device) {
      Stream*& own = on_other_devices_[{stream, queue.device}];
      if (own == nullptr) own = &streams_.emplace_back(Stream{stream->context, streams_.size()});
      stream = own;
    }
    stream->device = queue.device;
    stream->out_of_order = queue.out_of_order;
  }
  if (stream->context->default_stream == nullptr &&
      is_default_stream(graph_, operation, api_of(backend)))
    stream->context->default_stream = stream;
  return *stream;
}

Stream& Streams::find(Index backend, std::uint64_t context_id, std::uint64_t id) {
  if (api_of(backend).streams_span_contexts) context_id = 0;
  Stream*& stream = by_stream_[{backend, context_id, id}];
  if (stream == nullptr)
    stream = &streams_.emplace_back(Stream{&context(backend, context_id), streams_.size()});
  return *stream;
}

Context* Streams::only_context(Index backend) {
  const auto first = contexts_.lower_bound({backend, 0});
  const auto end = contexts_.lower_bound({backend + 1, 0});
  return first != end && std::next(first) == end ? &first->second : nullptr;
}

Index Streams::join(Index a, Index b) {
  if (a == no_index || a == b) return b;
  if (b == no_index) return a;
  const Index node = graph_.add_node(NodeKind::join, std::max(graph_.time[a], graph_.time[b]));
  graph_.edges.push_back({a, node, EdgeKind::join});
  graph_.edges.push_back({b, node, EdgeKind::join});
  return node;
}

Index Streams::marker(Stream& stream) {
  Index awaited = no_index;
  for (const Index node : stream.awaited) awaited = join(awaited, node);
  if (awaited != no_index) stream.awaited = {awaited};
  return join(stream.all, awaited);
}

Index Streams::marker(Context& whole) {
  for (Stream* stream : std::exchange(whole.changed_since_sync, {})) {
    stream->changed_since_sync = false;
    whole.all = join(whole.all, stream->all);
  }
  return whole.all;
}

void Streams::note_change(Stream& stream) {
  if (!std::exchange(stream.changed_since_sync, true))
    stream.context->changed_since_sync.push_back(&stream);
  if (!std::exchange(stream.changed_since_default, true))
    stream.context->changed_since_default.push_back(&stream);
}

}  // namespace gpuprof::critical_path
