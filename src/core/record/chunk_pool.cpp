#include "core/record/chunk_pool.hpp"

#include <new>

#include "base/pages.hpp"

namespace gpuprof::core {
namespace {

// Holds a burst of 200,000 scopes, at 24 bytes each, with room to spare.
constexpr std::size_t touched_bytes = std::size_t{8} << 20;

std::uint64_t successor(std::uint64_t top, std::uint32_t slot) {
  return (((top >> 32) + 1) << 32) | slot;
}

}  // namespace

ChunkPool::ChunkPool(std::size_t chunks)
    : chunks_(chunks), memory_(map_pages(chunks * Chunk::capacity, touched_bytes)) {
  if (memory_ == nullptr) throw std::bad_alloc();
  host_tsan::ignore_range(memory_, chunks * Chunk::capacity);
  for (std::size_t index = chunks; index-- > 0;) {
    chunks_[index].data = memory_ + index * Chunk::capacity;
    give_back(&chunks_[index]);
  }
}

ChunkPool::~ChunkPool() {
  munmap(memory_, chunks_.size() * Chunk::capacity);
}

Chunk* ChunkPool::take() noexcept {
  std::uint64_t top = top_.load(std::memory_order_acquire);
  while (const auto slot = static_cast<std::uint32_t>(top)) {
    Chunk& chunk = chunks_[slot - 1];
    const std::uint32_t below = chunk.next_free.load(std::memory_order_relaxed);
    if (top_.compare_exchange_weak(top, successor(top, below), std::memory_order_acquire)) {
      chunk.clear();
      return &chunk;
    }
  }
  return nullptr;
}

void ChunkPool::give_back(Chunk* chunk) noexcept {
  const auto slot = static_cast<std::uint32_t>(chunk - chunks_.data()) + 1;
  std::uint64_t top = top_.load(std::memory_order_relaxed);
  do {
    chunk->next_free.store(static_cast<std::uint32_t>(top), std::memory_order_relaxed);
  } while (!top_.compare_exchange_weak(top, successor(top, slot), std::memory_order_release,
                                       std::memory_order_relaxed));
}

}  // namespace gpuprof::core
