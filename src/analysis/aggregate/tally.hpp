// From a timeline's events to totals.
#pragma once

#include <map>

#include "analysis/timeline/timeline.hpp"

namespace gpuprof::analysis {

/// The length of a union of intervals, which come in batches that are each in order of start.
class Coverage {
 public:
  /// Adds to `length`. An interval that starts at or after `horizon` is held back, because a later
  /// batch may have earlier ones.
  void add(Interval interval, std::int64_t horizon, std::int64_t& length);
  void end_batch(std::int64_t horizon, std::int64_t& length);

  std::size_t waiting() const { return earlier_.size(); }

 private:
  void take(Interval interval, std::int64_t horizon, std::int64_t& length);

  std::int64_t reach_ = -time_limit;
  std::vector<Interval> earlier_;  // left from the last batch, the latest first
  std::vector<Interval> waiting_;
};

/// The state that is carried from one part of a window to the next, so that the parts' totals equal
/// those of the whole.
struct CarryOver {
  struct Scope {
    Coverage busy;
    Coverage span;
    std::uint64_t held_bytes = 0;
  };
  struct OpenCall {
    Coverage busy;
    std::int64_t busy_ns = 0;
  };
  struct Block {
    Index scope;
    std::uint64_t bytes;
  };

  std::optional<std::int64_t> origin_ns;  // of the first part
  std::int64_t end_ns = 0;
  std::vector<Scope> scopes;
  std::optional<Interval> window_work;  // from the first operation so far to the last
  std::map<std::pair<std::uint64_t, Index>, Interval> open_work;  // open scopes' extents, by thread
  std::map<std::pair<std::uint64_t, Index>, OpenCall> open_calls;
  std::map<std::pair<Index, std::uint64_t>, Block> blocks;  // by backend and address
};

/// Adds a part's events and stored totals. The next part holds what is launched from `horizon_ns`
/// of CLOCK_MONOTONIC on. The last part has no horizon.
void tally(const Timeline& part, Totals& totals, CarryOver& carry_over,
           std::optional<std::int64_t> horizon_ns);

/// The totals of all its windows, whether or not they kept their events.
Totals totals_of(const Timeline& timeline);

}  // namespace gpuprof::analysis
