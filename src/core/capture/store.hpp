#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "core/capture/capture.hpp"

namespace gpuprof::core {

/// Where a snapshot ends a window that continues to record.
struct Cut {
  Stamp time{};
  std::string records;  // added to the snapshot alone, such as its pending work
};

/// Receives the blocks that the drain thread takes from the buffer. Calls must not overlap.
class Store {
 public:
  /// Makes the capture of what a store held. It may take long, so it runs outside the drain's lock.
  using Contents = std::function<std::shared_ptr<const Capture>(const std::optional<Cut>&)>;

  virtual ~Store() = default;

  virtual void append(ThreadId thread, std::string_view records) = 0;

  /// After each round of the drain. All blocks so far were written before `now`.
  virtual void flush([[maybe_unused]] Stamp now) {}

  /// The window ends at this time, although the records of running work are still to come.
  virtual void stopping([[maybe_unused]] Stamp time) {}

  /// No block follows.
  virtual void close() {}

  /// Whether to flush the vendors' buffers while recording, which slows the program.
  virtual bool live() const { return true; }

  /// While a store is full, records stay in the buffer, which then drops and counts new ones.
  virtual bool full() { return false; }

  virtual Contents contents() = 0;
};

using Stores = std::vector<std::shared_ptr<Store>>;

}  // namespace gpuprof::core
