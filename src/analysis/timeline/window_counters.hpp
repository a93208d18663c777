#pragma once

#include <map>

#include "analysis/timeline/catalog.hpp"

namespace gpuprof::analysis {

/// Joins one window's counter records to their kernels, and places its samples.
class WindowCounters {
 public:
  WindowCounters(Timeline& timeline, Catalog& catalog) : timeline_(timeline), catalog_(catalog) {}

  /// Ahead of the operations. It ignores other kinds of record.
  void read(core::RecordKind kind, std::string_view body);

  /// Gives a kernel the counters of its call, which cost it its times. False if it is only another
  /// pass of a kernel that has them.
  bool take(core::SourceId source, DeviceOperation& operation);

  /// For a record without a correlation, which follows its operation.
  void add(DeviceOperation& operation, const core::Counter& record);

  /// Adds those that lie in the window, which begins at `start` of the timeline.
  void add_samples(Interval window, std::int64_t start);

 private:
  void add(Index& list, const core::Counter& record);

  struct Launch {
    Index counters = no_index;
    bool taken = false;
  };

  Timeline& timeline_;
  Catalog& catalog_;
  std::map<std::pair<core::SourceId, std::uint64_t>, Launch> launches_;
  std::vector<core::Sample> samples_;
};

}  // namespace gpuprof::analysis
