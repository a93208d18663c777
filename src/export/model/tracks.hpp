// Sorts a process's events onto tracks. Viewers need the slices of a track to nest or be disjoint.
#pragma once

#include "export/model/model.hpp"

namespace gpuprof::exporting {

/// Of two slices with the same times, the earlier kind is outside.
enum class SliceKind : std::uint8_t { scope, join, call, operation, queued, packet, packet_queued };

struct Slice : Interval {
  SliceKind kind;
  Index item;  // in the timeline's spans, joins, calls, operations or packets

  /// Whether Completeness counts it.
  bool is_event() const { return kind != SliceKind::join && kind < SliceKind::queued; }
  bool is_packet() const { return kind >= SliceKind::packet; }
};

enum class TrackKind : std::uint8_t {
  stack,    // a thread's scopes, joins and calls
  beside,   // its ranges, and the calls that cross a scope's edge
  running,  // a queue's operations, or an HSA queue's packets
  queued,
  untimed  // a thread's or a queue's events without times, as points
};

struct Track {
  TrackKind kind;
  Index thread = no_index;  // either this or `queue` is set
  Index queue = no_index;
  Index lane = 0;
  std::string name;
  std::string key;            // the same in each part of a process
  std::vector<Slice> slices;  // by start, the outer first
};

/// Threads first, then each device's streams and HSA queues. A queued span that finds
/// `queued_lanes` full starts when one becomes free; with 0, there are none.
std::vector<Track> tracks_of(const Process& process, Index queued_lanes);

/// The limit for the Chrome and Perfetto exports.
inline constexpr Index queued_lanes_in_viewers = 8;

/// From a packet's doorbell to its start. Empty if it has no times, or did not wait.
std::optional<Interval> queued_time(const analysis::QueuePacket& packet);

/// Such as "cuda 0: NVIDIA H200".
std::string title_of(const Device& device);

/// Calls begin(slice, depth) and end(slice) in order of time.
template <class Begin, class End>
void walk(const Track& track, Begin&& begin, End&& end) {
  std::vector<const Slice*> open;
  for (const Slice& slice : track.slices) {
    for (; !open.empty() && open.back()->end <= slice.start; open.pop_back()) end(*open.back());
    begin(slice, open.size());
    open.push_back(&slice);
  }
  for (; !open.empty(); open.pop_back()) end(*open.back());
}

}  // namespace gpuprof::exporting
