// From any clock's stamps to CLOCK_MONOTONIC.
#pragma once

#include <cmath>
#include <optional>
#include <vector>

#include "core/capture/records.hpp"

namespace gpuprof::core {

/// Interpolates between clock pairs. Where the clock was stepped, as a wall clock may be, each
/// side of the step is mapped alone. For one thread at a time.
class ClockMap {
 public:
  ClockMap() = default;
  /// With `ticks_per_second` 0, the pairs give the rate.
  ClockMap(std::vector<ClockPair> pairs, std::uint64_t ticks_per_second);

  bool empty() const { return runs_.empty(); }
  bool stepped() const { return runs_.size() > 1; }

  /// The largest of the pairs' uncertainties. Empty if any of them is unknown.
  std::optional<std::int64_t> uncertainty_ns() const { return uncertainty_ns_; }

  /// How far the clock may have drifted in those parts of `used` that lie outside its pairs.
  std::int64_t possible_drift_ns(Interval used) const;

  /// After a step backwards a stamp has two meanings; the first one from `not_before` on wins.
  /// A nanosecond clock's lengths stay exact. Empty if the stamps cannot be placed.
  std::optional<Interval> place(Stamp start, std::int64_t length,
                                std::optional<std::int64_t> not_before = {}) const {
    const std::int64_t first = raw(start);
    if (first < recent_.from || first >= recent_.to || length < 0 || length >= recent_.to - first)
      return search(start, length, not_before);
    const std::int64_t placed = recent_.at(first);
    return Interval{
        placed, length == 0 || ns_per_tick_ == 1 ? placed + length : recent_.at(first + length)};
  }

  std::optional<std::int64_t> place(Stamp stamp) const {
    const auto interval = place(stamp, 0);
    return interval ? std::optional(interval->start) : std::nullopt;
  }

 private:
  using Run = std::vector<ClockPair>;

  /// The linear map between two neighbouring pairs.
  struct Segment {
    std::int64_t from = 0;
    std::int64_t to = 0;
    std::int64_t from_ns = 0;
    double rate = 1;

    std::int64_t at(std::int64_t stamp) const {
      const double offset = static_cast<double>(stamp - from) * rate;
      return from_ns + static_cast<std::int64_t>(offset + std::copysign(0.5, offset));
    }
  };

  std::optional<Interval> search(Stamp start, std::int64_t length,
                                 std::optional<std::int64_t> not_before) const;

  std::optional<std::int64_t> convert(const Run& run, std::int64_t stamp) const;
  const Run& choose_run(std::int64_t stamp, std::optional<std::int64_t> not_before) const;

  std::vector<Run> runs_;
  double ns_per_tick_ = 1;
  std::optional<std::int64_t> uncertainty_ns_;
  mutable Segment recent_;  // cached, because stamps mostly come in order
};

/// A nanosecond stamp that was taken between two host times. Either may be unknown, not both.
struct Bracket {
  Stamp stamp;
  std::optional<std::int64_t> earliest_ns;
  std::optional<std::int64_t> latest_ns;
};

/// Pairs for a clock that cannot be read from the host. Brackets are intersected for as long as one
/// offset satisfies them all, so a new offset starts only where the clocks have drifted apart.
std::vector<ClockPair> pairs_from_brackets(std::vector<Bracket> brackets);

}  // namespace gpuprof::core
