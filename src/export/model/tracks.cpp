#include "export/model/tracks.hpp"

#include <algorithm>
#include <map>
#include <queue>

namespace gpuprof::exporting {
namespace {

using Slices = std::vector<Slice>;

template <class T>
using LeastFirst = std::priority_queue<T, std::vector<T>, std::greater<>>;

void sort_outer_first(Slices& slices) {
  const auto key = [](const Slice& slice) {
    return std::tuple(slice.start, -slice.end, slice.kind);
  };
  if (!std::ranges::is_sorted(slices, {}, key)) std::ranges::stable_sort(slices, {}, key);
}

/// Each slice goes into the first lane that is free. `ends` says until when each is taken.
std::vector<Slices> in_lanes(Slices slices, std::vector<std::int64_t>& ends) {
  sort_outer_first(slices);
  std::vector<Slices> lanes(ends.size());
  LeastFirst<std::pair<std::int64_t, std::size_t>> taken;
  for (std::size_t lane = 0; lane < ends.size(); ++lane) taken.emplace(ends[lane], lane);
  LeastFirst<std::size_t> free;
  for (const Slice& slice : slices) {
    for (; !taken.empty() && taken.top().first <= slice.start; taken.pop())
      free.push(taken.top().second);
    if (free.empty()) {
      free.push(lanes.size());
      lanes.emplace_back();
      ends.emplace_back();
    }
    lanes[free.top()].push_back(slice);
    taken.emplace(ends[free.top()] = slice.end, free.top());
    free.pop();
  }
  return lanes;
}

/// `slices` is sorted by end. The host can be thousands of launches ahead, and a lane for each
/// would bury the other tracks.
std::vector<Slices> in_few_lanes(const Slices& slices, Index most,
                                 std::vector<std::int64_t>& ends) {
  std::vector<Slices> lanes(most);
  for (Slice slice : slices) {
    auto end = std::ranges::find_if(ends, [&](std::int64_t one) { return one <= slice.start; });
    if (end == ends.end() && ends.size() < most) {
      end = ends.emplace(ends.end());
    } else if (end == ends.end()) {
      end = std::ranges::min_element(ends);
      slice.start = *end;
    }
    if (slice.start >= slice.end) continue;
    lanes[end - ends.begin()].push_back(slice);
    *end = slice.end;
  }
  return lanes;
}

/// Moves the slices that would not nest to `beside`.
void move_overlaps_aside(Slices& stack, Slices& beside) {
  sort_outer_first(stack);
  std::vector<std::int64_t> ends;
  std::size_t kept = 0;
  for (const Slice& slice : stack) {
    while (!ends.empty() && ends.back() <= slice.start) ends.pop_back();
    if (!ends.empty() && slice.end > ends.back()) {
      beside.push_back(slice);
    } else {
      ends.push_back(slice.end);
      stack[kept++] = slice;
    }
  }
  stack.resize(kept);
}

/// The events of one thread or queue, over all windows.
struct Owner {
  Index index = no_index;
  Slices main;
  Slices calls;
  Slices beside;
  Slices untimed;
};

/// Calls and scopes are timed by different clocks, so a call can seem to cross its scope's edge.
/// Such a call moves to a side track, so that the scope stays on the thread's main track.
void stack_calls(Owner& thread) {
  std::vector<std::int64_t> edges;
  for (const Slice& scope : thread.main) edges.insert(edges.end(), {scope.start, scope.end});
  std::ranges::sort(edges);
  for (const Slice& call : std::exchange(thread.calls, {})) {
    const auto edge = std::ranges::upper_bound(edges, call.start);
    (edge != edges.end() && *edge < call.end ? thread.beside : thread.main).push_back(call);
  }
  move_overlaps_aside(thread.main, thread.beside);
}

class Layout {
 public:
  explicit Layout(const Process& process)
      : process_(process),
        timeline_(process.timeline),
        lane_ends_(process.lane_ends != nullptr ? *process.lane_ends : own_lane_ends_) {}

  void add_threads() {
    std::map<std::pair<bool, std::uint64_t>, Owner> threads;  // the main one first
    const auto owner = [&](Index index) -> Owner& {
      const std::uint64_t id = timeline_.threads[index].id;
      Owner& found = threads[{id != process_.identity.process, id}];
      if (found.index == no_index || !timeline_.names[timeline_.threads[index].name].empty())
        found.index = index;
      return found;
    };
    for (Index index = 0; index < timeline_.spans.size(); ++index) {
      const analysis::Span& span = timeline_.spans[index];
      if (!is_scope_call(span)) continue;
      Owner& on = owner(span.thread);
      (!span.kept() ? on.untimed
       : span.range ? on.beside
                    : on.main)
          .push_back({span, SliceKind::scope, index});
    }
    for (Index index = 0; index < timeline_.joins.size(); ++index) {
      const analysis::Join& join = timeline_.joins[index];
      owner(join.thread).main.push_back({join, SliceKind::join, index});
    }
    for (Index index = 0; index < timeline_.calls.size(); ++index) {
      const analysis::HostCall& call = timeline_.calls[index];
      Owner& on = owner(call.thread);
      (call.kept() ? on.calls : on.untimed).push_back({call, SliceKind::call, index});
    }
    for (auto& [key, thread] : threads) {
      const std::string& given = timeline_.names[timeline_.threads[thread.index].name];
      const Track base{.thread = thread.index,
                       .name = given.empty() ? "Thread " + std::to_string(key.second) : given,
                       .key = std::to_string(key.second)};
      stack_calls(thread);
      add(base, TrackKind::stack, "", std::move(thread.main));
      add_lanes(base, TrackKind::beside, " beside the stack",
                in_lanes(std::move(thread.beside), lane_ends_[base.key]));
      add_untimed(base, std::move(thread.untimed));
    }
  }

