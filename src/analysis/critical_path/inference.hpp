// Dependencies that no record states, and that the times suggest.
#pragma once

#include "analysis/critical_path/lanes.hpp"

namespace gpuprof::critical_path {

/// Gathers one window's suspicions, and adds the edges that hold once it has seen them all.
class Inference {
 public:
  explicit Inference(Graph& graph) : graph_(graph) {}

  /// How long a delay must be to call for an explanation.
  enum class Doubt : std::uint8_t {
    none,        // the node is sure to have needed more than is recorded
    after_work,  // the device had it in hand, and starts such work promptly
    after_host,
  };

  /// An operation's start or a wait's end came after all that it is known to need, at `ready_ns`.
  void note_delay(Index node, std::int64_t ready_ns, Doubt doubt);

  /// The legacy default stream orders these two, unless `lane` turns out to ignore it.
  void note_default_order(Index from, Index to, Lane& lane);

  /// Before the operation joins its lane. A driver blocks launches while its queue is full.
  void note_launch(Index call, Lane& lane);

  void add_edges(Index first_operation, Index end_operation);

 private:
  struct Delay {
    Index node;
    Doubt doubt;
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
  std::vector<Index> queues_awaited_;  // by the waits that came to it
  std::vector<std::pair<Edge, const Lane*>> default_orders_;
  std::vector<Edge> held_up_;
  std::map<Index, std::vector<std::int64_t>> free_launches_;  // their lengths, by name
};

}  // namespace gpuprof::critical_path
