#include "core/capture/clock_map.hpp"

#include <algorithm>

namespace gpuprof::core {
namespace {

constexpr std::int64_t unknown_uncertainty = -1;
constexpr std::int64_t step_floor_ns = 1'000'000;
constexpr double max_drift = 0.01;

// A quarter of the limit, so that a stamp plus a length, less another stamp, is still within it.
bool in_range(std::int64_t value) {
  return value > -time_limit / 4 && value < time_limit / 4;
}

}  // namespace

ClockMap::ClockMap(std::vector<ClockPair> pairs, std::uint64_t ticks_per_second) {
  std::erase_if(pairs, [](const ClockPair& pair) {
    return !in_range(raw(pair.stamp)) || !in_range(pair.monotonic_ns);
  });
  if (pairs.empty()) return;
  std::ranges::stable_sort(pairs, {}, &ClockPair::monotonic_ns);

  if (ticks_per_second != 0) {
    ns_per_tick_ = 1e9 / static_cast<double>(ticks_per_second);
  } else if (pairs.back().stamp > pairs.front().stamp) {
    ns_per_tick_ = static_cast<double>(pairs.back().monotonic_ns - pairs.front().monotonic_ns) /
                   static_cast<double>(raw(pairs.back().stamp) - raw(pairs.front().stamp));
  } else {
    return;
  }

  const auto [least, widest] = std::ranges::minmax(pairs, {}, &ClockPair::uncertainty_ns);
  if (least.uncertainty_ns >= 0) uncertainty_ns_ = widest.uncertainty_ns;

  runs_.push_back({pairs.front()});
  for (const ClockPair& pair : pairs) {
    const ClockPair& last = runs_.back().back();
    const auto elapsed = static_cast<double>(pair.monotonic_ns - last.monotonic_ns);
    const double counted = static_cast<double>(raw(pair.stamp) - raw(last.stamp)) * ns_per_tick_;
    if (std::abs(counted - elapsed) > step_floor_ns + max_drift * elapsed) {
      runs_.push_back({pair});
    } else if (pair.stamp > last.stamp) {
      runs_.back().push_back(pair);
    }
  }
}

std::int64_t ClockMap::possible_drift_ns(Interval used) const {
  constexpr double crystal_tolerance = 100e-6;
  if (empty() || used.start > used.end) return 0;
  const ClockPair& first = runs_.front().front();
  const ClockPair& last = runs_.back().back();
  const std::int64_t outside_ns =
      std::max({first.monotonic_ns - used.start, used.end - last.monotonic_ns, std::int64_t{0}});
  return std::llround(crystal_tolerance * static_cast<double>(outside_ns));
}

std::optional<std::int64_t> ClockMap::convert(const Run& run, std::int64_t stamp) const {
  const auto after = std::ranges::upper_bound(run, Stamp{stamp}, {}, &ClockPair::stamp);
  const ClockPair& base = after == run.begin() ? *after : *(after - 1);
  Segment segment{raw(base.stamp), 0, base.monotonic_ns, ns_per_tick_};
  if (after != run.begin() && after != run.end()) {
    segment.to = raw(after->stamp);
    segment.rate = static_cast<double>(after->monotonic_ns - base.monotonic_ns) /
                   static_cast<double>(segment.to - segment.from);
    if (!stepped()) recent_ = segment;
  }
  if (std::abs(static_cast<double>(stamp - segment.from) * segment.rate) >=
      static_cast<double>(time_limit) / 4)
    return std::nullopt;
  return segment.at(stamp);
}

const ClockMap::Run& ClockMap::choose_run(std::int64_t stamp,
                                          std::optional<std::int64_t> not_before) const {
  // A step lies somewhere between two pairs, so a run may reach up to its neighbours' pairs.
  const Run* best = &runs_.front();
  std::int64_t best_miss = time_limit;
  for (std::size_t index = 0; index < runs_.size() && best_miss > 0; ++index) {
    const auto time = convert(runs_[index], stamp);
    if (!time) continue;
    const Run& before = runs_[index > 0 ? index - 1 : index];
    const Run& after = runs_[std::min(index + 1, runs_.size() - 1)];
    const std::int64_t from = (index > 0 ? before.back() : before.front()).monotonic_ns;
    const std::int64_t to = (index + 1 < runs_.size() ? after.front() : after.back()).monotonic_ns;
    const std::int64_t earliest = std::max(from, not_before.value_or(from) - step_floor_ns);
    const std::int64_t miss = std::max({earliest - *time, *time - to, std::int64_t{0}});
    if (miss < best_miss) {
      best = &runs_[index];
      best_miss = miss;
    }
  }
  return *best;
}

std::optional<Interval> ClockMap::search(Stamp start, std::int64_t length,
                                         std::optional<std::int64_t> not_before) const {
  if (empty() || !in_range(raw(start)) || length < 0 || !in_range(length)) return std::nullopt;
  const Run& run = stepped() ? choose_run(raw(start), not_before) : runs_.front();
  const auto first = convert(run, raw(start));
  if (!first) return std::nullopt;
  const auto last =
      length == 0 || ns_per_tick_ == 1 ? *first + length : convert(run, raw(start) + length);
  if (!last || !in_range(*first) || !in_range(*last)) return std::nullopt;
  return Interval{*first, *last};
}

std::vector<ClockPair> pairs_from_brackets(std::vector<Bracket> brackets) {
  std::erase_if(brackets, [](const Bracket& bracket) { return !in_range(raw(bracket.stamp)); });
  std::ranges::stable_sort(brackets, {}, [](const Bracket& bracket) {
    return bracket.earliest_ns.value_or(bracket.latest_ns.value_or(0));
  });

  std::vector<ClockPair> pairs;
  for (auto next = brackets.begin(); next != brackets.end();) {
    std::int64_t low = -time_limit;
    std::int64_t high = time_limit;
    Stamp first = next->stamp;
    Stamp last = first;
    for (const auto begin = next; next != brackets.end(); ++next) {
      const std::int64_t stamp = raw(next->stamp);
      const auto new_low = next->earliest_ns ? std::max(low, *next->earliest_ns - stamp) : low;
      const auto new_high = next->latest_ns ? std::min(high, *next->latest_ns - stamp) : high;
      if (new_low > new_high && next != begin) break;
      low = new_low;
      high = new_high;
      first = std::min(first, next->stamp);
      last = std::max(last, next->stamp);
    }
    // Take the lower bound and not the middle, because drivers stamp early in a call, and a call
    // may block for long. Then no operation precedes its launch or seems to outlast a wait for it.
    const std::int64_t offset = low != -time_limit ? low : high;
    const bool bounded = low != -time_limit && high != time_limit;
    for (const Stamp stamp : {first, last}) {
      pairs.push_back({{}, stamp, raw(stamp) + offset, bounded ? high - low : unknown_uncertainty});
    }
  }
  return pairs;
}

}  // namespace gpuprof::core
