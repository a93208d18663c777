#pragma once

#include <mutex>
#include <set>

#include "base/threads.hpp"

namespace gpuprof::cuda {

/// Distinguishes the program's threads from those of the driver, CUPTI and gpuprof. CUPTI's have no
/// names, so they are known only by when they appeared. An unknown thread counts as the program's.
class VendorThreads {
 public:
  /// Whether the calling thread is the only one that the program has.
  bool caller_is_alone() { return count_programs(true) == 0; }
  /// The same, from any thread.
  bool program_has_one() { return count_programs(false) <= 1; }

  /// Runs a call into CUPTI, and counts the threads that it starts as CUPTI's.
  template <class Call>
  auto during(Call&& call) {
    const bool alone = caller_is_alone();
    const Unpinned unpinned;  // or CUPTI's worker would share a pinned thread's core
    const auto result = call();
    if (alone) adopt(false);
    return result;
  }

  /// Call at the end of cuInit, on its thread.
  void after_driver_start() { adopt(true); }

 private:
  /// A huge number, if the threads cannot be listed.
  std::size_t count_programs(bool without_caller);
  void adopt(bool since_driver_start);

  std::mutex mutex_;
  std::set<ThreadId> known_;
};

}  // namespace gpuprof::cuda
