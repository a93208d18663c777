#include "analysis/critical_path/inference.hpp"

#include <algorithm>
#include <utility>

namespace gpuprof::critical_path {
namespace {

constexpr std::int64_t max_skew_ns = 10'000;
constexpr std::int64_t rounding_ns = 1000;  // some traces have whole microseconds
constexpr std::size_t deep_queue = 64;

std::int64_t unusual_ns(Inference::DelayKind kind) {
  return kind == Inference::DelayKind::after_work ? 5000 : 20'000;
}

}  // namespace

void Inference::note_delay(Index node, std::int64_t ready_ns, DelayKind kind) {
  constexpr std::size_t sampled_fully = 1024;  // and after those, one in 61
  const Delay delay{node, kind, ready_ns};
  if (graph_.kind[node] == NodeKind::operation_start && kind != DelayKind::unrecorded &&
      (++operations_ <= sampled_fully || operations_ % 61 == 0))
    samples_.push_back(delay);
  if (kind == DelayKind::unrecorded || graph_.time[node] - ready_ns > unusual_ns(kind))
    delays_.push_back(delay);
}

void Inference::note_default_order(Index from, Index to, Stream& stream) {
  if (from == no_index || stream.ignores_default) return;
  stream.ignores_default = graph_.time[from] > graph_.time[to] + rounding_ns;
  default_orders_.push_back({{from, to, EdgeKind::stream_wait}, &stream});
}

void Inference::note_launch(Index call, Stream& stream) {
  if (graph_.timeline.devices[stream.device].is_cpu.value_or(false)) return;
  const auto& time = graph_.time;
  const Index node = graph_.call_node[call];
  const auto skip_until = [&](std::int64_t until) {
    while (stream.finished < stream.ends.size() && time[stream.ends[stream.finished]] <= until)
      ++stream.finished;
  };
  skip_until(time[node - 1]);
  const std::size_t before = stream.finished;
  skip_until(time[node]);
  if (stream.ends.size() - before < deep_queue) {
    free_launches_[graph_.timeline.calls[graph_.item[node]].name].push_back(time[node] -
                                                                            time[node - 1]);
  } else if (stream.finished > before) {
    held_up_.push_back({stream.ends[stream.finished - 1], node, EdgeKind::host_wait, true});
  }
}

void Inference::add_full_queues() {
  std::map<Index, std::int64_t> usual;
  for (auto& [name, lengths] : free_launches_) usual[name] = median_of(lengths);
  for (const Edge& edge : held_up_) {
    const auto free = usual.find(graph_.timeline.calls[graph_.item[edge.to]].name);
    const std::int64_t length = graph_.time[edge.to] - graph_.time[edge.to - 1];
    if (free != usual.end() && length > free->second + free->second / 2)
      graph_.edges.push_back(edge);
  }
}

Inference::Ends Inference::until(Index node, Ends ends) const {
  const auto by_time = [&](Index one) { return std::pair(graph_.time[one], one); };
  const Index tie = graph_.kind[node] == NodeKind::operation_start ? node : no_index;
  return {ends.begin(),
          std::ranges::upper_bound(ends, std::pair(graph_.time[node], tie), {}, by_time)};
}

bool Inference::stands_out(const Delay& delay, Index end, std::int64_t usual_ns) const {
  const std::int64_t now = graph_.time[delay.node];
  const std::int64_t length = now - delay.ready_ns;
  return delay.kind == DelayKind::unrecorded ||
         (length > unusual_ns(delay.kind) &&
          length / 4 > std::max(usual_ns, now - graph_.time[end]));
}

bool Inference::explain_start(const Delay& delay, Ends ends, std::int64_t usual_ns) {
  const Ends earlier = until(delay.node, ends);
  if (earlier.empty() || graph_.time[earlier.back()] <= delay.ready_ns ||
      !stands_out(delay, earlier.back(), usual_ns))
    return false;
  graph_.edges.push_back({earlier.back(), delay.node, EdgeKind::stream_wait, true});
  return true;
}

void Inference::explain_wait(const Delay& delay, Ends ends) {
  const Timeline& timeline = graph_.timeline;
  const auto& time = graph_.time;
  const auto operation = [&](Index end) -> const auto& {
    return timeline.operations[graph_.item[end]];
  };
  const auto was_launched = [&](Index end) {
    return operation(end).call == no_index ||
           timeline.calls[operation(end).call].start <= time[delay.node - 1];
  };
  std::size_t count = until(delay.node, ends).size();
  // The device's clock may be a little ahead.
  const std::int64_t since =
      time[delay.node] - std::max(time[delay.node - 1], count != 0 ? time[ends[count - 1]] : 0);
  if (delay.kind == DelayKind::unrecorded && count < ends.size() && was_launched(ends[count]) &&
      time[ends[count]] - time[delay.node] < std::min(max_skew_ns, since / 2))
    ++count;
  if (count == 0 || !was_launched(ends[count - 1]) || !stands_out(delay, ends[count - 1], 0))
    return;

  // Consecutive waits with no new work between them are assumed to be for different streams.
  constexpr std::size_t most_streams = 64;
  Index awaited = ends[count - 1];
  const bool has_new_work =
      std::exchange(last_awaited_, awaited) != awaited || time[awaited] > time[delay.node - 1];
  if (has_new_work || queues_awaited_.size() == most_streams) queues_awaited_.clear();
  for (std::size_t back = 1; back <= std::min(count, most_streams); ++back) {
    const Index end = ends[count - back];
    if (std::ranges::count(queues_awaited_, operation(end).queue) != 0 || !was_launched(end))
      continue;
    awaited = end;
    queues_awaited_.push_back(operation(end).queue);
    break;
  }
  graph_.edges.push_back({awaited, delay.node, EdgeKind::host_wait, true});
}

// The work that ended last before the node explains its delay. An operation's own device goes
// first.
void Inference::explain_delays(Index first_operation, Index end_operation) {
  if (delays_.empty()) return;
  const Timeline& timeline = graph_.timeline;
  const auto& time = graph_.time;
  const auto device_of = [&](Index node) {
    return timeline.device_of(timeline.operations[graph_.item[node]]);
  };
  std::vector<Index> ends;
  for (Index operation = first_operation; operation < end_operation; ++operation) {
    if (const Index start = graph_.operation_node[operation]; start != no_index)
      ends.push_back(start + 1);
  }
  const auto by_time = [&](Index node) { return std::pair(time[node], node); };
  if (!std::ranges::is_sorted(ends, {}, by_time)) std::ranges::sort(ends, {}, by_time);
  std::map<Index, std::vector<Index>> ends_by_device;
  for (const Index end : ends) ends_by_device[device_of(end)].push_back(end);

  // Measure from when the device became free, or queueing on a busy device would seem usual.
  std::vector<std::int64_t> lengths;
  for (const Delay& sample : samples_) {
    const Ends earlier = until(sample.node, ends_by_device[device_of(sample.node)]);
    const std::int64_t free_ns = earlier.empty() ? sample.ready_ns : time[earlier.back()];
    lengths.push_back(time[sample.node] - std::max(sample.ready_ns, free_ns));
  }
  const std::int64_t usual = median_of(lengths);
  for (const Delay& delay : delays_) {
    if (graph_.kind[delay.node] != NodeKind::operation_start) {
      explain_wait(delay, ends);
    } else if (!explain_start(delay, ends_by_device[device_of(delay.node)], usual) &&
               timeline.operations[graph_.item[delay.node]].call != no_index) {
      explain_start({delay.node, DelayKind::after_host, delay.ready_ns}, ends, usual);
    }
  }
}

void Inference::add_edges(Index first_operation, Index end_operation) {
  for (const auto& [edge, stream] : default_orders_) {
    if (!stream->ignores_default) graph_.edges.push_back(edge);
  }
  add_full_queues();
  explain_delays(first_operation, end_operation);
}

}  // namespace gpuprof::critical_path