  void add_queues(Index queued_lanes) {
    constexpr std::uint64_t of_packets = ~std::uint64_t{0};  // as a context, so that they come last
    std::map<std::tuple<Index, std::uint64_t, std::uint64_t>, Owner> queues;
    std::map<Index, std::set<std::uint64_t>> contexts;
    for (Index index = 0; index < timeline_.operations.size(); ++index) {
      const analysis::DeviceOperation& operation = timeline_.operations[index];
      const analysis::Queue& queue = timeline_.queues[operation.queue];
      Owner& on = queues[{queue.device, queue.context, queue.stream}];
      if (std::exchange(on.index, operation.queue) == no_index)
        contexts[queue.device].insert(queue.context);
      (operation.kept() ? on.main : on.untimed).push_back({operation, SliceKind::operation, index});
      if (const auto waited = queued_time(timeline_, operation); waited && queued_lanes != 0)
        on.beside.push_back({*waited, SliceKind::queued, index});
    }
    for (Index index = 0; index < timeline_.packets.size(); ++index) {
      const analysis::QueuePacket& packet = timeline_.packets[index];
      const analysis::Queue& queue = timeline_.queues[packet.queue];
      Owner& on = queues[{queue.device, of_packets, queue.stream}];
      on.index = packet.queue;
      (packet.kept() ? on.main : on.untimed).push_back({packet, SliceKind::packet, index});
      if (const auto waited = queued_time(packet); waited && queued_lanes != 0)
        on.beside.push_back({*waited, SliceKind::packet_queued, index});
    }
    for (auto& entry : queues) {
      Owner& own = entry.second;
      const analysis::Queue& queue = timeline_.queues[own.index];
      const std::string& backend = timeline_.devices[queue.device].backend;
      const std::uint64_t context = std::get<1>(entry.first);
      std::string name = context == of_packets                    ? "HSA queue "
                         : backend == "cuda" || backend == "rocm" ? "Stream "
                                                                  : "Queue ";
      name += std::to_string(queue.stream);
      if (context == of_packets) {
        std::ranges::sort(own.beside, {}, &Slice::end);
      } else if (contexts[queue.device].size() > 1) {
        name += " of context " + std::to_string(context);
      }
      const Track base{.queue = own.index,
                       .name = name,
                       .key = title_of(timeline_.devices[queue.device]) + " " +
                              std::to_string(context) + " " + std::to_string(queue.stream)};
      add_lanes(base, TrackKind::running, "", in_lanes(std::move(own.main), lane_ends_[base.key]));
      add_lanes(base, TrackKind::queued, " queued",
                in_few_lanes(own.beside, queued_lanes, lane_ends_[base.key + " queued"]));
      add_untimed(base, std::move(own.untimed));
    }
  }

  std::vector<Track> tracks;

 private:
  void add(Track track, TrackKind kind, const char* suffix, Slices slices, Index lane = 0) {
    if (slices.empty()) return;
    track.kind = kind;
    track.lane = lane;
    track.name += suffix;
    track.key += suffix + (" " + std::to_string(lane));
    track.slices = std::move(slices);
    tracks.push_back(std::move(track));
  }

  void add_lanes(const Track& base, TrackKind kind, const char* suffix, std::vector<Slices> lanes) {
    for (Index lane = 0; lane < lanes.size(); ++lane)
      add(base, kind, suffix, std::move(lanes[lane]), lane);
  }

  void add_untimed(const Track& base, Slices slices) {
    sort_outer_first(slices);
    add(base, TrackKind::untimed, " without times", std::move(slices));
  }

  const Process& process_;
  const Timeline& timeline_;
  LaneEnds own_lane_ends_;
  LaneEnds& lane_ends_;
};

}  // namespace

std::vector<Track> tracks_of(const Process& process, Index queued_lanes) {
  Layout layout(process);
  layout.add_threads();
  layout.add_queues(queued_lanes);
  return std::move(layout.tracks);
}

std::optional<Interval> queued_time(const analysis::QueuePacket& packet) {
  if (!packet.kept() || packet.doorbell >= packet.start) return std::nullopt;
  return Interval{packet.doorbell, packet.start};
}

std::string title_of(const Device& device) {
  return device.backend + " " + std::to_string(device.index) +
         (device.name.empty() ? "" : ": " + device.name);
}

}  // namespace gpuprof::exporting
