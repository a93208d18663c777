#include "core/record/buffer.hpp"

#include <linux/membarrier.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <chrono>
#include <new>
#include <thread>
#include <utility>

#include "base/crc32.hpp"
#include "base/library_call.hpp"
#include "base/threads.hpp"
#include "core/device/vendor_facts.hpp"
#include "core/record/host_clock.hpp"
#include "core/record/scopes.hpp"

namespace gpuprof::core {
namespace {

using namespace std::chrono_literals;

std::atomic<ChunkPool*> pool{nullptr};
std::atomic<Writer*> writers{nullptr};
std::atomic<int> free_writers{0};  // spares a new thread the search while all are owned
// One counter for every value that a LossCause can hold.
std::array<std::atomic<std::uint64_t>, std::size_t{1} << (8 * sizeof(LossCause))> losses;
WindowId last_window{};
bool threads_hold_pool = false;  // most chunks were partly filled ones, in the last round

void abandon_pool() {
  [[maybe_unused]] static ChunkPool* volatile abandoned = nullptr;  // keeps leak checkers quiet
  if (ChunkPool* old = pool.exchange(nullptr)) abandoned = old;
}

bool membarrier(int command) {
  return syscall(SYS_membarrier, command, 0, 0) == 0;
}

/// A full memory fence on every thread of the process.
void fence_all_threads() {
  // Where a sandbox blocks the call, wait long enough for every store buffer to drain.
  if (!membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED)) std::this_thread::sleep_for(1ms);
}

template <class Visit>
void for_each_writer(Visit&& visit) {
  for (Writer* w = writers.load(std::memory_order_acquire); w != nullptr; w = w->next_writer) {
    visit(*w);
  }
}

void describe_thread(Writer& writer) {
  std::array<char, 17> name{};
  if (prctl(PR_GET_NAME, name.data()) == 0) writer.put(ThreadDef{writer.thread, name.data()});
}

void give_back(Writer& writer, Chunk* chunk) {
  if (chunk == &writer.own_chunk) return writer.own_chunk_is_free.store(true);
  pool.load()->give_back(chunk);
}

bool holds_pool_chunk(const Writer& writer) {
  return writer.reading != nullptr && writer.reading != &writer.own_chunk;
}

void continue_in(Writer& writer, Chunk& chunk, std::size_t capacity) {
  chunk.window = writer.window;
  chunk.thread = writer.thread;
  auto& link = writer.chunk != nullptr ? writer.chunk->next : writer.first_chunk;
  link.store(&chunk, std::memory_order_release);
  writer.chunk = &chunk;
  writer.position = chunk.data;
  writer.room = capacity - writer.depth() * Writer::end_size;
  if (writer.top != 0) return;
  writer.top = std::uint64_t{Buffer::new_serial()} << 32;
  writer.older_serials.clear();
  describe_thread(writer);
}

std::size_t drain_writer(Writer& writer, const Buffer::Reader& read) {
  if (writer.reading == nullptr) {
    Chunk* first = writer.first_chunk.exchange(nullptr, std::memory_order_acquire);
    if (first == nullptr || first->window != last_window) return 0;
    writer.reading = first;
    writer.read_position = first->data;
  }
  std::size_t total = 0;
  // Bounded, so that one fast writer cannot keep the drain from the others. A chain can hold the
  // whole pool and the writer's own chunk.
  for (std::size_t left = pool.load()->size() + 1; left > 0; --left) {
    Chunk* chunk = writer.reading;
    Chunk* next = chunk->next.load(std::memory_order_acquire);  // read first: then `end` is final
    const char* end = chunk->committed.load(std::memory_order_acquire);
    const std::string_view bytes(writer.read_position, end);
    if (!bytes.empty()) read(chunk->thread, bytes);
    total += bytes.size();
    writer.read_position = end;
    if (next == nullptr) break;
    writer.reading = next;
    writer.read_position = next->data;
    if (chunk != &writer.own_chunk) total += chunk->data + Chunk::capacity - end;
    give_back(writer, chunk);
  }
  return total;
}

}  // namespace

std::string_view fit_name(std::string_view name, std::string& storage) noexcept {
  if (name.size() <= max_name_bytes) return name;
  try {
    storage = name.substr(0, max_name_bytes - 16);
    storage += "...#" + std::to_string(crc32(name));
    return storage;
  } catch (const std::bad_alloc&) {
    return name.substr(0, max_name_bytes);
  }
}

