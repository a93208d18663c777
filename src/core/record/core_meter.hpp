#pragma once

#include <map>
#include <optional>

#include "core/capture/records.hpp"

namespace gpuprof::core {

/// Reads the scheduler's statistics for the process's threads, except gpuprof's and the one that
/// makes the meter. Its cost grows with their number, so it is only for devices that run on them.
class CoreMeter {
 public:
  /// Without `from_now`, each thread counts from its start.
  explicit CoreMeter(bool from_now);

  /// Empty if the kernel keeps no such statistics.
  std::optional<CoreUse> read() const;

 private:
  std::map<ThreadId, CoreUse> accounts() const;

  ThreadId maker_;
  std::map<ThreadId, CoreUse> before_;
};

}  // namespace gpuprof::core
