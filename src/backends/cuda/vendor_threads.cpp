#include "backends/cuda/vendor_threads.hpp"

#include <unistd.h>

#include <algorithm>

#include "base/threads.hpp"

namespace gpuprof::cuda {
namespace {

/// The first thread that cuInit starts is "cuda" and eleven hexadecimal digits.
bool is_drivers_first(const SystemThread& thread) {
  return thread.name.size() == 15 && thread.name.starts_with("cuda") &&
         thread.name.find_first_not_of("0123456789abcdefABCDEF", 4) == std::string::npos;
}

bool is_caller(const SystemThread& thread) {
  return thread.id == this_thread_id();
}

bool is_known_by_name(const SystemThread& thread) {
  return thread.is_ours() || is_drivers_first(thread) || thread.name == "cuda-EvtHandlr";
}

}  // namespace

std::size_t VendorThreads::count_programs(bool without_caller) {
  const auto threads = list_threads();
  const std::lock_guard lock(mutex_);
  // The system reuses the ids of those that have ended.
  std::erase_if(known_, [&](ThreadId id) {
    return std::ranges::find(threads, id, &SystemThread::id) == threads.end();
  });
  if (threads.empty()) return ~std::size_t{0};
  return std::ranges::count_if(threads, [&](const SystemThread& thread) {
    return !is_known_by_name(thread) && !known_.contains(thread.id) &&
           !(without_caller && is_caller(thread));
  });
}

void VendorThreads::adopt(bool since_driver_start) {
  const auto threads = list_threads();
  const std::lock_guard lock(mutex_);
  bool adopting = !since_driver_start;
  for (const SystemThread& thread : threads) {
    adopting = adopting || is_drivers_first(thread);
    if (is_caller(thread) || is_known_by_name(thread) || known_.contains(thread.id)) continue;
    if (!adopting) return;  // an older thread of the program may have started the newer ones
    known_.insert(thread.id);
  }
}

}  // namespace gpuprof::cuda
