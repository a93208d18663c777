// Who waited for whom, who is to blame for it, and the critical path that follows.
#include <algorithm>
#include <numeric>
#include <set>

#include "analysis/collectives/job.hpp"
#include "analysis/timeline/arithmetic.hpp"

namespace gpuprof::collectives {
namespace {

using analysis::saturating_add;

/// What one rank waited because of another.
struct Debt {
  std::int64_t total_ns = 0;
  std::int64_t longest_ns = 0;
};

/// A rank can be late only because it waited in a collective of other ranks. Its share of the blame
/// then passes on to whoever caused that wait.
class Blame {
 public:
  explicit Blame(const Job& job)
      : job_(job), debts_(job.ranks.size()), histories_(job.ranks.size()) {
    std::vector<KernelRef> waits;
    for (Index rank = 0; rank < job.ranks.size(); ++rank) {
      histories_[rank] = histories_of(job.ranks[rank].kernels);
      for (Index kernel = 0; kernel < histories_[rank].size(); ++kernel) {
        if (job.at({rank, kernel}).wait_ns > 0) waits.push_back({rank, kernel});
      }
    }
    std::ranges::sort(waits, {},
                      [&](KernelRef ref) { return job.at(ref).start + job.at(ref).wait_ns; });
    for (const KernelRef ref : waits) charge(ref);
  }

  /// By culprit, and then by the rank that waited.
  const std::vector<std::map<Index, Debt>>& debts() const { return debts_; }

 private:
  /// What a rank waited for others since it last met all the ranks of this kernel.
  struct History {
    std::int64_t elsewhere_ns = 0;
    Index longest = no_index;  // of those waits, as a kernel
    Index culprit = no_index;  // for most of this kernel's own wait
    bool is_first_meeting = false;
    std::int64_t met_until = 0;  // when that last meeting ended for this rank
  };

  bool includes(Index outer, Index inner) {
    const auto [entry, added] = inclusions_.try_emplace({outer, inner}, outer == inner);
    if (added && outer != inner)
      entry->second = std::ranges::includes(job_.groups[outer], job_.groups[inner]);
    return entry->second;
  }

  std::vector<History> histories_of(const std::vector<CommunicationKernel>& kernels) {
    std::map<Index, History> since_meeting;  // for each of the rank's groups
    for (const CommunicationKernel& kernel : kernels) {
      if (kernel.is_matched) since_meeting[kernel.group].is_first_meeting = true;
    }
    std::vector<History> histories(kernels.size());
    for (Index index = 0; index < kernels.size(); ++index) {
      const CommunicationKernel& kernel = kernels[index];
      if (!kernel.is_matched) continue;
      histories[index] = since_meeting[kernel.group];
      histories[index].culprit = kernel.last.rank;
      for (auto& [group, history] : since_meeting) {
        if (includes(kernel.group, group)) {
          history = {.met_until = kernel.end};
        } else if (kernel.wait_ns > 0) {
          history.elsewhere_ns = saturating_add(history.elsewhere_ns, kernel.wait_ns);
          if (history.longest == no_index || kernel.wait_ns > kernels[history.longest].wait_ns)
            history.longest = index;
        }
      }
    }
    return histories;
  }

  void charge(KernelRef ref) {
    const CommunicationKernel& kernel = job_.at(ref);
    History& own = histories_[ref.rank][ref.kernel];
    const History& lasts = histories_[kernel.last.rank][kernel.last.kernel];
    // Ranks that share a GPU leave a collective one after another, and so come to the next that
    // way.
    const std::int64_t wait_ns =
        kernel.wait_ns - std::clamp<std::int64_t>(
                             lasts.met_until - own.met_until, 0,
                             own.is_first_meeting || lasts.is_first_meeting ? 0 : kernel.wait_ns);
    const Index origin =
        lasts.longest != no_index ? histories_[kernel.last.rank][lasts.longest].culprit : ref.rank;
    const std::int64_t inherited =
        origin != ref.rank
            ? std::clamp<std::int64_t>(lasts.elsewhere_ns - own.elsewhere_ns, 0, wait_ns)
            : 0;
    if (inherited > wait_ns / 2) own.culprit = origin;
    // Ranks begin their windows at different times, which is no rank's fault.
    if (own.is_first_meeting || !kernel.is_chosen) return;
    for (const auto& [culprit, ns] :
         {std::pair(origin, inherited), std::pair(kernel.last.rank, wait_ns - inherited)}) {
      if (ns == 0) continue;
      Debt& debt = debts_[culprit][ref.rank];
      debt = {saturating_add(debt.total_ns, ns), std::max(debt.longest_ns, ns)};
    }
  }

