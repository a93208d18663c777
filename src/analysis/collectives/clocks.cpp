// Aligns the clocks of nodes. The ranks of a collective finish together, so the differences between
// the ends of its kernels are those between their clocks.
#include <algorithm>
#include <cmath>
#include <deque>

#include "analysis/collectives/job.hpp"

namespace gpuprof::collectives {
namespace {

/// What to add to a node's time, as a straight line.
struct ClockFit {
  double pivot = 0;
  double offset = 0;
  double drift = 0;
  double error = 0;
  std::int64_t base = 0;  // most of the offset, kept exact

  std::int64_t aligned(std::int64_t time) const {
    constexpr auto limit = static_cast<double>(core::time_limit);
    const double rest = offset + drift * (static_cast<double>(time) - pivot);
    return std::clamp<std::int64_t>(time + base + std::llround(std::clamp(rest, -limit, limit)),
                                    -core::time_limit, core::time_limit);
  }
};

struct Reading {
  std::int64_t time;
  std::int64_t difference;
  double error;  // of the clock that it was compared with
};

double quantile_of(std::vector<double> values, double share) {
  const auto chosen = values.begin() + std::lround(share * static_cast<double>(values.size() - 1));
  std::ranges::nth_element(values, chosen);
  return *chosen;
}

/// Medians keep a few wrong matches, or kernels that ended late, from bending the line.
ClockFit fit_line(std::vector<Reading> readings) {
  std::ranges::sort(readings, {}, &Reading::time);
  ClockFit fit{.base = readings.front().difference};
  const auto over = [&](std::span<const Reading> some, double share, auto value_of) {
    std::vector<double> values(some.size());
    std::ranges::transform(some, values.begin(), value_of);
    return quantile_of(std::move(values), share);
  };
  const auto time = [](const Reading& one) { return static_cast<double>(one.time); };
  const auto residual = [&](const Reading& one) {
    return static_cast<double>(one.difference - fit.base) - fit.offset -
           fit.drift * (time(one) - fit.pivot);
  };
  fit.pivot = over(readings, 0.5, time);
  if (const std::size_t third = readings.size() / 3; third >= 2) {
    const auto early = std::span(readings).first(third);
    const auto late = std::span(readings).last(third);
    constexpr double max_drift = 1e-3;  // twice what NTP would ever slew
    if (const double apart = over(late, 0.5, time) - over(early, 0.5, time); apart > 0)
      fit.drift = std::clamp((over(late, 0.5, residual) - over(early, 0.5, residual)) / apart,
                             -max_drift, max_drift);
  }
  fit.offset = over(readings, 0.5, residual);
  fit.error =
      over(readings, 0.95, [&](const Reading& one) { return std::abs(residual(one)) + one.error; });
  return fit;
}

/// Containers on different nodes can share a host name, but not the time at which they booted.
std::vector<Index> nodes_of(const Job& job) {
  constexpr std::int64_t same_boot_ns = 20'000'000;
  std::multimap<std::string_view, Index> firsts;
  std::vector<Index> nodes;
  for (const RankTrace& rank : job.ranks) {
    const auto [begin, end] = firsts.equal_range(rank.process.host);
    const auto same = std::find_if(begin, end, [&](const auto& entry) {
      const auto& other = job.ranks[entry.second].wall_offset_ns;
      return !rank.process.host.empty() && other && rank.wall_offset_ns &&
             std::abs(*other - *rank.wall_offset_ns) < same_boot_ns;
    });
    nodes.push_back(same != end ? same->second
                                : firsts.emplace(rank.process.host, nodes.size())->second);
  }
  return nodes;
}

/// A node is known by its first rank.
class Aligner {
 public:
  explicit Aligner(const Job& job)
      : job_(job),
        nodes_(nodes_of(job)),
        parts_(job.ranks.size()),
        fits_(job.ranks.size()),
        ends_(job.instances.size()) {
    for (Index instance = 0; instance < job.instances.size(); ++instance) {
      if (!job.instances[instance].is_matched) continue;
      for (const Member& member : job.members_of(job.instances[instance])) {
        if (!member.is_continuation && job.at(member).is_timed)
          parts_[nodes_[member.rank]].emplace_back(instance, &member);
      }
    }
    for (const Index node : nodes_) {
      if (!fits_[node]) spread_from(node);
    }
  }

  const ClockFit& fit_of(Index rank) const { return *fits_[nodes_[rank]]; }

