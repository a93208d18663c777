// From any clock's stamps to CLOCK_MONOTONIC.
#pragma once

#include <optional>
#include <vector>

#include "analysis/timeline.hpp"

namespace gpuprof::analysis {

/// Interpolates between clock pairs. Where the clock was stepped, as a wall clock may be, each
/// side of the step is mapped alone.
class ClockMap {
 public:
  ClockMap() = default;
  /// With `ticks_per_second` 0, the pairs give the rate.
  ClockMap(std::vector<core::ClockPair> pairs, std::uint64_t ticks_per_second);

  bool empty() const { return runs_.empty(); }
  bool stepped() const { return runs_.size() > 1; }

  /// The widest of the pairs' uncertainties; empty if one is not known.
  std::optional<std::int64_t> uncertainty_ns() const { return uncertainty_ns_; }

  /// After a step backwards a stamp has two meanings; the first one from `not_before` on wins.
  /// A nanosecond clock's lengths stay exact. Empty if the stamps cannot be placed.
  std::optional<Interval> place(core::Stamp start, std::int64_t length,
                                std::optional<std::int64_t> not_before = {}) const;

  std::optional<std::int64_t> place(core::Stamp stamp) const {
    const auto interval = place(stamp, 0);
    return interval ? std::optional(interval->start) : std::nullopt;
  }

 private:
  using Run = std::vector<core::ClockPair>;

  std::optional<std::int64_t> convert(const Run& run, std::int64_t stamp) const;
  const Run& choose_run(std::int64_t stamp, std::optional<std::int64_t> not_before) const;

  std::vector<Run> runs_;
  double ns_per_tick_ = 1;
  std::optional<std::int64_t> uncertainty_ns_;
};

/// A nanosecond stamp that was taken between two host times. Either may be unknown, not both.
struct Bracket {
  core::Stamp stamp;
  std::optional<std::int64_t> earliest_ns;
  std::optional<std::int64_t> latest_ns;
};

/// Pairs for a clock that cannot be read from the host. Brackets are intersected for as long as one
/// offset satisfies them all, so a new offset starts only where the clocks have drifted apart.
std::vector<core::ClockPair> pairs_from_brackets(std::vector<Bracket> brackets);

}  // namespace gpuprof::analysis
