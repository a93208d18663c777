// Dependencies that no record states, and that the times suggest.
#pragma once

#include "analysis/critical_path/streams.hpp"

namespace gpuprof::critical_path {

/// Collects one window's candidate dependencies, and at the end adds the edges that the times
/// support.
class Inference {
 public:
  explicit Inference(Graph& graph) : graph_(graph) {}

  /// What a delay follows, which sets how long it must be before an explanation is sought.
  enum class DelayKind : std::uint8_t {
    unrecorded,  // the node certainly has a dependency that was not recorded
    after_work,  // already queued, so the device should start it promptly
    after_host,
  };

  /// Notes an operation's start or a wait's end whose known inputs were all ready at `ready_ns`.
  void note_delay(Index node, std::int64_t ready_ns, DelayKind kind);

  /// The legacy default stream orders these two, unless `stream` turns out to ignore it.
  void note_default_order(Index from, Index to, Stream& stream);

  /// Call this before the operation joins its stream. A driver blocks launches while its queue is
  /// full.
  void note_launch(Index call, Stream& stream);

  void add_edges(Index first_operation, Index end_operation);

 private:
  struct Delay {
    Index node;
    DelayKind kind;
    std::int64_t ready_ns;
  };

  // `ends` are operations' ends in order of time.
  using Ends = std::span<const Index>;
  Ends until(Index node, Ends ends) const;
  bool stands_out(const Delay& delay, Index end, std::int64_t usual_ns) const;
  bool explain_start(const Delay& delay, Ends ends, std::int64_t usual_ns);
  void explain_wait(const Delay& delay, Ends ends);
  void explain_delays(Index first_operation, Index end_operation);
  void add_full_queues();

  Graph& graph_;
  std::vector<Delay> delays_;
  std::vector<Delay> samples_;  // of operations
  std::uint64_t operations_ = 0;
  Index last_awaited_ = no_index;
  std::vector<Index> queues_awaited_;  // by the consecutive waits that led to last_awaited_
  std::vector<std::pair<Edge, const Stream*>> default_orders_;
  std::vector<Edge> held_up_;
  std::map<Index, std::vector<std::int64_t>> free_launches_;  // their lengths, by name
};

}  // namespace gpuprof::critical_path