 private:
  /// A node that shares no collective with an aligned one has only the time of day to go by.
  void spread_from(Index root) {
    const auto& own = job_.ranks[root].wall_offset_ns;
    const auto& reference = job_.ranks.front().wall_offset_ns;
    std::deque<Index> waiting;
    publish(root,
            {.base = own && reference
                         ? std::clamp(*own - *reference, -core::time_limit, core::time_limit)
                         : 0},
            waiting);
    for (; !waiting.empty(); waiting.pop_front()) {
      if (!fits_[waiting.front()])
        publish(waiting.front(), fit_line(readings_of(waiting.front())), waiting);
    }
  }

  std::vector<Reading> readings_of(Index node) const {
    std::vector<Reading> symmetric;
    std::vector<Reading> all;
    for (const auto& [instance, member] : parts_[node]) {
      if (!ends_[instance]) continue;
      const std::int64_t end = job_.at(*member).end;
      all.push_back({end, ends_[instance]->first - end, ends_[instance]->second});
      if (is_symmetric(job_.signatures[member->signature].kind)) symmetric.push_back(all.back());
    }
    return symmetric.size() >= 3 ? symmetric : all;
  }

  void publish(Index node, const ClockFit& fit, std::deque<Index>& waiting) {
    fits_[node] = fit;
    for (const auto& [instance, member] : parts_[node]) {
      if (ends_[instance]) continue;
      ends_[instance] = {fit.aligned(job_.at(*member).end), fit.error};
      for (const Member& other : job_.members_of(job_.instances[instance])) {
        if (!fits_[nodes_[other.rank]] && !other.is_continuation && job_.at(other).is_timed)
          waiting.push_back(nodes_[other.rank]);
      }
    }
  }

  const Job& job_;
  std::vector<Index> nodes_;
  std::vector<std::vector<std::pair<Index, const Member*>>> parts_;  // in instances, by node
  std::vector<std::optional<ClockFit>> fits_;
  std::vector<std::optional<std::pair<std::int64_t, double>>> ends_;  // aligned, with their errors
};

bool is_order_plausible(const Job& job, const Aligner& aligner) {
  constexpr std::int64_t tolerance_ns = 100'000;
  std::size_t checked = 0;
  std::size_t apart = 0;
  for (const Instance& instance : job.instances) {
    const Signature& signature = job.signatures[job.members[instance.first].signature];
    // The root of a broadcast, for one, need not overlap with its other ranks.
    const bool must_overlap = is_symmetric(signature.kind) ||
                              (!signature.bytes && signature.kind != CollectiveKind::broadcast &&
                               signature.kind != CollectiveKind::reduce);
    if (!instance.is_by_order || instance.count < 2 || !must_overlap) continue;
    Interval shared{-core::time_limit, core::time_limit};
    for (const Member& member : job.members_of(instance)) {
      const ClockFit& fit = aligner.fit_of(member.rank);
      if (const CommunicationKernel& kernel = job.at(member); kernel.is_timed)
        shared = {std::max(shared.start, fit.aligned(kernel.start)),
                  std::min(shared.end, fit.aligned(kernel.end))};
    }
    ++checked;
    apart += shared.start > shared.end + tolerance_ns ? 1 : 0;
  }
  return apart <= checked / 5;
}

}  // namespace

bool align_clocks(Job& job) {
  const Aligner aligner(job);
  if (!is_order_plausible(job, aligner)) return false;
  for (Index index = 0; index < job.ranks.size(); ++index) {
    RankTrace& rank = job.ranks[index];
    const ClockFit& fit = aligner.fit_of(index);
    const std::int64_t middle = rank.extent.start + rank.extent.length() / 2;
    rank.figures.clock_offset_ns = fit.aligned(middle) - middle;
    rank.drift = fit.drift;
    rank.figures.clock_error_ns = std::llround(std::min(fit.error, 1e18));
    // Only the start moves by the drift, so that each length stays what the other views say.
    const auto move = [&](Interval& time) {
      const std::int64_t start = fit.aligned(time.start);
      time = {start, start + time.length()};
    };
    move(rank.extent);
    for (CommunicationKernel& kernel : rank.kernels) move(kernel);
  }
  return true;
}

std::int64_t on_own_clock(const RankTrace& rank, std::int64_t time) {
  const std::int64_t from_middle = time - (rank.extent.start + rank.extent.length() / 2);
  return time - rank.figures.clock_offset_ns -
         std::llround(rank.drift * static_cast<double>(from_middle));
}

}  // namespace gpuprof::collectives
