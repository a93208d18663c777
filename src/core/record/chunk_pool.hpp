#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/capture/ids.hpp"

namespace gpuprof::core {

/// A run of records with one writer and one reader.
struct alignas(64) Chunk {
  static constexpr std::size_t capacity = std::size_t{32} << 10;

  char* data = nullptr;
  std::atomic<char*> committed{nullptr};  // release-stored after each record
  std::atomic<Chunk*> next{nullptr};      // the writer's next chunk; once set, this one is final
  std::atomic<std::uint32_t> next_free{0};
  WindowId window{};
  ThreadId thread{};

  void clear() {
    committed.store(data, std::memory_order_relaxed);
    next.store(nullptr, std::memory_order_relaxed);
  }
};

/// A fixed number of chunks, taken and returned without locks. The last returned is the first
/// taken, so a program stays within the pages that it has touched before.
class ChunkPool {
 public:
  /// Throws std::bad_alloc.
  explicit ChunkPool(std::size_t chunks);
  ~ChunkPool();

  std::size_t size() const { return chunks_.size(); }

  /// An empty chunk, or null if none is free.
  Chunk* take() noexcept;
  void give_back(Chunk* chunk) noexcept;

  /// The window that may take from this pool.
  std::atomic<WindowId> window{WindowId::none};

 private:
  std::vector<Chunk> chunks_;
  char* memory_;
  // Low half: the top chunk's index plus one. High half: a count of changes, against ABA.
  std::atomic<std::uint64_t> top_{0};
};

}  // namespace gpuprof::core
