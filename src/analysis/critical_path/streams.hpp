// The state of a window's streams, as their commands are submitted one by one.
#pragma once

#include <deque>
#include <map>

#include "analysis/critical_path/graph.hpp"

namespace gpuprof::critical_path {

struct Context;

/// A CUDA or HIP stream, or an OpenCL queue.
struct Stream {
  Context* context = nullptr;
  std::size_t number = 0;
  Index device = no_index;
  bool out_of_order = false;

  Index last = no_index;       // the node that the next command follows
  Index all = no_index;        // the node at which all commands so far have finished
  std::vector<Index> awaited;  // further nodes that the next command waits for
  bool awaits_unknown = false;

  std::vector<Index> ends;   // of its operations
  std::size_t finished = 0;  // how many of those had ended by the latest launch

  bool changed_since_sync = false;
  bool changed_since_default = false;
  Index default_seen = no_index;
  bool ignores_default = false;  // it has overlapped the legacy default stream
};

struct Context {
  Stream* default_stream = nullptr;
  Index all = no_index;
  std::vector<Stream*> changed_since_sync;
  std::vector<Stream*> changed_since_default;
};

class Streams {
 public:
  explicit Streams(Graph& graph) : graph_(graph) {}

  /// Call it for every operation before any stream is looked up.
  Stream& of(const analysis::DeviceOperation& operation);
  Stream& find(Index backend, std::uint64_t context_id, std::uint64_t id);
  Context& context(Index backend, std::uint64_t id) { return contexts_[{backend, id}]; }
  /// Null unless the backend has exactly one.
  Context* only_context(Index backend);

  /// A node that follows both. Either may be no_index.
  Index join(Index a, Index b);
  /// The node at which an event that is recorded now completes.
  Index marker(Stream& stream);
  Index marker(Context& whole);
  static void note_change(Stream& stream);

  std::deque<Stream>& all() { return streams_; }

 private:
  const core::ApiFacts& api_of(Index backend);

  Graph& graph_;
  std::map<Index, core::ApiFacts> apis_;  // cached, since every operation needs them
  std::deque<Stream> streams_;
  std::map<std::pair<Index, std::uint64_t>, Context> contexts_;
  std::map<std::tuple<Index, std::uint64_t, std::uint64_t>, Stream*> by_stream_;
  std::map<std::pair<const Stream*, Index>, Stream*> on_other_devices_;
  std::unordered_map<Index, Stream*> by_queue_;
};

}  // namespace gpuprof::critical_path
