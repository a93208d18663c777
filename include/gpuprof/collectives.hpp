// What communication between ranks cost, and who was late. docs/collectives.md has the method.
#pragma once

#include <gpuprof/events.hpp>
#include <gpuprof/stacks.hpp>

#include <cstdint>
#include <optional>
#include <string>

namespace gpuprof {

/// The collectives of one kind, size and number of ranks. Times are summed over the ranks.
struct CollectiveStats {
  std::string name;  ///< Such as "AllReduce". A send and its receive are one "SendRecv".
  std::optional<std::uint64_t> ranks;
  std::optional<std::uint64_t> bytes;  ///< The size of one, as nccl-tests defines it.
  std::uint64_t calls = 0;             ///< Each counts once, however many ranks took part.
  std::uint64_t rank_calls = 0;        ///< Each counts once for each rank in the profile.
  std::int64_t total_ns = 0;
  /// The parts of that before and after the last rank came. Empty without the other ranks.
  std::optional<std::int64_t> wait_ns;
  std::optional<std::int64_t> transfer_ns;
  /// Over the transfer time or, without that, over the total time.
  std::optional<double> algorithm_bytes_per_second;
  std::optional<double> bus_bytes_per_second;
};

/// How one rank spent its devices' time.
struct RankCommunication {
  std::optional<std::uint64_t> rank;
  std::string host;
  std::uint64_t process = 0;
  std::int64_t compute_ns = 0;  ///< While other kernels than those of collectives ran.
  std::int64_t communication_ns = 0;
  std::int64_t overlap_ns = 0;          ///< While both ran.
  std::int64_t exposed_ns = 0;          ///< Communication beside which no other kernel ran.
  std::optional<std::int64_t> wait_ns;  ///< Inside collectives, for later ranks.
  /// The longest that any one rank waited because of this one, directly or through others.
  std::int64_t waited_for_ns = 0;
  std::int64_t critical_ns = 0;  ///< Its own work on the critical path of the whole job.
  /// What was added to its node's clock, and how far its times may still be off.
  std::int64_t clock_offset_ns = 0;
  std::int64_t clock_error_ns = 0;
};

/// The rank that the others wait for.
struct Straggler {
  std::size_t position = 0;  ///< Among the ranks of the report.
  std::optional<std::uint64_t> rank;
  std::uint64_t late_calls = 0;  ///< The collectives that it came to last.
  std::uint64_t calls = 0;       ///< All that it shared with other ranks.
  std::int64_t waited_for_ns = 0;
  std::int64_t total_wait_ns = 0;  ///< That it caused, summed over the other ranks.
  /// Where it spent the most time beyond what a waiting rank did. Empty if no scope explains it.
  std::optional<ScopePath> scope;
  std::int64_t lost_ns = 0;
  bool lost_on_device = false;  ///< In its kernels and copies, and not in host code.
  std::optional<StackFrame> call_site = std::nullopt;  ///< With Options::stacks.
};

/// A stretch of the job's critical path. Times are on the lowest rank's clock, from the path's
/// start.
struct RankSegment {
  std::size_t position = 0;  ///< Among the ranks of the report.
  std::int64_t start_ns = 0;
  std::int64_t duration_ns = 0;
  bool is_transfer =
      false;  ///< A collective after its last rank has come, and not the rank's own work.
};

}  // namespace gpuprof
