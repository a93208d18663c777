// Goes through a window's calls in order of time, as the driver saw them, and adds the edges that
// their operations, signals and waits make.
#include <algorithm>
#include <limits>
#include <utility>

#include "analysis/critical_path/inference.hpp"

namespace gpuprof::critical_path {
namespace {

using analysis::Dependency;
using analysis::DeviceOperation;
using DelayKind = Inference::DelayKind;

/// Up to this size, a copy from pageable memory goes with its command, and the call does not wait.
constexpr std::uint64_t inline_copy_bytes = std::uint64_t{64} << 10;

class WindowGraph {
 public:
  WindowGraph(Graph& graph, std::size_t window)
      : graph_(graph),
        timeline_(graph.timeline),
        window_(window),
        begin_(timeline_.windows[window]),
        end_(timeline_.after(window)),
        streams_(graph),
        inference_(graph) {
    for (const char* name : {"cudaLaunchHostFunc", "cudaStreamAddCallback", "cuLaunchHostFunc",
                             "cuStreamAddCallback", "hipLaunchHostFunc", "hipStreamAddCallback"}) {
      if (const Index found = timeline_.names.find(name); found != no_index)
        host_function_launchers_.push_back(found);
    }
  }

  void build() {
    order_calls();
    survey_operations();
    const std::vector<Index> thread_ends = add_host_side(graph_, window_, calls_, host_stop());
    order_operations();
    order_dependencies();
    auto operation = submissions_.begin();
    auto wait = waits_.begin();
    for (Index rank = 0; rank <= calls_.size(); ++rank) {
      const auto first_operation = operation;
      while (operation != submissions_.end() && operation->rank == rank) ++operation;
      const auto first_wait = wait;
      while (wait != waits_.end() && rank_of((*wait)->call) == rank) ++wait;
      take(rank < calls_.size() ? calls_[rank] : no_index, {first_operation, operation},
           {first_wait, wait});
    }
    inference_.add_edges(begin_.operation, end_.operation);

    const Index end = graph_.add_node(NodeKind::join, timeline_.spans[begin_.span].end);
    for (const Stream& stream : streams_.all()) link(stream.all, end, EdgeKind::join);
    // Without any launch, nothing ties the host to the device, and the path stays on the device.
    for (const Index node : thread_ends)
      link(has_launch_ || !last_end_ ? node : no_index, end, EdgeKind::join);
    graph_.window_node.push_back(end);
  }

 private:
  struct Submission {
    Index rank;  // of the call at which it is submitted
    Index operation;
    Stream* stream;
  };
  using Submissions = std::span<const Submission>;
  using Waits = std::span<const Dependency* const>;

  struct Signal {
    const Dependency* first_wait = nullptr;
    Index node = no_index;
  };

  Index rank_of(Index call) const {
    return call != no_index ? ranks_[call - begin_.call] : no_index;
  }
  Index node_of(Index call) const { return call != no_index ? graph_.call_node[call] : no_index; }

  void order_calls() {
    calls_.reserve(end_.call - begin_.call);
    for (Index call = begin_.call; call < end_.call; ++call) {
      if (timeline_.calls[call].kept() && !timeline_.calls[call].nested) calls_.push_back(call);
    }
    const auto start = [&](Index call) { return timeline_.calls[call].start; };
    if (!std::ranges::is_sorted(calls_, {}, start)) std::ranges::stable_sort(calls_, {}, start);
    ranks_.assign(end_.call - begin_.call, no_index);
    for (Index rank = 0; rank < calls_.size(); ++rank) ranks_[calls_[rank] - begin_.call] = rank;
  }

  void survey_operations() {
    for (Index index = begin_.operation; index < end_.operation; ++index) {
      const DeviceOperation& operation = timeline_.operations[index];
      if (!operation.kept()) continue;
      last_end_ = std::max(last_end_.value_or(operation.end), operation.end);
      has_launch_ = has_launch_ || rank_of(operation.call) != no_index;
    }
  }

  std::optional<std::int64_t> host_stop() const {
    const std::int64_t end = timeline_.spans[begin_.span].end;
    return last_end_ == end ? begin_.stop_ns : end;
  }

