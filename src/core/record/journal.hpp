#pragma once

#include <string>
#include <string_view>

#include "core/capture/codec.hpp"

namespace gpuprof::core {

/// A side channel for the few records that a full buffer must not lose: the window's start and
/// stop, clocks, losses and diagnostics. It takes a short lock, so hooks do not use it.
class Journal {
 public:
  /// Ignored unless `window` is open.
  template <class Record>
  static void note(WindowId window, const Record& record) {
    add(window, encoded(record));
  }

  /// The same for records that are encoded already.
  static void add(WindowId window, std::string_view bytes);

  /// Discards what was not taken, and accepts notes for this window only.
  static void open(WindowId window);

  /// The notes since the last call.
  static std::string take();

  static void reset_after_fork() noexcept;
};

/// Notes the names that living threads were given with set_thread_name.
void note_chosen_thread_names(WindowId window);

/// In a forked child, where the threads are gone and the lock may be held.
void forget_thread_names() noexcept;

}  // namespace gpuprof::core
