#pragma once

#include <chrono>
#include <memory>
#include <mutex>
#include <vector>

#include "backends/backend.hpp"
#include "core/capture/preamble.hpp"
#include "core/capture/store.hpp"

namespace gpuprof::core {

/// One recording from start to stop: it drives the backends and drains the buffer into stores.
/// `tick` may run beside any other call but `close`; the others come one at a time.
class Window {
 public:
  using Fences = std::vector<Fence>;  // by fenced backend; a missing one is the beginning

  /// Opens the buffer, which must be reserved. Only a `shared` window can take stores later.
  Window(Options options, Stores stores, bool shared);
  ~Window();

  /// Starts a backend, unless it has been started. Returns the cause of a failure, or nothing.
  std::string add_backend(Backend& backend);

  /// Makes the store's readers ignore some of the backends that have been started.
  void hide_sources(Store& store, const std::function<bool(const Backend&)>& hidden);

  /// Starts recording scopes. The window's time counts from here.
  void start();

  /// One round of background work. Returns how long to pause before the next.
  std::chrono::microseconds tick() noexcept;

  void diagnose(const Diagnostic& diagnostic) const { Journal::note(id_, record_of(diagnostic)); }

  /// The store gets the definitions so far, and every later block. Returns the current fences.
  Fences add_store(const std::shared_ptr<Store>& store);
  void remove_store(const Store& store);

  struct Waited {
    Fences to;
    bool complete = false;
  };
  /// Waits, up to the deadline, for the work launched since `from`, while recording continues.
  Waited wait_for_launched(const Fences& from, const Deadline& deadline);

  using Reading = std::function<std::shared_ptr<const Capture>()>;

  /// Waits as `wait_for_launched` does. The returned function needs no lock, and builds a capture
  /// of what the store held at that point. If this is its `last` read, the store is removed.
  Reading read(Store& reader, const Fences& from, const Deadline& deadline, bool last);

  /// Runs `use` while no block is being stored.
  template <class Use>
  auto with_stores(Use&& use) {
    const std::lock_guard lock(draining_);
    return use();
  }

  /// Stops recording and waits, up to the deadline, for the device. Ticks may go on meanwhile.
  void stop(const Deadline& deadline);

  /// Call once no tick can run any more.
  void close();

  /// Grows as windows that have stopped store their remaining records. By this, an exit tells a
  /// slow disk from a library that hangs. Safe in a signal handler.
  static std::uint64_t closing_progress() { return closing_progress_.load(); }

 private:
  struct FencedBackend {
    Backend& backend;
    CompletionFences& fences;
  };

  /// Calls `step`. An exception becomes a diagnostic, whose message is returned.
  template <class Step>
  std::string guarded(Backend& backend, Step&& step);
  Fences insert_fences(bool urgent);
  enum class Flush { never, lazily, urgently };
  bool is_complete(const Fences& from, const Fences& to, Flush flush);
  std::optional<Stamp> poll_backends(bool live);
  void pair_host_clock();
  void store(ThreadId thread, std::string_view records);
  void store_drained(ThreadId thread, std::string_view records);
  void store_notes();
  std::size_t drain();

  Options options_;
  WindowId id_;
  std::atomic<std::int64_t> last_pair_ns_{0};
  std::atomic<bool> closing_{false};
  static inline std::atomic<std::uint64_t> closing_progress_{0};

  std::mutex polling_;
  std::vector<Backend*> backends_;
  std::vector<FencedBackend> fenced_;
  std::vector<const Backend*> sources_;  // also those that failed to start
  bool stopped_ = false;
  std::optional<std::pair<Stamp, Fences>> pending_watermark_;
  std::int64_t last_fence_ns_ = 0;

  std::mutex draining_;
  Stores stores_;
  std::optional<Preamble> preamble_;
  int watermarks_due_ = 0;
};

}  // namespace gpuprof::core
