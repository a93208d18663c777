// Values over time, for counter tracks.
#pragma once

#include "analysis/timeline/timeline.hpp"

namespace gpuprof::exporting {

using analysis::Index;
using analysis::Interval;
using analysis::no_index;
using analysis::Timeline;

/// The value holds until the next point. NaN is "not known".
struct Point {
  std::int64_t time;
  double value;
};

struct Series {
  std::string name;
  Index device = no_index;  // no_index for memory that belongs to a whole context
  bool in_bytes = false;
  std::vector<Point> points;  // in order of time
};

/// The memory in use, the operations that wait in queues, and hardware counters; by device.
std::vector<Series> series_of(const Timeline& timeline);

/// From the return of an operation's launch to its start. Empty if it did not wait.
std::optional<Interval> queued_time(const Timeline& timeline,
                                    const analysis::DeviceOperation& operation);

}  // namespace gpuprof::exporting
