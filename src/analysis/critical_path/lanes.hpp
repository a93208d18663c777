// The state of a window's streams, as their commands are submitted one by one.
#pragma once

#include <deque>
#include <map>

#include "analysis/critical_path/graph.hpp"

namespace gpuprof::critical_path {

struct Context;

/// A stream or queue.
struct Lane {
  Context* context = nullptr;
  std::size_t number = 0;
  Index device = no_index;
  bool out_of_order = false;

  Index last = no_index;       // the node that the next command follows
  Index all = no_index;        // the node at which all commands so far have finished
  std::vector<Index> awaited;  // by the next command, too
  bool awaits_unknown = false;

  std::vector<Index> ends;   // of its operations
  std::size_t finished = 0;  // how many of those had come by the latest launch

  bool changed_since_sync = false;
  bool changed_since_default = false;
  Index default_seen = no_index;
  bool ignores_default = false;  // it has overlapped the legacy default stream
};

struct Context {
  Lane* default_lane = nullptr;
  Index all = no_index;
  std::vector<Lane*> changed_since_sync;
  std::vector<Lane*> changed_since_default;
};

class Lanes {
 public:
  explicit Lanes(Graph& graph) : graph_(graph) {}

  /// Call it for every operation before any stream is looked up.
  Lane& of(const analysis::DeviceOperation& operation);
  Lane& stream(Index backend, std::uint64_t context_id, std::uint64_t id);
  Context& context(Index backend, std::uint64_t id);
  /// Null unless the backend has exactly one.
  Context* only_context(Index backend);

  /// Either may be no_index.
  Index join(Index a, Index b);
  /// The node at which an event that is recorded now completes.
  Index marker(Lane& lane);
  Index marker(Context& whole);
  static void note_change(Lane& lane);

  std::deque<Lane>& all() { return lanes_; }

 private:
  core::ApiFacts api_of(Index backend) const {
    return graph_.timeline.facts.api(graph_.timeline.names[backend]);
  }

  Graph& graph_;
  std::deque<Lane> lanes_;
  std::map<std::pair<Index, std::uint64_t>, Context> contexts_;
  std::map<std::tuple<Index, std::uint64_t, std::uint64_t>, Lane*> by_stream_;
  std::map<std::pair<const Lane*, Index>, Lane*> on_other_devices_;
  std::unordered_map<Index, Lane*> by_queue_;
};

}  // namespace gpuprof::critical_path