  void order_operations() {
    submissions_.reserve(end_.operation - begin_.operation);
    for (Index index = begin_.operation; index < end_.operation; ++index) {
      const DeviceOperation& operation = timeline_.operations[index];
      if (!operation.kept()) continue;
      graph_.operation_node[index] =
          graph_.add_node(NodeKind::operation_start, operation.start, index);
      graph_.add_node(NodeKind::operation_end, operation.end, index);
      Index rank = rank_of(operation.call);
      if (rank == no_index) {
        const auto start = [&](Index call) { return timeline_.calls[call].start; };
        rank = static_cast<Index>(std::ranges::upper_bound(calls_, operation.start, {}, start) -
                                  calls_.begin());
      }
      submissions_.push_back({rank, index, &streams_.of(operation)});
    }
    // An in-order queue ran its work in the order of submission, whatever the calls' times say.
    std::unordered_map<const Stream*, Index> next_rank;
    for (std::size_t index = submissions_.size(); index-- > 0;) {
      auto& one = submissions_[index];
      if (one.stream->out_of_order) continue;
      Index& next = next_rank.try_emplace(one.stream, one.rank).first->second;
      next = one.rank = std::min(one.rank, next);
    }
    if (!std::ranges::is_sorted(submissions_, {}, &Submission::rank))
      std::ranges::stable_sort(submissions_, {}, &Submission::rank);
  }

  void order_dependencies() {
    for (Index index = begin_.dependency; index < end_.dependency; ++index) {
      const Dependency& wait = timeline_.dependencies[index];
      if (node_of(wait.call) == no_index) continue;
      waits_.push_back(&wait);
      if (wait.kind != WaitKind::host_for_operation && node_of(wait.awaited_call) != no_index)
        signals_.try_emplace(wait.awaited_call, Signal{&wait});
    }
    std::ranges::stable_sort(waits_, {},
                             [&](const Dependency* wait) { return rank_of(wait->call); });
  }

  /// Adds an edge, and returns the time at which its dependency was satisfied.
  std::int64_t link(Index from, Index to, EdgeKind kind) {
    if (from == no_index) return std::numeric_limits<std::int64_t>::min();
    return graph_.ready_at(graph_.edges.emplace_back(Edge{from, to, kind}));
  }

  Stream& stream_of(const Dependency& wait) {
    return streams_.find(timeline_.calls[wait.call].backend, wait.context, wait.stream.value_or(0));
  }

  /// Empty if the signal was not recorded, and no_index if no work preceded it.
  std::optional<Index> awaited_by(const Dependency& wait) const {
    const auto signal = signals_.find(wait.awaited_call);
    if (signal == signals_.end()) return std::nullopt;
    return wait.awaited_stream ? signal->second.node : node_of(wait.awaited_call) - 1;
  }

  void take(Index call, Submissions operations, Waits waits) {
    Stream* held = nullptr;
    for (const Dependency* wait : waits) {
      if (wait->kind != WaitKind::stream_for_event || !wait->stream) continue;
      held = &stream_of(*wait);
      const std::optional<Index> node = awaited_by(*wait);
      held->awaits_unknown = held->awaits_unknown || !node;
      if (node && *node != no_index) held->awaited.push_back(*node);
    }
    const auto is_wait = [](const Dependency* wait) {
      return wait->kind == WaitKind::host_for_operation;
    };
    const bool blocks = std::ranges::any_of(waits, is_wait);
    submit_all(call, operations, blocks);
    if (node_of(call) == no_index) return;
    if (graph_.launched[call] == no_index &&
        std::ranges::count(host_function_launchers_, timeline_.calls[call].name) != 0)
      unrecorded_host_function_ = call;
    complete_signal(call);
    for (const Dependency* wait : waits) {
      if (wait->kind == WaitKind::barrier && wait->stream)
        stream_of(*wait).last = completion(stream_of(*wait));
    }
    // On an out-of-order queue, a wait list delays only its own command.
    if (held != nullptr && held->out_of_order) {
      held->all = streams_.marker(*held);
      held->awaited.clear();
    }
    if (!blocks) wait_on_host(call, waits);
  }

  /// When a marker or barrier completes. On an out-of-order queue, a wait list replaces earlier
  /// work.
  Index completion(Stream& stream) {
    const Index all = streams_.marker(stream);
    return stream.out_of_order && !stream.awaited.empty()
               ? streams_.join(stream.last, stream.awaited[0])
               : all;
  }

  void complete_signal(Index call) {
    const auto signal = signals_.find(call);
    if (signal == signals_.end()) return;
    const Dependency& wait = *signal->second.first_wait;
    if (const Index own = graph_.launched[call];
        own != no_index && graph_.operation_node[own] != no_index) {
      signal->second.node = graph_.operation_node[own] + 1;
    } else if (wait.awaited_stream) {
      signal->second.node = completion(
          streams_.find(timeline_.calls[call].backend, wait.awaited_context, *wait.awaited_stream));
    }
  }

