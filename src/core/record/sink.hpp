#pragma once

#include "core/record/buffer.hpp"
#include "core/record/journal.hpp"

namespace gpuprof::core {

/// Where a backend puts its records. A plain value that any thread may use for any length of time:
/// once its window has closed, it does nothing.
struct alignas(8) Sink {
  WindowId window{};
  SourceId source{};

  explicit operator bool() const { return window != WindowId::none; }

  /// Never blocks. An event that does not fit is counted as lost.
  template <class Record>
  bool write(const Record& record) const noexcept {
    if (Buffer::append(window, record)) return true;
    if constexpr (std::is_same_v<Record, Call> || std::is_same_v<Record, Operation>) {
      drop();
    } else if constexpr (std::is_same_v<Record, Signal> || std::is_same_v<Record, Wait> ||
                         std::is_same_v<Record, Allocation> || std::is_same_v<Record, Counter> ||
                         std::is_same_v<Record, Sample>) {
      drop(LossCause::links);
    }
    return false;
  }

  /// Counts one record that could not be written.
  void drop(LossCause cause = LossCause::buffer_full) const noexcept {
    Buffer::count_loss(window, cause);
  }

  /// Never lost, but takes a short lock: for rare records, and not inside the application's calls.
  template <class Record>
  void note(const Record& record) const {
    Journal::note(window, record);
  }

  void diagnose(const Diagnostic& diagnostic) const { note(record_of(diagnostic)); }
};

}  // namespace gpuprof::core
