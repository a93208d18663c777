#pragma once

#include <array>

#include "core/capture/store.hpp"

namespace gpuprof::core {

/// Takes one window's blocks. At completion watermarks, it cuts off parts that can be analysed
/// alone.
class WindowCutter {
 public:
  struct Part {
    Capture records;
    Stamp end;                // the next part has what was launched from here on
    std::int64_t horizon_ns;  // the same in CLOCK_MONOTONIC
    bool is_early;            // there was no watermark, so some of its work may be in a later part
  };
  using Take = std::function<void(Part)>;

  /// When to begin cutting. A cut without a watermark comes once eight times `part_bytes` are held.
  /// A file is cut so only if it was streamed, because otherwise its device records may all come at
  /// the end.
  enum class Policy { once_long, at_watermarks, also_without_watermarks };

  WindowCutter(std::size_t part_bytes, Policy policy);
  WindowCutter copy() const;

  void append(ThreadId thread, std::string_view records, const Take& take);

  /// What has not been cut off. After the last block, this is the last part.
  const Capture& held() const { return held_; }
  /// CLOCK_MONOTONIC when the latest blocks were written, to within a fifth of a second.
  std::int64_t written_ns() const { return state_.written_ns; }

 private:
  void cut(Stamp time, bool is_early, const Take& take);

  struct State {
    std::size_t part_bytes;
    Policy policy;
    std::optional<Stamp> cut_until;
    bool has_cut = false;
    bool stopped = false;
    std::array<Stamp, 2> last_pairs{};  // of the host's clock
    std::int64_t written_ns = 0;
  } state_;
  Capture held_;
  std::uint64_t carried_bytes_ = 0;
};

}  // namespace gpuprof::core
