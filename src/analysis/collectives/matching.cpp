// Finds which kernels of different ranks belong to one collective.
#include <algorithm>

#include "analysis/aggregate/stats.hpp"
#include "analysis/collectives/job.hpp"
#include "analysis/formatting/formatting.hpp"

namespace gpuprof::collectives {
namespace {

/// A split does not tell a rank its new number, but that follows from the keys of all its ranks.
void number_split_ranks(Job& job) {
  std::map<std::uint64_t, std::vector<Membership*>> unnumbered;
  for (RankTrace& rank : job.ranks) {
    for (auto& [communicator, membership] : rank.communicators) {
      if (!membership.rank && membership.rank_order)
        unnumbered[communicator].push_back(&membership);
    }
  }
  for (auto& [communicator, members] : unnumbered) {
    std::ranges::sort(members, {}, &Membership::rank_order);
    for (std::size_t place = 0; place < members.size(); ++place) members[place]->rank = place;
  }
}

struct NumberedMember : Member {
  std::uint64_t number = 0;
};

void add_instances(Job& job, std::vector<NumberedMember> members, Index group, bool are_matched) {
  std::ranges::sort(members, {}, [](const NumberedMember& one) {
    return std::tie(one.number, one.rank, one.kernel);
  });
  for (std::size_t index = 0; index < members.size(); ++index) {
    const bool starts = index == 0 || members[index].number != members[index - 1].number;
    if (starts) job.instances.push_back({job.members.size(), 0, group, are_matched});
    members[index].is_continuation = !starts && members[index].rank == members[index - 1].rank;
    job.members.push_back(members[index]);
    ++job.instances.back().count;
  }
}

std::vector<NumberedMember> members_in(const SharedChannel& shared, bool by_sequence) {
  std::vector<NumberedMember> members;
  for (const auto& [rank, channel] : shared.by_rank) {
    std::uint64_t order = 0;
    for (const CollectiveCall& call : channel->calls)
      members.push_back(
          {{{rank, call.kernel}, call.signature}, by_sequence ? call.sequence : order++});
  }
  return members;
}

/// The calls of a process that drives several ranks cannot be told apart.
bool has_one_device_each(const Job& job, const SharedChannel& shared) {
  return std::ranges::all_of(shared.by_rank, [&](const auto& entry) {
    const auto& calls = entry.second->calls;
    const auto device_of = [&](const CollectiveCall& call) {
      return job.at({entry.first, call.kernel}).device;
    };
    return std::ranges::adjacent_find(calls, std::not_equal_to(), device_of) == calls.end();
  });
}

void add_unmatched(Job& job, const SharedChannel& shared) {
  std::vector<NumberedMember> members;
  for (const auto& [rank, channel] : shared.by_rank) {
    std::map<Index, std::uint64_t> order_on_device;
    for (const CollectiveCall& call : channel->calls)
      members.push_back({{{rank, call.kernel}, call.signature},
                         order_on_device[job.at({rank, call.kernel}).device]++});
  }
  const std::size_t first = job.members.size();
  add_instances(job, std::move(members), shared.group, false);
  for (Member& member : std::span(job.members).subspan(first)) member.is_continuation = false;
}

}  // namespace

std::vector<SharedChannel> share_channels(Job& job) {
  number_split_ranks(job);
  // A transfer is known by its sender and its receiver.
  std::map<std::tuple<ChannelKey, MaybeCount, Index>, SharedChannel> by_key;
  for (Index rank = 0; rank < job.ranks.size(); ++rank) {
    for (const auto& [own_key, channel] : job.ranks[rank].channels) {
      ChannelKey key = own_key;
      const bool is_transfer = key.direction != CollectiveKind::unknown && key.kernel.empty();
      MaybeCount sender =
          is_transfer ? job.ranks[rank].communicators[key.communicator].rank : MaybeCount();
      const bool has_other_end = !is_transfer || (sender && key.peer && sender != key.peer);
      if (has_other_end && std::exchange(key.direction, {}) == CollectiveKind::receive)
        std::swap(sender, key.peer);
      SharedChannel& shared = by_key[{key, sender, has_other_end ? no_index : rank}];
      shared.by_rank.emplace_back(rank, &channel);
      shared.is_by_name = key.communicator == 0;
    }
  }
  std::map<std::vector<Index>, Index> groups;
  std::vector<SharedChannel> channels;
  for (auto& [key, shared] : by_key) {
    std::vector<Index> ranks;
    for (const auto& [rank, channel] : shared.by_rank) ranks.push_back(rank);
    const auto [group, added] = groups.try_emplace(ranks, job.groups.size());
    if (added) job.groups.push_back(ranks);
    shared.group = group->second;
    channels.push_back(std::move(shared));
  }
  return channels;
}

std::vector<SharedChannel> match_by_number(Job& job, const std::vector<SharedChannel>& channels,
                                           bool trusts_order) {
  job.members.clear();
  job.instances.clear();
  std::vector<SharedChannel> uneven;
  bool has_shared_process = false;
  for (const SharedChannel& shared : channels) {
    const auto is_numbered = [](const auto& entry) { return entry.second->is_numbered; };
    const auto count_of = [](const auto& entry) { return entry.second->calls.size(); };
    if (std::ranges::all_of(shared.by_rank, is_numbered)) {
      add_instances(job, members_in(shared, true), shared.group, true);
    } else if (!has_one_device_each(job, shared)) {
      add_unmatched(job, shared);
      has_shared_process = true;
    } else if ((trusts_order || shared.by_rank.size() == 1) &&
               std::ranges::adjacent_find(shared.by_rank, std::not_equal_to(), count_of) ==
                   shared.by_rank.end()) {
      const std::size_t first = job.instances.size();
      add_instances(job, members_in(shared, false), shared.group, true);
      for (Instance& instance : std::span(job.instances).subspan(first))
        instance.is_by_order = true;
    } else {
      uneven.push_back(shared);
    }
  }
  if (!trusts_order) return uneven;  // the first try has said the rest
  if (has_shared_process) {
    job.diagnostics.push_back(
        {"ranks_share_process", Severity::info, "core",
         "One process drives several ranks, so the waits in those collectives are not known.",
         "Run one process for each GPU."});
  }
  if (std::ranges::any_of(channels, &SharedChannel::is_by_name)) {
    job.diagnostics.push_back({"collectives_by_name", Severity::info, "core",
                               "Some collectives are known only by their kernels' names, and are "
                               "matched between ranks by name and order. "
                               "They have no sizes, a name can be that of another collective, and "
                               "sub-groups are not told apart.",
                               "Sizes need NCCL 2.25 or later under gpuprof, with graphs captured "
                               "after it attached, or a trace that has NCCL's metadata."});
  }
  return uneven;
}

// The kernels of one collective overlap in time, and those of consecutive ones hardly do.
void match_by_time(Job& job, const std::vector<SharedChannel>& channels) {
  std::uint64_t left_over = 0;
  for (const SharedChannel& shared : channels) {
    const auto fullest = *std::ranges::max_element(
        shared.by_rank, {}, [](const auto& entry) { return entry.second->calls.size(); });
    std::vector<std::int64_t> ends;
    for (const CollectiveCall& call : fullest.second->calls)
      ends.push_back(job.at({fullest.first, call.kernel}).end);
    std::vector<NumberedMember> members;
    std::uint64_t next_unmatched = ends.size();
    for (const auto& [rank, channel] : shared.by_rank) {
      const std::int64_t error =
          job.ranks[rank].figures.clock_error_ns + job.ranks[fullest.first].figures.clock_error_ns;
      std::size_t place = 0;
      for (const CollectiveCall& call : channel->calls) {
        const CommunicationKernel& own = job.at({rank, call.kernel});
        while (rank != fullest.first && own.is_timed && place + 1 < ends.size() &&
               std::abs(ends[place + 1] - own.end) < std::abs(ends[place] - own.end))
          ++place;
        const CommunicationKernel* other =
            place < ends.size() ? &job.at({fullest.first, fullest.second->calls[place].kernel})
                                : nullptr;
        const bool is_matched = rank == fullest.first ||
                                (other != nullptr && own.is_timed &&
                                 own.start < other->end + error && other->start < own.end + error);
        members.push_back(
            {{{rank, call.kernel}, call.signature}, is_matched ? place++ : next_unmatched++});
      }
    }
    left_over += next_unmatched - ends.size();
    add_instances(job, std::move(members), shared.group, true);
  }
  if (channels.empty()) return;
  job.diagnostics.push_back({"collectives_by_time", Severity::info, "core",
                             "Some collectives have no sequence numbers, and their order differs "
                             "between the ranks, so they are matched by their times. " +
                                 formatting::counted(left_over, "kernel has", "kernels have") +
                                 " no counterpart.",
                             "Record the same steps on every rank."});
}

void report_hangs(Job& job, const std::vector<SharedChannel>& channels) {
  constexpr std::size_t most_reported = 4;
  std::size_t reported = 0;
  for (const SharedChannel& shared : channels) {
    MaybeCount slowest = ~std::uint64_t{0};
    for (const auto& [rank, channel] : shared.by_rank)
      slowest = std::min(slowest, channel->last_entered);
    if (!slowest) continue;
    // With every rank here in the same collective, only one that is missing can hold it up.
    const bool are_level = std::ranges::all_of(
        shared.by_rank, [&](const auto& entry) { return entry.second->last_entered == slowest; });
    const std::uint64_t sequence = are_level ? *slowest : *slowest + 1;
    std::vector<Index> inside;
    std::vector<Index> absent;
    const Signature* signature = nullptr;
    for (const auto& [rank, channel] : shared.by_rank) {
      if (channel->last_entered < sequence) absent.push_back(rank);
      if (const auto found = channel->unfinished.find(sequence);
          found != channel->unfinished.end() && (!are_level || job.ranks[rank].is_cut)) {
        inside.push_back(rank);
        signature = &job.signatures[found->second];
      }
    }
    if (inside.empty() || inside.size() + absent.size() < shared.by_rank.size()) continue;
    const bool is_transfer =
        signature->kind == CollectiveKind::send || signature->kind == CollectiveKind::receive;
    if (are_level && (is_transfer ? 2 : signature->ranks.value_or(0)) <= inside.size()) continue;
    std::string message =
        std::string(name_of(signature->kind)) + " number " + std::to_string(sequence + 1) +
        " of its communicator" +
        (signature->bytes ? ", of " + formatting::bytes_text(*signature->bytes) + "," : "") +
        " never finished. It was entered by " + listed_ranks(job, inside);
    if (absent.empty()) {
      message += ". Its other ranks have no record of that communicator.";
    } else {
      message += ", and never by " + listed_ranks(job, absent) + ".";
      if (const RankTrace& first = job.ranks[absent.front()]; !first.open_scope.empty())
        message += " At its end, " + listed_ranks(job, {absent.front()}) + " was in the scope " +
                   analysis::joined(first.open_scope) + ".";
    }
    job.diagnostics.push_back({"collective_unfinished", Severity::warning, "core", message,
                               "Look at what the ranks that never entered it were doing. Every "
                               "rank must call the same collectives in the same order."});
    if (++reported == most_reported) return;
  }
}

}  // namespace gpuprof::collectives
