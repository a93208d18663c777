#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

namespace gpuprof::cuda {

/// CUPTI's activity buffers. They are zeroed and reused, so that the launching thread neither
/// clears nor faults them in, and never unmapped, since CUPTI may hold one until the process ends.
class ActivityBuffers {
 public:
  static constexpr std::size_t buffer_size = std::size_t{1} << 20;

  /// Maps and touches the first few.
  void warm_up() noexcept;

  /// Lock-free. Null once all are outstanding.
  std::uint8_t* issue() noexcept;

  /// How much of the next buffer to offer. A flush does not return a buffer that has an unfinished
  /// record, so on a busy device only full buffers come back, and each must fill soon.
  std::size_t next_size(std::int64_t now_ns) noexcept;

  /// False if the buffer is not from here.
  bool take_back(std::uint8_t* buffer, std::size_t used) noexcept;

  /// The number of buffers that have been given to CUPTI so far.
  std::uint64_t issued() const { return issued_.load(); }

  /// The number of buffers that have come back, and of those that CUPTI still has.
  std::uint64_t returned() const { return returned_.load(); }
  std::size_t outstanding() const;

  /// Whether CUPTI still has any of the first `count` buffers that were issued.
  bool outstanding_up_to(std::uint64_t count) const;

  /// After CUPTI has shut itself down, it returns no more buffers, so this stops the wait for them.
  void abandon() noexcept;

 private:
  struct Slot {
    std::atomic<std::uint8_t*> memory{nullptr};
    std::atomic<std::uint64_t> serial{0};  // in order of issue from 1, or 0 while it is free
  };

  std::array<Slot, 1024> slots_;
  std::atomic<std::uint64_t> issued_{0};
  std::atomic<std::uint64_t> returned_{0};
  // The bytes used in the latest buffer. It is taken as full if CUPTI asks for another first.
  std::atomic<std::size_t> last_fill_{0};
  std::atomic<std::int64_t> last_size_ns_{0};
};

}  // namespace gpuprof::cuda
