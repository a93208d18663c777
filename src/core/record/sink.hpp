#pragma once

#include "core/device/vendor_facts.hpp"
#include "core/record/buffer.hpp"
#include "core/record/journal.hpp"

namespace gpuprof::core {

/// Where a backend puts its records. A plain value that any thread may use for any length of time:
/// once its window has closed, it does nothing.
struct alignas(8) Sink {
  WindowId window{};
  SourceId source{};

  explicit operator bool() const { return window != WindowId::none; }

  /// Never blocks. A record that does not fit is counted as lost.
  template <class Record>
  bool write(const Record& record) const noexcept {
    return Buffer::append(window, record);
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

  /// Declares a fact for the analyses, with the diagnostic that explains it to the user.
  void declare(Fact fact, const Diagnostic& diagnostic) const {
    Journal::add(window, encoded(WindowFact{fact}, record_of(diagnostic)));
  }
};

}  // namespace gpuprof::core
