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
    bool precedes_held = true;  // false if further parts lie between it and held()
  };
  using Take = std::function<void(Part)>;

  /// When to begin cutting. The last is for a window that is being recorded. A file is cut without
  /// a watermark only if it was streamed, because otherwise its device records may all come at the
  /// end.
  enum class Policy { once_long, at_watermarks, also_without_watermarks };

  /// Cutting makes several copies of a file's records, so each goes to disk past this size.
  static constexpr std::size_t part_memory_bytes = std::size_t{16} << 20;

  WindowCutter(std::size_t part_bytes, Policy policy);
  WindowCutter copy() const;

  void append(ThreadId thread, std::string_view records, const Take& take);

  /// After a file's last block, cuts up what no watermark did, since no record is still to come.
  /// An imported window, and one that has no stop, stay as they are.
  void cut_rest(const Take& take);

  /// What has not been cut off. After the last block, this is the last part.
  const Capture& held() const { return held_; }
  /// CLOCK_MONOTONIC when the latest blocks were written, to within a fifth of a second.
  std::int64_t written_ns() const { return state_.written_ns; }

 private:
  Capture new_capture() const;
  void cut(Stamp time, bool is_early, const Take& take);
  void pass_on(Part part, Stamp start, int halvings, const Take& take) const;

  struct State {
    std::size_t part_bytes;
    Policy policy;
    bool reads_file;
    std::optional<Stamp> cut_until;
    bool has_cut = false;
    bool imported = false;
    std::optional<Stamp> stop;
    std::array<Stamp, 2> last_pairs{};  // of the host's clock
    std::int64_t written_ns = 0;
  } state_;
  Capture held_;
  std::uint64_t carried_bytes_ = 0;
};

}  // namespace gpuprof::core