  /// A graph's nodes may run on several streams, but are ordered as one command of the launching
  /// one.
  void submit_all(Index call, Submissions operations, bool blocks) {
    std::vector<Stream*> spread;
    for (const Submission& one : operations.size() > 1 ? operations : Submissions()) {
      if (call != no_index && timeline_.operations[one.operation].call == call)
        spread.push_back(one.stream);
    }
    std::ranges::sort(spread, {}, &Stream::number);
    spread.erase(std::unique(spread.begin(), spread.end()), spread.end());
    if (spread.size() == 1) spread.clear();
    const auto gather = [&] {
      Index all = no_index;
      for (Stream* stream : spread) all = streams_.join(all, streams_.marker(*stream));
      for (Stream* stream : spread) stream->last = stream->all = all;
    };
    gather();
    for (const Submission& one : operations) {
      const bool own = timeline_.operations[one.operation].call == call;
      submit(one.operation, *one.stream, blocks && own, own && !spread.empty());
    }
    gather();
  }

  void submit(Index index, Stream& stream, bool blocks, bool in_graph) {
    const DeviceOperation& operation = timeline_.operations[index];
    const Index start = graph_.operation_node[index];
    const Index call = node_of(operation.call);
    std::int64_t ready = timeline_.spans[begin_.span].start - 1;
    if (call != no_index) {
      blocks = blocks || reads_back(operation);
      const bool inside = blocks || operation.start < graph_.time[call];
      ready = inside ? link(call - 1, start, EdgeKind::launch_inside)
                     : link(call, start, EdgeKind::launch);
      if (blocks) link(start + 1, call, EdgeKind::host_wait);
      if (!blocks && !wait_in_copy(operation, start, stream))
        inference_.note_launch(operation.call, stream);
    }
    const std::int64_t launched = ready;
    ready = std::max(ready, link(stream.last, start, EdgeKind::queue));
    for (const Index node : stream.awaited)
      ready = std::max(ready, link(node, start, EdgeKind::stream_wait));
    stream.awaited.clear();
    ready = std::max(ready, follow_default_stream(start, stream));
    const bool has_unknown_needs =
        std::exchange(stream.awaits_unknown, false) || in_graph || call == no_index;
    inference_.note_delay(start, ready,
                          has_unknown_needs  ? DelayKind::unrecorded
                          : ready > launched ? DelayKind::after_work
                                             : DelayKind::after_host);

    note_host_function_before(start, ready);
    const Index end = start + 1;
    follow_overlapped_kernel(end, stream);
    const bool ends_last = !stream.out_of_order &&
                           (stream.all == no_index || graph_.time[stream.all] <= operation.end);
    stream.all = ends_last ? end : streams_.join(stream.all, end);
    if (!stream.out_of_order) stream.last = end;
    stream.ends.push_back(end);
    Streams::note_change(stream);
  }

  void note_host_function_before(Index node, std::int64_t ready) {
    constexpr std::int64_t usual_delay_ns = 50'000;
    if (unrecorded_host_function_ != no_index && graph_.time[node] - ready > usual_delay_ns)
      graph_.after_host_function[node] = unrecorded_host_function_;
  }

  /// A dependent launch starts while the kernel before it runs, and then waits for that to end.
  void follow_overlapped_kernel(Index end, const Stream& stream) {
    constexpr std::int64_t rounding_ns = 1000;
    if (stream.out_of_order || stream.last == no_index ||
        graph_.kind[stream.last] != NodeKind::operation_end)
      return;
    const auto is_kernel = [&](Index node) {
      return timeline_.kind_of(timeline_.operations[graph_.item[node]]) == ActivityKind::kernel;
    };
    const std::int64_t earlier_end = graph_.time[stream.last];
    if (earlier_end > graph_.time[end - 1] + rounding_ns && earlier_end <= graph_.time[end] &&
        is_kernel(stream.last) && is_kernel(end))
      graph_.edges.push_back({stream.last, end, EdgeKind::queue, true});
  }

  /// CUDA and HIP record no wait for a copy that blocks.
  bool reads_back(const DeviceOperation& copy) const {
    const core::LaunchConfigDef& config = timeline_.configs[copy.config].def;
    return (config.kind == ActivityKind::copy_dtoh || config.kind == ActivityKind::copy_atoh) &&
           analysis::copy_waits(graph_.roles[copy.call], config);
  }

  /// A copy to the device may return once its data is staged. Returns whether this one may block.
  bool wait_in_copy(const DeviceOperation& copy, Index start, const Stream& stream) {
    const core::LaunchConfigDef& config = timeline_.configs[copy.config].def;
    const core::CallRole& role = graph_.roles[copy.call];
    const bool staged = role.copies && config.source_memory == MemoryKind::pageable &&
                        copy.bytes > inline_copy_bytes;
    if (!staged && !analysis::copy_waits(role, config)) return false;
    const Index call = graph_.call_node[copy.call];

    if (copy.start < graph_.time[call]) {
      link(start + 1, call, EdgeKind::host_wait);
    } else if (stream.all != no_index && graph_.time[stream.all] <= graph_.time[call]) {
      link(stream.all, call, EdgeKind::host_wait);
    }
    return true;
  }

