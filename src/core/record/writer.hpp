// One thread's end of the buffer.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <vector>

#include "core/capture/codec.hpp"
#include "core/record/chunk_pool.hpp"

namespace gpuprof::core {

/// Writers are never freed. When a thread exits, the next new thread takes its writer over.
// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the drain gets its own cache line
struct alignas(64) Writer {
  static constexpr std::size_t end_size = 2 + sizeof(FixedStamp);
  static constexpr WindowId no_window{~0U};
  /// Holds the ends of all the scopes that can be open, and some records besides.
  static constexpr std::size_t own_capacity = max_scope_depth * end_size + 2048;

  /// The drain can take the chunk of an idle thread back. See Buffer::reclaim_idle_chunks.
  enum class Tenure : std::uint8_t { held, in_doubt, taken_back };

  Writer() { own_chunk.data = own_bytes.data(); }

  /// Set while the thread may touch its chunk. See Buffer::close for the other half.
  std::atomic<bool> busy{false};

  // The owning thread's.
  WindowId window{};
  ThreadId thread{};
  Chunk* chunk = nullptr;
  char* position = nullptr;
  // Bytes neither written nor set aside. Each open scope has set aside room for its end, so an end
  // is never dropped and nesting survives any loss.
  std::size_t room = 0;
  // The innermost open scope's token: a serial unique to this thread and window, then the depth.
  std::uint64_t top = 0;
  // These admit the thread to its chunk with one comparison. They are `window`, until the drain
  // sets them to `no_window`. The second also is that if the host's clock is no cycle counter.
  std::atomic<WindowId> chunk_window{no_window};
  std::atomic<WindowId> counter_window{no_window};
  bool uses_counter = false;
  std::uint64_t counter_origin = 0;

  // When scopes are ended out of order, the serial changes so that their tokens cannot end later
  // ones. The scopes that stayed open, from the outermost, keep their serials here.
  std::vector<std::uint32_t> older_serials;

  // The open scopes' names by depth: a literal, or null for the entry of `texts`, or `joined`.
  static constexpr char joined = 0;
  std::array<const char*, max_scope_depth> literals{};
  std::vector<std::string> texts;

  // The joins that TaskScopes has opened on this thread, the innermost last.
  struct TaskJoin {
    std::uint64_t range;
    std::uint64_t token;
  };
  std::vector<TaskJoin> task_joins;

  // Shared with the drain.
  alignas(64) std::atomic<Chunk*> first_chunk{nullptr};  // of a new chain, until the drain takes it
  std::atomic<bool> owned{true};
  std::atomic<Tenure> tenure{Tenure::held};
  std::atomic<bool> own_chunk_is_free{true};
  Writer* next_writer = nullptr;

  // The drain's.
  Chunk* reading = nullptr;
  const char* read_position = nullptr;
  bool is_idle = false;  // it wrote nothing in the last round

  // A chain starts here, so a thread that records little takes nothing from the pool, and one that
  // has lost its chunk still has room for its scopes' ends. The pages are untouched until used.
  Chunk own_chunk;
  std::array<char, own_capacity> own_bytes;

  std::uint32_t depth() const { return static_cast<std::uint32_t>(top); }

  // These read all that they need before they write: stores through a char pointer would make
  // the compiler load every member again.

  /// Needs size_bound(record) of room, and `set_aside` more.
  template <class Record>
  [[gnu::always_inline]] void put(const Record& record, std::size_t set_aside = 0) {
    const std::size_t before = room;
    room = before - set_aside - write(record);
  }

  /// Needs end_size more. Returns the new scope's token.
  template <class Record>
  [[gnu::always_inline]] std::uint64_t put_begin(const Record& record, const char* literal) {
    literals[depth()] = literal;
    const std::uint64_t token = ++top;
    put(record, end_size);
    return token;
  }

  template <class Record>
  [[gnu::always_inline]] void put_end(const Record& record) {
    --top;
    write(record);
  }

 private:
  template <class Record>
  [[gnu::always_inline]] std::size_t write(const Record& record) {
    Chunk* const into = chunk;
    char* const start = position;
    char* const end = encode(record, start);
    position = end;
    into->committed.store(end, std::memory_order_release);
    return static_cast<std::size_t>(end - start);
  }
};

/// Marks a writer busy. Look at the open window only after constructing this.
class Busy {
 public:
  explicit Busy(Writer& writer) : writer_(writer) {
    writer_.busy.store(true, std::memory_order_relaxed);
    // Orders the store before the load of the window for the compiler. Buffer::close pays for the
    // processor's half of the fence, on all threads at once.
    std::atomic_signal_fence(std::memory_order_seq_cst);
  }
  Busy(const Busy&) = delete;
  Busy& operator=(const Busy&) = delete;
  ~Busy() { writer_.busy.store(false, std::memory_order_release); }

 private:
  Writer& writer_;
};

}  // namespace gpuprof::core
