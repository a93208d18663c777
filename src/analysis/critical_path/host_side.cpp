// The host's part of the graph: each thread's calls and scopes, and hand-offs between threads.
#include <algorithm>
#include <limits>
#include <map>

#include "analysis/critical_path/graph.hpp"

namespace gpuprof::critical_path {
namespace {

using analysis::HostCall;
using analysis::Join;

struct Track {
  std::vector<Index> calls;
  std::vector<Join> visits;  // the intervals that it spent in scopes
  bool matters = false;
  bool uses_device = false;  // it launches work or waits for some
  std::int64_t last_ns = 0;
};

/// From `time` on, the thread is in `span`.
struct Change {
  std::int64_t time;
  Index span;
};

std::vector<Change> changes_in(std::vector<Join>& visits, Index top) {
  const auto outer_first = [](const Join& visit) { return std::pair(visit.start, -visit.end); };
  if (!std::ranges::is_sorted(visits, {}, outer_first))
    std::ranges::stable_sort(visits, {}, outer_first);
  std::vector<Change> changes;
  changes.reserve(2 * visits.size());
  std::vector<const Join*> open;
  const auto close_until = [&](std::int64_t time) {
    while (!open.empty() && open.back()->end <= time) {
      const std::int64_t end = open.back()->end;
      open.pop_back();
      changes.push_back({end, open.empty() ? top : open.back()->span});
    }
  };
  for (const Join& visit : visits) {
    close_until(visit.start);
    open.push_back(&visit);
    changes.push_back({visit.start, visit.span});
  }
  close_until(std::numeric_limits<std::int64_t>::max());
  return changes;
}

bool repeats(const HostCall& query, const HostCall& next) {
  constexpr std::int64_t longest_sleep_ns = 2'000'000;
  return next.name == query.name && next.start - query.end <= longest_sleep_ns;
}

/// Appends one thread's nodes to the graph.
class Chain {
 public:
  Chain(Graph& graph, Index top, std::vector<Change> changes)
      : graph_(graph), changes_(std::move(changes)), span_(top) {
    graph.add_node(NodeKind::origin, graph.timeline.spans[top].start, top);
  }

  /// `next` is the thread's next call, or no_index.
  void add_call(Index index, Index next) {
    const HostCall& call = graph_.timeline.calls[index];
    if (graph_.kind.back() == NodeKind::call_end && call.start < now() && call.end <= now()) {
      if (polling_ == no_index) graph_.call_node[index] = graph_.size() - 1;
      return;
    }
    const core::CallRole& role = graph_.roles[index];
    const auto& calls = graph_.timeline.calls;
    if (polling_ != no_index && !repeats(calls[graph_.item.back()], call)) polling_ = no_index;
    run_until(call.start);
    // Where a trace has no results, a query that is repeated at once is taken to have failed.
    const bool poll_failed =
        role.polls && (call.result ? call.result == role.not_ready
                                   : next != no_index && repeats(call, calls[next]));
    if (polling_ != no_index && !poll_failed) {
      // A loop of queries that ends in success is one wait.
      graph_.time.resize(polling_);
      graph_.item.resize(polling_);
      graph_.kind.resize(polling_);
      polling_ = no_index;
    }
    const Index node = graph_.add_node(NodeKind::call_end, std::max(call.end, now()), index);
    if (!poll_failed) graph_.call_node[index] = node;
    if (poll_failed && polling_ == no_index) polling_ = node;
  }

  void run_until(std::int64_t time) {
    for (; next_ < changes_.size() && changes_[next_].time <= time; ++next_) {
      add_stretch(changes_[next_].time);
      span_ = changes_[next_].span;
      polling_ = no_index;
    }
    add_stretch(time);
  }

 private:
  std::int64_t now() const { return graph_.time.back(); }

  void add_stretch(std::int64_t until) {
    if (until > now()) graph_.add_node(NodeKind::host, until, span_);
  }

