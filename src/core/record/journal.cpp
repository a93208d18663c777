#include "core/record/journal.hpp"

#include <mutex>
#include <utility>

#include "base/process_state.hpp"

namespace gpuprof::core {
namespace {

struct Notes {
  std::mutex mutex;
  WindowId window{};
  std::string bytes;
};

ProcessState<Notes> notes;

}  // namespace

void Journal::open(WindowId window) {
  const std::lock_guard lock(notes->mutex);
  notes->window = window;
  notes->bytes.clear();
}

std::string Journal::take() {
  const std::lock_guard lock(notes->mutex);
  return std::exchange(notes->bytes, {});
}

void Journal::add(WindowId window, std::string_view bytes) {
  const std::lock_guard lock(notes->mutex);
  if (window != WindowId::none && window == notes->window) notes->bytes += bytes;
}

void Journal::reset_after_fork() noexcept {
  notes.abandon();
}

}  // namespace gpuprof::core
