// A job's communication, kept small enough for thousands of ranks. analyse.cpp has the order of the
// steps.
#pragma once

#include <gpuprof/collectives.hpp>

#include <map>

#include "analysis/collectives/analyse.hpp"
#include "analysis/critical_path/walk.hpp"
#include "analysis/timeline/processes.hpp"

namespace gpuprof::collectives {

using analysis::Index;
using analysis::no_index;
using core::CollectiveKind;
using core::Interval;
using core::MaybeCount;

struct KernelRef {
  Index rank = no_index;  // a position in Job::ranks, as everywhere here
  Index kernel = no_index;
};

/// A kernel that serves collectives. Its times are its node's until the clocks are aligned.
struct CommunicationKernel : Interval {
  bool is_timed = false;
  bool is_on_path = false;  // of its own rank
  bool is_matched = false;  // with the kernels of other ranks
  Index device = 0;
  std::int64_t wait_ns = 0;
  KernelRef last = {};     // the kernel that it waited for
  Index group = no_index;  // the ranks that it met
  double weight = 0;       // of its calls, by which they share its time
  bool is_chosen = true;   // by Job::scope; the others are matched, but add to no figure
};

/// Calls that are numbered together, as one rank sees them.
struct ChannelKey {
  std::uint64_t communicator = 0;
  CollectiveKind direction{};  // send or receive for transfers
  MaybeCount peer;
  MaybeCount graph_node;  // each replays the call that had this number when it was captured
  std::string kernel;     // for calls of which nothing else is known

  bool operator==(const ChannelKey&) const = default;
  bool operator<(const ChannelKey& other) const {
    return std::tie(communicator, direction, peer, graph_node, kernel) <
           std::tie(other.communicator, other.direction, other.peer, other.graph_node,
                    other.kernel);
  }
};

struct Signature {
  CollectiveKind kind{};
  MaybeCount bytes;  // as recorded
  MaybeCount ranks;
};

struct CollectiveCall {
  std::uint64_t sequence = 0;
  Index kernel = 0;
  Index signature = 0;
};

struct Channel {
  bool is_numbered = true;  // if not, `sequence` is only the order in this rank's windows
  std::vector<CollectiveCall> calls;
  MaybeCount last_entered;
  std::map<std::uint64_t, Index> unfinished;  // the signatures of calls without a finished kernel
};

struct Membership {
  MaybeCount rank;
  MaybeCount rank_order;
  MaybeCount ranks;
};

/// All that is kept of one process.
struct RankTrace {
  analysis::ProcessIdentity process;
  core::Captures windows;
  std::optional<std::int64_t> wall_offset_ns;
  bool is_cut = false;  // its end is missing, as when it was killed
  bool lacks_events = false;
  Interval extent;
  ScopePath open_scope;  // the innermost at a cut end
  RankCommunication figures;
  double drift = 0;  // by which its clock is slower than the first rank's

  std::vector<CommunicationKernel> kernels;  // by start
  Interval
      steady;  // from the end of the first of them to that of the last, always on its own clock
  std::map<ChannelKey, Channel> channels;
  std::map<std::uint64_t, Membership> communicators;
};

/// One rank's part in a collective.
struct Member : KernelRef {
  Index signature = 0;
  bool is_continuation = false;  // a further kernel for the same call
};

/// One collective, on all the ranks that the profile has.
struct Instance {
  std::size_t first = 0;  // in Job::members
  Index count = 0;
  Index group = 0;
  bool is_matched = false;   // its members are taken to belong together
  bool is_by_order = false;  // and only their order says so
};

struct Job {
  std::string scope;       // empty for the whole job
  std::size_t passes = 0;  // through that scope, on all ranks
  std::vector<RankTrace> ranks;
  std::vector<Signature> signatures;
  std::map<std::tuple<CollectiveKind, MaybeCount, MaybeCount>, Index> signature_indices;
  std::vector<Member> members;
  std::vector<Instance> instances;
  std::vector<std::vector<Index>> groups;  // the distinct sets of ranks, each sorted
  std::vector<Diagnostic> diagnostics;

  std::span<const Member> members_of(const Instance& one) const {
    return std::span(members).subspan(one.first, one.count);
  }
  CommunicationKernel& at(KernelRef ref) { return ranks[ref.rank].kernels[ref.kernel]; }
  const CommunicationKernel& at(KernelRef ref) const { return ranks[ref.rank].kernels[ref.kernel]; }
  bool is_chosen(const Instance& one) const {
    return std::ranges::any_of(members_of(one),
                               [&](const Member& part) { return at(part).is_chosen; });
  }
};

/// Whether all the ranks of such a collective finish together.
constexpr bool is_symmetric(CollectiveKind kind) {
  return kind >= CollectiveKind::all_reduce && kind <= CollectiveKind::all_to_all;
}

const char* name_of(CollectiveKind kind);

/// "rank 1, rank 3", with at most eight named.
std::string listed_ranks(const Job& job, const std::vector<Index>& ranks);

// rank_trace.cpp

/// Visits the windows whole or, if they are long, in parts. `shifts` has what to add to the times
/// of each of the timeline's windows to get the node's clock.
void for_each_timeline(const core::Captures& windows,
                       const std::function<void(const analysis::Timeline&,
                                                std::span<const std::int64_t> shifts)>& visit);
void add_rank(Job& job, const analysis::ProcessIdentity& process, const core::Captures& windows);

// matching.cpp

/// The ranks' views of one series of collectives.
struct SharedChannel {
  std::vector<std::pair<Index, const Channel*>> by_rank;
  Index group = 0;
  bool is_by_name = false;
};
std::vector<SharedChannel> share_channels(Job& job);
/// Returns the channels that only aligned clocks can match.
std::vector<SharedChannel> match_by_number(Job& job, const std::vector<SharedChannel>& channels,
                                           bool trusts_order);
void match_by_time(Job& job, const std::vector<SharedChannel>& channels);
void report_hangs(Job& job, const std::vector<SharedChannel>& channels);

// clocks.cpp

/// Moves all kernels and extents to the first rank's clock. It does nothing and returns false if
/// many kernels that were matched by order would then not overlap, so that the order must be wrong.
bool align_clocks(Job& job);
/// The inverse of that, for one time.
std::int64_t on_own_clock(const RankTrace& rank, std::int64_t time);

// waits.cpp

void measure_waits(Job& job);
/// Also gives each rank its `waited_for_ns`.
std::optional<Straggler> find_straggler(Job& job, std::vector<Index>& victims);
/// Its times are the first rank's. Also gives each rank its `critical_ns`.
std::vector<RankSegment> walk_across_ranks(Job& job);

// lost_time.cpp

/// Fills in where the straggler lost its time, by comparing it with ranks that waited for it.
/// Returns how much longer its host code and device work took than theirs, in all scopes together.
double find_lost_time(const Job& job, const std::vector<Index>& victims, Straggler& straggler);

}  // namespace gpuprof::collectives
