#pragma once

#include <map>

#include "analysis/timeline/catalog.hpp"

namespace gpuprof::analysis {

/// Joins one window's counter records to their kernels, and places its samples.
class WindowCounters {
 public:
  WindowCounters(Timeline& timeline, Catalog& catalog) : timeline_(timeline), catalog_(catalog) {}

  /// Takes a Counter or a Sample. Call this before the operations are added.
  void read(core::RecordKind kind, std::string_view body);

  /// Gives a kernel the counters of its call, and marks it as untimed because it was replayed.
  /// False if the operation is only a further replay pass of a kernel that already has them.
  bool take(core::SourceId source, DeviceOperation& operation);

  /// For a record without a correlation, which follows its operation.
  void add(DeviceOperation& operation, const core::Counter& record);

  /// Adds the samples that lie in the window, which begins at `start` on the timeline.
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
