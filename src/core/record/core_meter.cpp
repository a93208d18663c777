#include "core/record/core_meter.hpp"

#include <unistd.h>

#include <fstream>

#include "base/threads.hpp"

namespace gpuprof::core {

CoreMeter::CoreMeter(bool from_now) : maker_(this_thread_id()) {
  if (from_now) before_ = accounts();
}

std::map<ThreadId, CoreUse> CoreMeter::accounts() const {
  std::map<ThreadId, CoreUse> found;
  for (const SystemThread& thread : list_threads()) {
    if (thread.is_ours() || thread.id == maker_) continue;
    std::ifstream file("/proc/self/task/" + std::to_string(raw(thread.id)) + "/schedstat");
    file.imbue(std::locale::classic());
    if (CoreUse use; file >> use.ran_ns >> use.waited_ns) found[thread.id] = use;
  }
  return found;
}

std::optional<CoreUse> CoreMeter::read() const {
  CoreUse sum;
  for (const auto& [thread, now] : accounts()) {
    const auto known = before_.find(thread);
    // Smaller counts belong to a new thread that reuses an old one's id.
    const bool same = known != before_.end() && known->second.ran_ns <= now.ran_ns &&
                      known->second.waited_ns <= now.waited_ns;
    sum.ran_ns += now.ran_ns - (same ? known->second.ran_ns : 0);
    sum.waited_ns += now.waited_ns - (same ? known->second.waited_ns : 0);
  }
  return sum.ran_ns != 0 ? std::optional(sum) : std::nullopt;
}

}  // namespace gpuprof::core
