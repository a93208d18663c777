#pragma once

#include <atomic>

#include "core/record/sink.hpp"

namespace gpuprof::core {

/// Counts one getter's calls in each window, for ApiCalls::adaptive. For any thread.
class GetterLimit {
 public:
  static constexpr std::uint32_t max_calls = 1000;

  /// Counts a call, and returns whether to record it. The last such call marks the row as partial.
  bool admit(Sink sink, std::string_view name) noexcept;

  /// Records no more calls in this window.
  void exhaust(Sink sink, std::string_view name) noexcept;

 private:
  static std::uint64_t state_of(Sink sink, std::uint32_t calls) {
    return std::uint64_t{raw(sink.window)} << 32 | calls;
  }

  std::atomic<std::uint64_t> state_{0};
};

}  // namespace gpuprof::core
