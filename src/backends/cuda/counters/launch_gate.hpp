#pragma once

#include <cuda.h>

#include <algorithm>
#include <condition_variable>
#include <map>
#include <mutex>

#include "base/library_call.hpp"

namespace gpuprof::cuda {

/// A read-write lock for each context, which a launch holds exclusively while its counters are
/// read. Other contexts keep running, since its kernel may be queued behind one that waits for
/// them.
class LaunchGate {
 public:
  /// Blocks until the caller may launch. Once the gate is closed, returns false without entering.
  bool enter(CUcontext context, bool exclusive) {
    const LibraryCall library_call;
    std::unique_lock lock(mutex_);
    ContextState& state = contexts_[context];
    changed_.wait(lock, [&] { return closed_ || !state.reserved; });
    if (closed_) return false;
    if (!exclusive) {
      ++state.sharing;
      return true;
    }
    state.reserved = true;
    changed_.wait(lock, [&] { return closed_ || state.sharing == 0; });
    if (!closed_) return true;
    state.reserved = false;
    changed_.notify_all();
    return false;
  }

  void leave(CUcontext context, bool exclusive) {
    const std::lock_guard lock(mutex_);
    ContextState& state = contexts_[context];
    if (exclusive) {
      state.reserved = false;
    } else {
      --state.sharing;
    }
    changed_.notify_all();
  }

  /// Waits for the exclusive holders to leave, and then closes the gate.
  void close_when_free() {
    std::unique_lock lock(mutex_);
    const auto is_reserved = [](const auto& entry) { return entry.second.reserved; };
    changed_.wait(lock, [&] { return closed_ || std::ranges::none_of(contexts_, is_reserved); });
    closed_ = true;
    changed_.notify_all();
  }

  void close_now() {
    const std::lock_guard lock(mutex_);
    closed_ = true;
    changed_.notify_all();
  }

 private:
  struct ContextState {
    int sharing = 0;
    bool reserved = false;
  };

  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<CUcontext, ContextState> contexts_;
  bool closed_ = false;
};

}  // namespace gpuprof::cuda
