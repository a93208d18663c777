#pragma once

#include <algorithm>
#include <utility>

#include "backends/cuda/activity_buffers.hpp"
#include "base/clock.hpp"

namespace gpuprof::cuda {

/// Decides when to flush CUPTI's buffers. Each flush closes a buffer, and closed buffers pile up
/// behind a running kernel, so flushes become rarer the longer no buffer has come back.
class FlushPacer {
 public:
  explicit FlushPacer(const ActivityBuffers& buffers) : buffers_(buffers) {}

  void restart() { progress_ns_ = flushed_ns_ = monotonic_ns(); }
  /// Someone has begun to wait for the records.
  void note_urgent_request() { urgent_ns_ = monotonic_ns(); }
  void note_flush() { flushed_ns_ = monotonic_ns(); }

  /// How long buffers have been outstanding without one coming back.
  std::int64_t stalled_ns() {
    const std::uint64_t returned = buffers_.returned();
    if (std::exchange(returned_seen_, returned) != returned || buffers_.outstanding() == 0)
      progress_ns_ = monotonic_ns();
    return monotonic_ns() - progress_ns_;
  }

  bool is_flush_due(bool urgent) {
    constexpr std::int64_t usual_interval_ns = 40'000'000;
    const std::int64_t stalled = stalled_ns();
    const std::int64_t now = monotonic_ns();
    return now - flushed_ns_ >= (urgent ? std::min(stalled, now - urgent_ns_) / 8
                                        : std::max(usual_interval_ns, stalled / 8));
  }

  /// A kernel that never ends keeps every later buffer from coming back. A forced flush gives up
  /// its times to save those of the later work.
  bool is_forced_flush_due() {
    constexpr std::int64_t longest_stall_ns = 5'000'000'000;
    const std::size_t outstanding = buffers_.outstanding();
    return outstanding >= 768 || (outstanding >= 96 && stalled_ns() > longest_stall_ns);
  }

 private:
  const ActivityBuffers& buffers_;
  std::uint64_t returned_seen_ = 0;
  std::int64_t progress_ns_ = 0;
  std::int64_t flushed_ns_ = 0;
  std::int64_t urgent_ns_ = 0;
};

}  // namespace gpuprof::cuda