  const Job& job_;
  std::vector<std::map<Index, Debt>> debts_;
  std::vector<std::vector<History>> histories_;
  std::map<std::pair<Index, Index>, bool> inclusions_;
};

void count_late_calls(const Job& job, Straggler& straggler) {
  for (const Instance& instance : job.instances) {
    const auto members = job.members_of(instance);
    const auto own = std::ranges::find(members, straggler.position, &Member::rank);
    if (own == members.end() || !job.at(*own).is_matched || !job.is_chosen(instance)) continue;
    ++straggler.calls;
    straggler.late_calls +=
        std::ranges::any_of(
            members, [&](const Member& other) { return job.at(other).last.rank == own->rank; }) &&
                job.at(*own).wait_ns == 0
            ? 1
            : 0;
  }
}

}  // namespace

void measure_waits(Job& job) {
  std::vector<Member> by_start;
  for (const Instance& instance : job.instances) {
    by_start.clear();
    std::ranges::copy_if(
        job.members_of(instance), std::back_inserter(by_start),
        [&](const Member& one) { return !one.is_continuation && job.at(one).is_timed; });
    if (!instance.is_matched || by_start.size() < 2) continue;
    const auto start_of = [&](const Member& one) { return job.at(one).start; };
    std::ranges::sort(by_start, {}, start_of);
    for (const Member& member : by_start) {
      CommunicationKernel& kernel = job.at(member);
      if (!std::exchange(kernel.is_matched, true)) kernel.group = instance.group;
      // A broadcast's root, or a sender, can finish before a rank that it does not need has come.
      const Member& last =
          is_symmetric(job.signatures[member.signature].kind)
              ? by_start.back()
              : *(std::ranges::upper_bound(
                      by_start, kernel.end + job.ranks[member.rank].figures.clock_error_ns, {},
                      start_of) -
                  1);
      const std::int64_t wait_ns = std::min(start_of(last) - kernel.start, kernel.length());
      if (wait_ns <= kernel.wait_ns) continue;
      kernel.wait_ns = wait_ns;
      kernel.last = last;
      kernel.group = instance.group;
    }
  }
  for (RankTrace& rank : job.ranks) {
    for (const CommunicationKernel& kernel : rank.kernels) {
      if (kernel.is_matched)
        rank.figures.wait_ns =
            saturating_add(rank.figures.wait_ns.value_or(0), kernel.is_chosen ? kernel.wait_ns : 0);
    }
  }
}

std::optional<Straggler> find_straggler(Job& job, std::vector<Index>& victims) {
  const Blame blame(job);
  // A single hiccup makes no straggler, unless it is most of the run.
  std::vector<double> repeated(job.ranks.size());
  for (Index rank = 0; rank < job.ranks.size(); ++rank) {
    std::int64_t& waited_for_ns = job.ranks[rank].figures.waited_for_ns;
    for (const auto& [victim, debt] : blame.debts()[rank]) {
      waited_for_ns = std::max(waited_for_ns, debt.total_ns);
      const bool dominates = debt.longest_ns > job.ranks[victim].steady.length() / 2;
      repeated[rank] = std::max(
          repeated[rank], static_cast<double>(debt.total_ns - (dominates ? 0 : debt.longest_ns)));
    }
  }
  if (job.ranks.size() < 2) return std::nullopt;
  const auto worst = static_cast<Index>(std::ranges::max_element(repeated) - repeated.begin());
  const RankTrace& rank = job.ranks[worst];
  const double others = (std::accumulate(repeated.begin(), repeated.end(), 0.0) - repeated[worst]) /
                        static_cast<double>(job.ranks.size() - 1);
  Straggler straggler{worst, rank.process.rank, 0, 0, rank.figures.waited_for_ns};
  count_late_calls(job, straggler);
  const double doubt =
      static_cast<double>(straggler.late_calls) * static_cast<double>(rank.figures.clock_error_ns);
  if (repeated[worst] <= 3 * others + 0.03 * static_cast<double>(rank.steady.length()) + doubt)
    return std::nullopt;

  const std::map<Index, Debt>& debts = blame.debts()[worst];
  for (const auto& [victim, debt] : debts) {
    straggler.total_wait_ns = saturating_add(straggler.total_wait_ns, debt.total_ns);
    victims.push_back(victim);
  }
  std::ranges::stable_sort(victims, std::greater(),
                           [&](Index victim) { return debts.at(victim).total_ns; });
  return straggler;
}

// From the end of the job, the path follows a rank back to a collective on that rank's own critical
// path, and goes on in the rank that came last to it.
std::vector<RankSegment> walk_across_ranks(Job& job) {
  std::vector<RankSegment> path;
  auto rank = static_cast<Index>(std::ranges::max_element(job.ranks, {},
                                                          [](const RankTrace& one) {
                                                            return one.figures.wait_ns
                                                                       ? one.extent.end
                                                                       : -2 * core::time_limit;
                                                          }) -
                                 job.ranks.begin());
  std::int64_t time = job.ranks[rank].extent.end;
  const auto step_back_to = [&](std::int64_t start, bool is_transfer) {
    if (start >= time) return;
    path.push_back({rank, start, time - start, is_transfer});
    if (!is_transfer) job.ranks[rank].figures.critical_ns += time - start;
    time = start;
  };
  std::vector<std::size_t> unvisited(job.ranks.size());
  std::ranges::transform(job.ranks, unvisited.begin(),
                         [](const RankTrace& one) { return one.kernels.size(); });
  while (unvisited[rank] != 0) {
    const CommunicationKernel& kernel = job.ranks[rank].kernels[--unvisited[rank]];
    if (!kernel.is_matched || !kernel.is_on_path || kernel.start + kernel.wait_ns >= time) continue;
    step_back_to(kernel.end, false);
    step_back_to(kernel.start + kernel.wait_ns, true);
    if (kernel.wait_ns == 0) continue;
    rank = kernel.last.rank;
    unvisited[rank] = std::min<std::size_t>(unvisited[rank], kernel.last.kernel);
  }
  step_back_to(job.ranks[rank].extent.start, false);
  std::ranges::reverse(path);
  return path;
}

}  // namespace gpuprof::collectives