Writer* Buffer::claim_writer() noexcept {
  Writer* claimed = nullptr;
  for (Writer* writer = writers.load(std::memory_order_acquire);
       writer != nullptr && claimed == nullptr && free_writers > 0; writer = writer->next_writer) {
    if (!writer->owned.load(std::memory_order_relaxed) &&
        !writer->owned.exchange(true, std::memory_order_acquire)) {
      claimed = writer;
      --free_writers;
    }
  }
  if (claimed == nullptr) {
    const LibraryCall library_call;
    claimed = new (std::nothrow) Writer;
    if (claimed == nullptr) return nullptr;
    claimed->next_writer = writers.load(std::memory_order_relaxed);
    while (!writers.compare_exchange_weak(claimed->next_writer, claimed)) {
    }
  }
  host_tsan::acquire(claimed);
  claimed->thread = this_thread_id();
  claimed->room = 0;
  claimed->top = 0;

  // A key's destructor runs after those of thread_local objects, which may still record.
  static pthread_key_t key;
  static const bool has_key = pthread_key_create(&key, release_writer) == 0;
  if (has_key) pthread_setspecific(key, claimed);
  return thread_writer = claimed;
}

void Buffer::release_writer(void* released) noexcept {
  auto& writer = *static_cast<Writer*>(released);
  {
    const Busy busy(writer);
    if (writer.depth() > 0 && writer.window == window() && make_room(writer, writer.window, 0)) {
      while (writer.depth() > 0) writer.put_end(ScopeCut{{HostClock::now()}});
    }
  }
  thread_writer = nullptr;
  host_tsan::release(&writer);
  writer.owned.store(false, std::memory_order_release);
  ++free_writers;
}

bool Buffer::find_room(Writer& writer, WindowId window, std::size_t size) noexcept {
  if (window == WindowId::none) return false;
  const bool lost_chunk =
      writer.tenure.exchange(Writer::Tenure::held) == Writer::Tenure::taken_back;
  if (lost_chunk || writer.window != window) {
    writer.chunk = nullptr;
    writer.room = 0;
  }
  if (writer.window != window) {
    const auto origin = HostClock::counter_origin();
    writer.window = window;
    writer.uses_counter = origin && Mirror::installed() == nullptr;
    writer.counter_origin = origin.value_or(0);
    writer.top = 0;
  }
  writer.chunk_window.store(window, std::memory_order_relaxed);
  writer.counter_window.store(writer.uses_counter ? window : Writer::no_window,
                              std::memory_order_relaxed);

  const bool is_new_thread = writer.top == 0;
  if ((writer.chunk == nullptr || is_new_thread) && writer.own_chunk_is_free.exchange(false)) {
    writer.own_chunk.clear();
    continue_in(writer, writer.own_chunk, Writer::own_capacity);
  }
  if (writer.room >= size) return true;
  ChunkPool* source = pool.load(std::memory_order_acquire);
  if (Chunk* chunk = source != nullptr && source->window == window ? source->take() : nullptr)
    continue_in(writer, *chunk, Chunk::capacity);
  return writer.room >= size;
}

StringId Buffer::define_name(WindowId window, detail::Site& site, const char* name,
                             bool is_call) noexcept {
  std::string storage;
  const StringId id{new_id()};
  if (!append(window, StringDef{id, fit_name(name, storage)})) return StringId::none;
  if (is_call) append(window, role_of(name));
  __atomic_store_n(&site.key, (std::uint64_t{raw(window)} << 32) | raw(id), __ATOMIC_RELEASE);
  return id;
}

void Buffer::count_loss(WindowId window, LossCause cause) noexcept {
  if (window != WindowId::none && window == Buffer::window()) {
    losses[raw(cause)].fetch_add(1, std::memory_order_relaxed);
  }
}

void Buffer::reserve(std::size_t bytes) {
  const std::size_t chunks = bytes / Chunk::capacity;
  if (pool.load() != nullptr && pool.load()->size() == chunks) return;
  membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED);
  delete pool.exchange(new ChunkPool(chunks));
}