  Graph& graph_;
  std::vector<Change> changes_;
  std::size_t next_ = 0;
  Index span_;
  Index polling_ = no_index;  // the first of the queries that have just failed
};

using Range = std::pair<Index, Index>;

/// Checks whether another thread did a single burst of work, up to its node `last`, within the
/// interval that ends at `stretch_end`, and was idle outside any scope before and after. Returns
/// the burst's first node, or no_index.
Index burst_within(const Graph& graph, Index stretch_end, Index last, Range thread) {
  const auto& time = graph.time;
  const std::int64_t from = time[stretch_end - 1];
  if (time[last] <= from) return no_index;
  const auto first = static_cast<Index>(
      std::lower_bound(time.begin() + thread.first + 1, time.begin() + last, from) - time.begin());
  const std::int64_t burst = time[last] - time[first];
  if (first == last) return no_index;
  const auto idles_until = [&](Index node) {
    return graph.kind[node] == NodeKind::host && graph.item[node] == graph.item[thread.first] &&
           (node == thread.first + 1 || node + 1 == thread.second ||
            (time[node] - time[node - 1]) / 4 >= burst / (last - first));
  };
  return idles_until(first) && (last + 1 == thread.second || idles_until(last + 1)) ? first
                                                                                    : no_index;
}

struct BurstWait {
  Index stretch_end;
  Index first;
  Index last;
};

/// Waits between threads are not recorded. A thread is assumed to have waited if another thread's
/// burst fills most of its interval, and the interval ends soon after the burst.
void add_waits_for_bursts(const Graph& graph, Index stretch_end, Index last, Range latest,
                          const std::vector<Range>& threads, std::vector<BurstWait>& waits) {
  constexpr std::int64_t shortest_ns = 20'000;  // less than it takes to wake two threads
  constexpr std::int64_t wake_up_ns = 100'000;
  constexpr std::size_t most_threads = 1024;
  const auto& time = graph.time;
  const std::int64_t length = time[stretch_end] - time[stretch_end - 1];
  if (length < shortest_ns || time[stretch_end] - time[last] > std::max(wake_up_ns, length / 8))
    return;
  const Index first = burst_within(graph, stretch_end, last, latest);
  if (first == no_index || time[last] - time[first] < length / 2) return;
  for (const Range& thread :
       threads.size() <= most_threads ? std::span(threads) : std::span<const Range>(&latest, 1)) {
    if (stretch_end >= thread.first && stretch_end < thread.second) continue;
    const auto end = static_cast<Index>(std::upper_bound(time.begin() + thread.first + 1,
                                                         time.begin() + thread.second, time[last]) -
                                        time.begin() - 1);
    if (const Index begin = burst_within(graph, stretch_end, end, thread); begin != no_index) {
      // Of two parallel workers, the later one only appears to have waited for the earlier.
      const auto inside =
          std::ranges::upper_bound(waits, time[stretch_end - 1], {},
                                   [&](const BurstWait& wait) { return time[wait.stretch_end]; });
      waits.erase(std::remove_if(inside, waits.end(),
                                 [&](const BurstWait& wait) { return wait.last == end; }),
                  waits.end());
      waits.push_back({stretch_end, begin, end});
    }
  }
}

/// Whether a helper thread, in no scope, slept through the interval that ends at `node` while the
/// main thread worked on up to `main_node`. So a pool's or a dispatcher's thread waits for work.
bool was_woken(const Graph& graph, Index node, Range helper, Index main_node, Range main) {
  constexpr std::int64_t shortest_sleep_ns = 10'000'000;
  constexpr Index least_main_nodes = 16;
  const std::int64_t length = graph.time[node] - graph.time[node - 1];
  return helper != main && graph.item[node] == graph.item[helper.first] &&
         length >= shortest_sleep_ns && main_node != no_index &&
         main_node - main.first > least_main_nodes &&
         graph.time[main_node - least_main_nodes] > graph.time[node - 1] &&
         graph.time[node] - graph.time[main_node] <= length / 8;
}

void add_hand_offs(Graph& graph, const std::vector<Range>& threads) {
  struct TimedNode {
    std::int64_t time = 0;
    Index node = no_index;
    Index thread = no_index;
  };
  std::vector<TimedNode> nodes;
  for (Index thread = 0; thread < threads.size(); ++thread) {
    for (Index node = threads[thread].first + 1; node < threads[thread].second; ++node)
      nodes.push_back({graph.time[node], node, thread});
  }
  std::ranges::stable_sort(nodes, {}, &TimedNode::time);
  std::vector<BurstWait> waits;
  TimedNode latest;
  TimedNode other;  // the latest of another thread than `latest`'s
  const Range main =
      std::ranges::max(threads, {}, [](Range thread) { return thread.second - thread.first; });
  Index main_node = no_index;
  for (const TimedNode& next : nodes) {
    if (threads[next.thread] == main) main_node = next.node;
    if (next.thread != latest.thread) other = latest;
    latest = next;
    if (other.node == no_index || graph.kind[next.node] != NodeKind::host) continue;
    // A thread that was in no scope until now was started or woken by another.
    if (graph.kind[next.node - 1] == NodeKind::origin &&
        graph.item[next.node] == graph.item[next.node - 1]) {
      graph.edges.push_back({other.node, next.node, EdgeKind::hand_off, true});
    } else if (was_woken(graph, next.node, threads[next.thread], main_node, main)) {
      graph.edges.push_back({main_node, next.node, EdgeKind::hand_off, true});
    } else {
      add_waits_for_bursts(graph, next.node, other.node, threads[other.thread], threads, waits);
    }
  }
  for (const BurstWait& wait : waits) {
    graph.edges.push_back({wait.last, wait.stretch_end, EdgeKind::hand_off, true});
    graph.edges.push_back({wait.stretch_end - 1, wait.first, EdgeKind::hand_off, true});
  }
}

/// A worker's own code, between its calls and scopes, is also work for the scope that waits for it.
/// Call this after add_hand_offs, which takes time in no scope for idleness.
void infer_scopes_of_host_code(Graph& graph, Range thread) {
  const Timeline& timeline = graph.timeline;
  const Index top = graph.item[thread.first];
  for (Index node = thread.first + 1; node + 1 < thread.second; ++node) {
    if (graph.kind[node] != NodeKind::host || graph.item[node] != top) continue;
    const Index next = graph.item[node + 1];
    Index owner = no_index;
    if (graph.kind[node + 1] == NodeKind::host) {
      if (timeline.spans[next].inferred) owner = timeline.spans[next].parent;
    } else if (timeline.calls[next].inferred) {
      owner = timeline.calls[next].span;
    }
    if (owner != no_index && timeline.spans[owner].start <= graph.time[node - 1])
      graph.item[node] = owner;
  }
}

std::map<Index, Track> tracks_of(const Graph& graph, std::size_t window,
                                 std::span<const Index> calls) {
  const Timeline& timeline = graph.timeline;
  const analysis::WindowStarts& begin = timeline.windows[window];
  const analysis::WindowStarts end = timeline.after(window);
  std::map<Index, Track> tracks;
  const auto add_visit = [&](const Join& visit) {
    Track& track = tracks[visit.thread];
    track.visits.push_back(visit);
    track.matters = true;
    track.last_ns = std::max(track.last_ns, visit.end);
  };
  for (Index index = begin.span + 1; index < end.span; ++index) {
    const analysis::Span& span = timeline.spans[index];
    if (span.kept() && !span.graph_only && !span.range)
      add_visit({{span.start, span.end}, span.thread, index});
  }
  for (Index index = begin.join; index < end.join; ++index) add_visit(timeline.joins[index]);
  for (const Index index : calls) {
    const HostCall& call = timeline.calls[index];
    Track& track = tracks[call.thread];
    track.calls.push_back(index);
    if (graph.launched[index] != no_index || graph.roles[index].synchronises)
      track.matters = track.uses_device = true;
    track.last_ns = std::max(track.last_ns, call.end);
  }
  for (Index index = begin.dependency; index < end.dependency; ++index) {
    const Index call = timeline.dependencies[index].call;
    if (timeline.calls[call].kept() && !graph.roles[call].polls)
      tracks[timeline.calls[call].thread].matters = true;
  }
  if (std::ranges::none_of(tracks, [](const auto& entry) { return entry.second.matters; })) {
    for (auto& entry : tracks) entry.second.matters = true;
  }
  return tracks;
}

/// Whether a thread only repeats some host work, as a heartbeat does, and stops within two of its
/// periods after the threads that use the device. It then ends last because it is joined.
bool is_heartbeat(const Track& track, std::optional<std::int64_t> device_users_end_ns) {
  constexpr std::int64_t least_beats = 4;
  const auto beats = std::ssize(track.visits);
  if (track.uses_device || !device_users_end_ns || beats < least_beats) return false;
  const std::int64_t first_ns = std::ranges::min(track.visits, {}, &Join::start).start;
  return (track.last_ns - *device_users_end_ns) / 2 <= (track.last_ns - first_ns) / beats;
}

}  // namespace

std::vector<Index> add_host_side(Graph& graph, std::size_t window, std::span<const Index> calls,
                                 std::optional<std::int64_t> stop_ns) {
  std::map<Index, Track> tracks = tracks_of(graph, window, calls);
  if (tracks.empty() && stop_ns) tracks[no_index].matters = true;
  std::optional<std::int64_t> device_users_end_ns;
  for (const auto& [thread, track] : tracks) {
    if (track.uses_device) device_users_end_ns = std::max(device_users_end_ns, {track.last_ns});
  }
  const auto last = std::ranges::max_element(tracks, {}, [&](const auto& entry) {
    const Track& track = entry.second;
    return std::pair(track.matters && !is_heartbeat(track, device_users_end_ns), track.last_ns);
  });
  const Index top = graph.timeline.windows[window].span;
  std::vector<Range> threads;
  std::vector<Index> ends;
  for (auto& [thread, track] : tracks) {
    const Index first = graph.size();
    Chain chain(graph, top, changes_in(track.visits, top));
    for (std::size_t at = 0; at < track.calls.size(); ++at)
      chain.add_call(track.calls[at], at + 1 < track.calls.size() ? track.calls[at + 1] : no_index);
    chain.run_until(thread == last->first ? std::max(track.last_ns, stop_ns.value_or(0))
                                          : track.last_ns);
    if (thread != no_index) graph.threads[thread] = {first, graph.size()};
    if (!track.matters) continue;
    threads.emplace_back(first, graph.size());
    ends.push_back(graph.size() - 1);
  }
  if (threads.size() > 1) add_hand_offs(graph, threads);
  for (const Range& thread : threads) infer_scopes_of_host_code(graph, thread);
  return ends;
}

}  // namespace gpuprof::critical_path
