
#include <gpuprof/range.hpp>

#include <unistd.h>

#include <map>
#include <mutex>

#include "base/process_state.hpp"
#include "base/threads.hpp"
#include "core/record/buffer.hpp"
#include "core/record/journal.hpp"

namespace gpuprof::core {
namespace {

struct ChosenNames {
  std::mutex mutex;
  std::map<ThreadId, std::string> names;
};

ProcessState<ChosenNames> chosen;

/// Withdraws the name when its thread exits, since the system reuses thread ids.
struct NameLease {
  ~NameLease() {
    const std::lock_guard lock(chosen->mutex);
    chosen->names.erase(this_thread_id());
  }
};

}  // namespace

void note_chosen_thread_names(WindowId window) {
  const std::lock_guard lock(chosen->mutex);
  for (const auto& [thread, name] : chosen->names)
    Journal::note(window, ThreadDef{thread, name, true});
}

void forget_thread_names() noexcept {
  chosen.abandon();
}

}  // namespace gpuprof::core

void gpuprof::set_thread_name(std::string_view name) noexcept {
  using namespace core;
  try {
    std::string storage;
    name = fit_name(name, storage);
    const auto thread = this_thread_id();
    const std::lock_guard lock(chosen->mutex);
    static thread_local const NameLease lease;
    chosen->names[thread] = name;
    Journal::note(Buffer::window(), ThreadDef{thread, name, true});
  } catch (const std::exception&) {
    // Out of memory: the thread keeps the system's name.
  }
}
