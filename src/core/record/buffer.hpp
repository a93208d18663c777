// The process's one lock-free buffer: a chain of chunks for each thread, and a single drain.
#pragma once

#include <gpuprof/scope.hpp>

#include <atomic>
#include <functional>
#include <string_view>
#include <vector>

#include "core/record/writer.hpp"

namespace gpuprof::core {

/// Longer names are shortened, so that any record fits a chunk.
inline constexpr std::size_t max_name_bytes = std::size_t{16} << 10;

/// The name, or its start and a checksum of the whole, kept in `storage`.
std::string_view fit_name(std::string_view name, std::string& storage) noexcept;

class Buffer {
 public:
  using Reader = std::function<void(ThreadId, std::string_view)>;

  // For any thread. None of these blocks or throws, and all ignore a window that is not open.

  static WindowId window() { return open_window.load(std::memory_order_acquire); }

  /// False if the record was not stored. Its loss is then counted as its traits say.
  template <class Record>
  [[gnu::flatten]] static bool append(WindowId window, const Record& record) noexcept {
    if (Writer* writer = this_writer()) [[likely]] {
      const Busy busy(*writer);
      if (make_room(*writer, window, size_bound(record))) [[likely]] {
        writer->put(record);
        return true;
      }
    }
    count_loss(window, drop_cause<Record>);
    return false;
  }

  static void count_loss(WindowId window, LossCause cause) noexcept;

  /// An id that nothing else in the open window has.
  static std::uint32_t new_id() { return next_id.fetch_add(1, std::memory_order_relaxed); }

  /// For scope tokens. Serials rise from window to window.
  static std::uint32_t new_serial() { return next_serial.fetch_add(1, std::memory_order_relaxed); }
  static bool is_of_this_window(std::uint32_t serial) {
    return serial - first_serial < next_serial - first_serial;
  }

  /// The id of a constant name, defined at the site's first use in a window. None if dropped.
  /// The name of an API call is defined together with its role.
  static StringId name_id(WindowId window, detail::Site& site, const char* name,
                          bool is_call = false) noexcept {
    const std::uint64_t key = __atomic_load_n(&site.key, __ATOMIC_ACQUIRE);
    if (key >> 32 == raw(window)) [[likely]] {
      return StringId{static_cast<std::uint32_t>(key)};
    }
    return define_name(window, site, name, is_call);
  }

  /// Null if the thread has not recorded yet.
  static Writer* existing_writer() { return thread_writer; }

  /// Null only when out of memory.
  static Writer* this_writer() noexcept {
    return thread_writer != nullptr ? thread_writer : claim_writer();
  }

  /// Call this while holding Busy. True if `window` is open and the writer has `size` bytes of
  /// room.
  static bool make_room(Writer& writer, WindowId window, std::size_t size) noexcept {
    if (window != Buffer::window()) return false;
    return (writer.chunk_window.load(std::memory_order_relaxed) == window && writer.room >= size) ||
           find_room(writer, window, size);
  }

  // Only the session calls these, one at a time.

  /// Sets the pool up, outside a window. Throws std::bad_alloc.
  static void reserve(std::size_t bytes);

  static WindowId open();

  /// Passes on what was committed since the last call, in each thread's order. Returns its size,
  /// counting each chunk that became free as full.
  /// If `read` throws, the same bytes come again next time.
  static std::size_t drain(const Reader& read);

  /// The losses since the last call.
  static std::vector<Loss> take_losses();

  /// After this, each append has either been passed to `read` or has returned false.
  static void close(const Reader& read);

  /// In a forked child, where the other threads are gone.
  static void reset_after_fork() noexcept;

 private:
  static Writer* claim_writer() noexcept;
  static void release_writer(void* released) noexcept;
  static void reclaim_idle_chunks();
  static bool find_room(Writer& writer, WindowId window, std::size_t size) noexcept;
  static StringId define_name(WindowId window, detail::Site& site, const char* name,
                              bool is_call) noexcept;
  static bool wait_for_writers();

  static inline std::atomic<WindowId> open_window{WindowId::none};
  alignas(64) static inline std::atomic<std::uint32_t> next_id{1};
  static inline std::atomic<std::uint32_t> next_serial{1};
  static inline std::atomic<std::uint32_t> first_serial{1};
  // One pointer, because initial-exec storage is scarce in a library loaded with dlopen.
  [[gnu::tls_model("initial-exec")]] static inline constinit thread_local Writer* thread_writer =
      nullptr;
};

}  // namespace gpuprof::core
