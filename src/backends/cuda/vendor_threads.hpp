#pragma once

#include <mutex>
#include <set>

#include "base/threads.hpp"

namespace gpuprof::cuda {

/// Tells the program's threads from those of the driver, CUPTI and gpuprof. CUPTI's have no names,
/// so they are known only by when they appeared. In doubt, a thread is the program's.
class VendorThreads {
 public:
  /// Whether the calling thread is the only one that the program has.
  bool caller_is_alone() { return count_programs(true) == 0; }
  /// The same, from any thread.
  bool program_has_one() { return count_programs(false) <= 1; }

  /// Runs a call into CUPTI, and takes the threads that it starts for CUPTI's.
  template <class Call>
  auto during(Call&& call) {
    const bool alone = caller_is_alone();
    const Unpinned unpinned;  // CUPTI's worker would take turns with a pinned launcher
    const auto result = call();
    if (alone) adopt(false);
    return result;
  }

  /// Call at the end of cuInit, on its thread.
  void after_driver_start() { adopt(true); }

 private:
  /// Many, if the system does not say.
  std::size_t count_programs(bool without_caller);
  void adopt(bool since_driver_start);

  std::mutex mutex_;
  std::set<ThreadId> known_;
};

}  // namespace gpuprof::cuda
