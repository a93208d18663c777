#include "backends/cuda/activity_buffers.hpp"

#include <algorithm>
#include <span>

#include "base/pages.hpp"

namespace gpuprof::cuda {
namespace {

constexpr std::size_t warm_buffers = 4;
constexpr std::size_t longest_record = 4096;  // a bound on a partial record past `used`
constexpr std::uint64_t abandoned = ~std::uint64_t{0};

std::uint8_t* map_buffer(std::size_t touched) {
  return reinterpret_cast<std::uint8_t*>(map_pages(ActivityBuffers::buffer_size, touched));
}

}  // namespace

void ActivityBuffers::warm_up() noexcept {
  for (Slot& slot : std::span(slots_).first(warm_buffers)) {
    if (slot.memory == nullptr) slot.memory = map_buffer(buffer_size);
  }
}

std::uint8_t* ActivityBuffers::issue() noexcept {
  const std::uint64_t number = ++issued_;
  for (Slot& slot : slots_) {
    std::uint64_t free = 0;
    if (slot.serial != 0 || !slot.serial.compare_exchange_strong(free, number)) continue;
    std::uint8_t* memory = slot.memory;
    if (memory == nullptr) slot.memory = memory = map_buffer(0);
    if (memory == nullptr) slot.serial = 0;
    return memory;
  }
  return nullptr;
}

std::size_t ActivityBuffers::next_size(std::int64_t now_ns) noexcept {
  constexpr std::size_t smallest = std::size_t{8} << 10;
  constexpr std::int64_t lifetime_ns = 25'000'000;
  const std::int64_t lasted_ns = std::max(now_ns - last_size_ns_.exchange(now_ns), lifetime_ns / 8);
  const std::size_t at_that_pace = last_fill_ * lifetime_ns / static_cast<std::size_t>(lasted_ns);
  // Buffers pile up behind a long kernel, and small ones would use up the slots.
  const std::size_t least = smallest << std::min<std::size_t>(outstanding() / 2, 7);
  return last_fill_ = std::clamp(at_that_pace / smallest * smallest, least, buffer_size);
}

bool ActivityBuffers::take_back(std::uint8_t* buffer, std::size_t used) noexcept {
  const auto slot = std::ranges::find_if(slots_, [&](const Slot& s) { return s.memory == buffer; });
  if (slot == slots_.end()) return false;
  std::memset(buffer, 0, std::min(used + longest_record, buffer_size));
  if (slot->serial == issued_) last_fill_ = used;
  slot->serial = 0;
  ++returned_;
  return true;
}

std::size_t ActivityBuffers::outstanding() const {
  return std::ranges::count_if(
      slots_, [](const Slot& slot) { return slot.serial != 0 && slot.serial != abandoned; });
}

bool ActivityBuffers::outstanding_up_to(std::uint64_t count) const {
  return std::ranges::any_of(slots_, [&](const Slot& slot) {
    const std::uint64_t serial = slot.serial;
    return serial != 0 && serial <= count;
  });
}

void ActivityBuffers::abandon() noexcept {
  for (Slot& slot : slots_) {
    std::uint64_t serial = slot.serial;
    if (serial != 0) slot.serial.compare_exchange_strong(serial, abandoned);
  }
}

}  // namespace gpuprof::cuda