WindowId Buffer::open() {
  last_window = static_cast<WindowId>(raw(last_window) + 1);
  take_losses();
  threads_hold_pool = false;
  next_id = 1;
  first_serial = next_serial.load();
  pool.load()->window = last_window;
  open_window = last_window;
  return last_window;
}

std::size_t Buffer::drain(const Reader& read) {
  std::size_t total = 0;
  std::size_t held = 0;
  for_each_writer([&](Writer& writer) {
    const std::size_t size = drain_writer(writer, read);
    total += size;
    held += holds_pool_chunk(writer) ? 1 : 0;
    writer.is_idle = size == 0;
  });
  const std::size_t chunks = pool.load()->size();
  constexpr std::size_t many_threads = 16;
  threads_hold_pool = held >= std::max(chunks - chunks / 4, many_threads);
  // The fence interrupts every running thread, so it is not worth a few chunks.
  if (held > chunks / 4 && window() != WindowId::none) reclaim_idle_chunks();
  return total;
}

// As in wait_for_writers, the fence lets us see a thread that got in before its admission was
// withdrawn. One that comes later goes through find_room, and `tenure` decides who has the chunk.
void Buffer::reclaim_idle_chunks() {
  const auto is_candidate = [](const Writer& writer) {
    return writer.is_idle && holds_pool_chunk(writer) && writer.own_chunk_is_free;
  };
  bool any = false;
  for_each_writer([&](Writer& writer) {
    if (!is_candidate(writer)) return;
    writer.tenure = Writer::Tenure::in_doubt;
    writer.chunk_window = writer.counter_window = Writer::no_window;
    any = true;
  });
  if (!any) return;
  fence_all_threads();
  for_each_writer([&](Writer& writer) {
    auto expected = Writer::Tenure::in_doubt;
    if (is_candidate(writer) && !writer.busy && writer.chunk_window == Writer::no_window &&
        writer.counter_window == Writer::no_window && writer.reading->next == nullptr &&
        writer.reading->committed == writer.read_position &&
        writer.tenure.compare_exchange_strong(expected, Writer::Tenure::taken_back))
      give_back(writer, std::exchange(writer.reading, nullptr));
  });
}

std::vector<Loss> Buffer::take_losses() {
  std::vector<Loss> taken;
  for (std::size_t cause = 0; cause < losses.size(); ++cause) {
    if (losses[cause].load(std::memory_order_relaxed) == 0) continue;
    Loss& loss = taken.emplace_back(
        Loss{SourceId::core, static_cast<LossCause>(cause), losses[cause].exchange(0)});
    if (loss.cause == LossCause::buffer_full && threads_hold_pool) loss.cause = LossCause::threads;
  }
  return taken;
}

// A writer sets `busy` and then reads the window; close clears the window and then reads `busy`.
// With a fence between the two steps on both sides, one of them sees the other.
bool Buffer::wait_for_writers() {
  fence_all_threads();
  const auto deadline = std::chrono::steady_clock::now() + 5s;
  bool quiet = true;
  for_each_writer([&](Writer& writer) {
    while (quiet && writer.busy.load(std::memory_order_acquire)) {
      std::this_thread::sleep_for(20us);
      quiet = std::chrono::steady_clock::now() < deadline;
    }
  });
  return quiet;
}

void Buffer::close(const Reader& read) {
  open_window = WindowId::none;
  struct Reclaim {
    bool reusable = false;
    ~Reclaim() {
      for_each_writer([&](Writer& writer) {
        if (reusable && writer.reading != nullptr) give_back(writer, writer.reading);
        writer.reading = nullptr;
      });
      // A thread suspended inside an append may yet write to the pool, so the pool is leaked.
      if (!reusable) abandon_pool();
    }
  } reclaim;
  const bool quiet = wait_for_writers();
  drain(read);
  reclaim.reusable = quiet;
}

void Buffer::reset_after_fork() noexcept {
  open_window = WindowId::none;
  abandon_pool();  // some of its chunks belong to threads that do not exist here
  for_each_writer([](Writer& writer) {
    writer.busy = false;
    if (&writer != thread_writer && writer.owned.exchange(false)) ++free_writers;
    writer.first_chunk = nullptr;
    writer.own_chunk_is_free = true;
    writer.reading = nullptr;
  });
  if (thread_writer != nullptr) thread_writer->thread = this_thread_id();
}

}  // namespace gpuprof::core
