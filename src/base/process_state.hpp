#pragma once

#include <atomic>
#include <memory>

#include "base/library_call.hpp"

namespace gpuprof::inline base {

/// A global that is made on first use and never destroyed, because other threads and vendors'
/// callbacks may run during exit.
template <class T>
class ProcessState {
 public:
  T* operator->() { return &get(); }

  T& get() {
    T* state = state_.load(std::memory_order_acquire);
    if (state != nullptr) return *state;
    const LibraryCall library_call;
    auto made = std::make_unique<T>();
    return state_.compare_exchange_strong(state, made.get()) ? *made.release() : *state;
  }

  /// Null before the first use.
  T* peek() const { return state_.load(std::memory_order_acquire); }

  /// Makes the next use create a new state. In a forked child, the old one may be inconsistent.
  void abandon() noexcept {
    if (T* old = state_.exchange(nullptr)) abandoned_ = old;
  }

 private:
  std::atomic<T*> state_{nullptr};
  T* volatile abandoned_ = nullptr;  // keeps leak checkers quiet
};

}  // namespace gpuprof::inline base
