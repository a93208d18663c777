#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

namespace gpuprof::cuda {

/// The buffers that CUPTI borrows. They are zeroed and reused, so that the launching thread neither
/// clears nor faults them in, and never unmapped, since CUPTI may hold one until the process ends.
class ActivityBuffers {
 public:
  static constexpr std::size_t buffer_size = std::size_t{1} << 20;

  /// Maps and touches the first few.
  void warm_up() noexcept;

  /// Lock-free. Null once all are lent.
  std::uint8_t* lend() noexcept;

  /// How much of the next buffer to offer. A flush leaves a shared buffer open while it has an
  /// unfinished record, so on a busy device only a full one comes back, and it must fill soon.
  std::size_t next_size(std::int64_t now_ns) noexcept;

  /// False if the buffer is not from here.
  bool take_back(std::uint8_t* buffer, std::size_t used) noexcept;

  /// The number of loans so far.
  std::uint64_t loans() const { return loans_.load(); }

  /// The number of buffers that have come back, and of those that are out.
  std::uint64_t returns() const { return returns_.load(); }
  std::size_t out() const;

  /// Whether any of the first `count` loans is still out.
  bool any_out_of_first(std::uint64_t count) const;

  /// After CUPTI has shut itself down, it returns nothing: stop waiting for what it holds.
  void write_off() noexcept;

 private:
  struct Slot {
    std::atomic<std::uint8_t*> memory{nullptr};
    std::atomic<std::uint64_t> loan{0};  // its number from 1, or 0 while the buffer is here
  };

  std::array<Slot, 1024> slots_;
  std::atomic<std::uint64_t> loans_{0};
  std::atomic<std::uint64_t> returns_{0};
  // Of the latest loan. If that is still out when CUPTI wants another, it has filled.
  std::atomic<std::size_t> last_fill_{0};
  std::atomic<std::int64_t> last_size_ns_{0};
};

}  // namespace gpuprof::cuda
