#pragma once

#include <mutex>
#include <optional>

#include "base/threads.hpp"
#include "core/record/session/backend_set.hpp"
#include "core/record/session/drain_thread.hpp"
#include "core/record/session/window.hpp"

namespace gpuprof::session {

using CapturePtr = std::shared_ptr<const core::Capture>;

/// What the three owners of windows share: the backends, the drain thread, at most one open window,
/// and the lock that guards them. The buffer is global, so only one session may record at a time.
class Session {
 public:
  /// Whom the open window serves. A window of the program's can lie inside the process's.
  enum class Owner { none, program, process, process_and_program, always_on };

  class Lock {
   public:
    explicit Lock(Session& session);
    /// For a vendor's callback, which may hold a lock that the session is waiting for, or run
    /// inside a call of the session's. Fails at once in the second case.
    Lock(Session& session, std::chrono::milliseconds timeout);
    ~Lock() { release(); }

    explicit operator bool() const { return lock_.owns_lock(); }
    void release();

   private:
    Session& session_;
    std::unique_lock<std::mutex> lock_;
  };

  explicit Session(core::Backends list) : backends(std::move(list)) {}
  ~Session();

  // These need the lock.

  /// Calibrates the clock, and reserves the buffer unless a window is using it.
  void set_up(const Options& options);
  /// Validates the options, sets up, and attaches each selected backend that passes the filter.
  Attached attach(const Options& options, const std::function<bool(core::Backend&)>& filter = {});
  void open_window(Owner opener, const Options& options, core::Stores stores, Attached& attached);
  /// Starts them in the open window. A failure degrades the status.
  void add_backends(Attached& attached);
  void close_window(const core::Deadline& deadline);
  /// Null if none is open.
  core::Window* window() { return window_ ? &*window_ : nullptr; }

  Owner owner = Owner::none;

  // These do not need the lock.

  /// Ends background work for good, before the vendors' libraries shut down at exit.
  void halt() noexcept;
  /// In a forked child: stops recording. The object must then be neither used nor destroyed.
  void abandon_after_fork() noexcept;

  const core::Backends backends;

 private:
  std::mutex mutex_;
  std::atomic<ThreadId> lock_holder_{ThreadId::none};
  std::optional<core::Window> window_;
  std::optional<core::DrainThread> drain_thread_;
  std::atomic<bool> has_drain_thread_{false};  // for halt, which must not wait for the lock
};

/// A capture of no window that holds one error.
CapturePtr capture_of_error(std::string_view code, std::string_view message, std::string_view fix);

}  // namespace gpuprof::session
