#pragma once

#include <atomic>
#include <cstdint>

#include "core/capture/ids.hpp"

namespace gpuprof::opencl {

/// Counts one window's enqueues that have not returned yet. Lock-free.
class InFlight {
 public:
  void open(core::WindowId window) { state_ = std::uint64_t{raw(window)} << 32; }
  /// From here on, the count only falls.
  void close() { state_ |= closed; }

  std::uint32_t count() const {
    const std::uint64_t state = state_;
    return count_in(state, false) + count_in(state, true);
  }

  /// Separates the enqueues in flight now from later ones, which may never stop coming.
  void begin_epoch() { state_ ^= second_count; }
  std::uint32_t count_earlier() const {
    const std::uint64_t state = state_;
    return count_in(state, (state & second_count) == 0);
  }

  /// One enqueue. False if its window has closed.
  class Entry {
   public:
    Entry(InFlight& all, core::WindowId window)
        : all_(all),
          window_(raw(window)),
          entered_(window != core::WindowId::none && change(true)) {}
    Entry(const Entry&) = delete;
    Entry& operator=(const Entry&) = delete;
    ~Entry() {
      if (entered_) change(false);
    }
    explicit operator bool() const { return entered_; }

   private:
    bool change(bool enter) {
      std::uint64_t state = all_.state_.load(std::memory_order_relaxed);
      do {
        if (state >> 32 != window_ || (enter && (state & closed) != 0)) return false;
        if (enter) unit_ = (state & second_count) != 0 ? 1U << count_bits : 1U;
      } while (!all_.state_.compare_exchange_weak(state, enter ? state + unit_ : state - unit_));
      return true;
    }

    InFlight& all_;
    std::uint32_t window_;
    std::uint32_t unit_ = 0;
    bool entered_;
  };

 private:
  static constexpr std::uint64_t closed = std::uint64_t{1} << 31;
  static constexpr std::uint64_t second_count = std::uint64_t{1} << 30;
  static constexpr unsigned count_bits = 15;

  static std::uint32_t count_in(std::uint64_t state, bool second) {
    return static_cast<std::uint32_t>(state >> (second ? count_bits : 0)) &
           ((1U << count_bits) - 1);
  }

  // The window, two flags and two counts, so that an enqueue that outlives its window does not
  // hold up the next.
  std::atomic<std::uint64_t> state_{0};
};

}  // namespace gpuprof::opencl
