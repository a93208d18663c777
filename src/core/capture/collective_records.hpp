// Calls of a collective communication library, such as NCCL.
#pragma once

#include "core/capture/record_kind.hpp"

namespace gpuprof::core {

enum class CollectiveKind : std::uint8_t {
  unknown = 0,
  all_reduce = 1,
  all_gather = 2,
  reduce_scatter = 3,
  all_to_all = 4,
  broadcast = 5,
  reduce = 6,
  gather = 7,
  scatter = 8,
  send = 9,
  receive = 10,
};

/// One rank's part in a collective, or one end of a point-to-point transfer. A recorder writes it
/// without a correlation when the program makes the call, and again for each kernel that serves it.
struct Collective {
  SourceId source{};
  Correlation correlation{};  // of the kernel's launch; several collectives can share a kernel
  Stamp time{};
  CollectiveKind kind{};
  /// The count that NCCL takes, times the size of an element. For an all-gather, a reduce-scatter,
  /// an all-to-all, a gather and a scatter, that is the part of one rank.
  MaybeCount bytes;
  std::uint64_t communicator = 0;  // the same on all its ranks; 0 if it is not known
  /// How many calls this process made before on that communicator: of collectives or, for a
  /// transfer, of those with the same peer and direction. Without it, ranks are matched by order.
  MaybeCount sequence;
  MaybeCount ranks;  // in the communicator
  MaybeCount rank;   // this one's, in the communicator
  MaybeCount peer;   // of a transfer, in the communicator
  /// Without `rank`: a number by which the ranks of a communicator that was split off are sorted.
  MaybeCount rank_order;
  GPUPROF_TRAITS(event, by_call, detail)
  GPUPROF_RECORD(collective, source, correlation, time, kind, bytes, communicator, sequence, ranks,
                 rank, peer, rank_order)

  bool is_transfer() const {
    return kind == CollectiveKind::send || kind == CollectiveKind::receive;
  }
};

}  // namespace gpuprof::core