  std::int64_t follow_default_stream(Index start, Stream& stream) {
    std::int64_t ready = std::numeric_limits<std::int64_t>::min();
    const auto follow = [&](Index node, Stream& other) {
      inference_.note_default_order(node, start, other);
      if (node != no_index && !other.ignores_default) ready = std::max(ready, graph_.time[node]);
    };
    Context& context = *stream.context;
    if (context.default_stream == &stream) {
      for (Stream* other : std::exchange(context.changed_since_default, {})) {
        other->changed_since_default = false;
        if (other != &stream && other->device == stream.device) follow(other->all, *other);
      }
    } else if (const Stream* legacy = context.default_stream;
               legacy != nullptr && legacy->device == stream.device &&
               std::exchange(stream.default_seen, legacy->all) != legacy->all) {
      follow(legacy->all, stream);
    }
    return ready;
  }

  /// Empty if the profile does not say what the host waited for.
  std::optional<Index> target_of(const Dependency& wait) {
    if (wait.kind == WaitKind::host_for_event) return awaited_by(wait);
    if (wait.kind == WaitKind::host_for_context)
      return streams_.marker(streams_.context(timeline_.calls[wait.call].backend, wait.context));
    if (!wait.stream) return std::nullopt;
    return streams_.marker(stream_of(wait));
  }

  void wait_on_host(Index call, Waits waits) {
    const Index node = graph_.call_node[call];
    const core::CallRole& role = graph_.roles[call];
    const bool polled = role.polls && graph_.time[node - 1] < timeline_.calls[call].start;
    if (role.polls && !polled) return;
    std::int64_t ready = graph_.time[node - 1];
    bool recorded = false;
    bool known = true;
    for (const Dependency* wait : waits) {
      if (wait->kind < WaitKind::host_for_event || wait->kind > WaitKind::host_for_context)
        continue;
      recorded = true;
      const std::optional<Index> target = target_of(*wait);
      known = known && target;
      ready = std::max(ready, link(target.value_or(no_index), node, EdgeKind::host_wait));
    }
    if (!recorded && !polled && !role.synchronises) return;
    if (!recorded) {
      Context* only =
          role.waits_for_device ? streams_.only_context(timeline_.calls[call].backend) : nullptr;
      const Index all = only != nullptr ? streams_.marker(*only) : no_index;
      // A free does not always wait, and then leaves work running.
      known = only != nullptr &&
              (!role.frees || all == no_index || graph_.time[all] <= graph_.time[node]);
      if (known) ready = std::max(ready, link(all, node, EdgeKind::host_wait));
      if (role.frees && only != nullptr) return;
    }
    note_host_function_before(node, ready);
    if (role.only_waits) unrecorded_host_function_ = no_index;
    inference_.note_delay(node, ready, known ? DelayKind::after_host : DelayKind::unrecorded);
  }

  Graph& graph_;
  const Timeline& timeline_;
  std::size_t window_;
  analysis::WindowStarts begin_;
  analysis::WindowStarts end_;
  Streams streams_;
  Inference inference_;
  std::optional<std::int64_t> last_end_;  // of any operation
  bool has_launch_ = false;
  std::vector<Index> host_function_launchers_;  // names
  Index unrecorded_host_function_ = no_index;   // its call, until the next wait
  std::vector<Index> calls_;
  std::vector<Index> ranks_;
  std::vector<Submission> submissions_;
  std::vector<const Dependency*> waits_;
  std::unordered_map<Index, Signal> signals_;  // by their call
};

}  // namespace

Graph build_graph(const Timeline& timeline) {
  Graph graph(timeline);
  const std::size_t nodes =
      2 * (timeline.spans.size() + timeline.calls.size() + timeline.operations.size()) +
      timeline.threads.size() + timeline.dependencies.size();
  graph.time.reserve(nodes);
  graph.item.reserve(nodes);
  graph.kind.reserve(nodes);
  graph.edges.reserve(2 * (timeline.operations.size() + timeline.dependencies.size()) +
                      timeline.queues.size() + timeline.threads.size());
  graph.threads.resize(timeline.threads.size());
  graph.call_node.assign(timeline.calls.size(), no_index);
  graph.operation_node.assign(timeline.operations.size(), no_index);
  graph.launched.assign(timeline.calls.size(), no_index);
  for (auto index = static_cast<Index>(timeline.operations.size()); index-- > 0;) {
    if (const Index call = timeline.operations[index].call; call != no_index)
      graph.launched[call] = index;
  }
  for (std::size_t window = 0; window < timeline.windows.size(); ++window)
    WindowGraph(graph, window).build();
  graph.finish();
  return graph;
}

}  // namespace gpuprof::critical_path
