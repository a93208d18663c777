// The three owners of a session's windows: the whole process, the program, and always-on mode.
#pragma once

#include "core/record/session/session.hpp"

namespace gpuprof::session {

/// The windows that record a whole process, as under `gpuprof run`. While it records, the program's
/// own windows go to the process's stores too. Safe from any thread.
class ProcessWindows {
 public:
  using MakeStore = std::function<std::shared_ptr<core::Store>()>;

  explicit ProcessWindows(Session& session) : session_(session) {}

  /// From now on, each window gets a store from `make_store`. Throws Error if the session is busy.
  void begin(const Options& options, MakeStore make_store);
  /// Whether to record also while the program has no window open.
  void keep_window_open(bool wanted);
  /// Attaches a backend whose API the program is starting. Returns the diagnostics that no window
  /// took, or nothing if the session stayed busy.
  std::optional<std::vector<Diagnostic>> attach_on_use(std::string_view name);
  /// What the process's store holds of the open window; null if there is none.
  CapturePtr snapshot();
  /// A window of the program's own continues, unless the process is exiting.
  void end(const core::Deadline& deadline);

  // For the session's other users, who hold its lock.

  bool recording() const { return static_cast<bool>(make_store_); }
  /// The stacks that the process's recording wants of every window.
  Stacks stacks() const { return recording() ? options_.stacks : Stacks::off; }
  bool traces_hsa() const { return recording() && options_.hsa; }
  /// Adds the process's store, if it is recording, to those of a window that is about to open.
  core::Stores with_process_store(core::Stores stores);
  /// Opens or closes the process's window as `keep_window_open` last asked, unless the program has
  /// a window open.
  void update_window(std::chrono::milliseconds stop_timeout);
  /// Starts a backend that has been attached some other way, if the process's window wants it.
  void include(core::Backend& backend);
  /// Keeps the backends that only the program selected out of the process's capture.
  void hide_unselected_sources();

 private:
  void open_window();
  /// Null unless a window is open and the process is recording it.
  std::shared_ptr<core::Store> open_store();

  Session& session_;
  Options options_;
  MakeStore make_store_;
  std::weak_ptr<core::Store> store_;  // the window owns it
  bool wants_window_ = false;
  std::vector<const core::Backend*> used_;  // those whose API the program has started
};

/// The windows that the program opens. One displaces a window of always-on mode. Inside the
/// process's window, it is a slice of that one. Safe from any thread.
class ProgramWindows {
 public:
  ProgramWindows(Session& session, ProcessWindows& process)
      : session_(session), process_(process) {}

  // As their public namesakes. Without a window, a capture holds only a diagnostic.
  Status prepare(const Options& options);
  Status start(const Options& options);
  CapturePtr snapshot(std::chrono::milliseconds wait);
  CapturePtr stop();
  Status detach();

  /// Whether the work launched so far in the window finished in time; empty without a window.
  std::optional<bool> wait_for_device(std::chrono::milliseconds timeout);

  /// Whether a window is open that goes to a file.
  bool streaming() const { return streaming_; }

 private:
  /// From the program's start to its stop, even if the process's exit closes the window earlier.
  struct Started {
    Options options;
    std::shared_ptr<core::Store> store;
    std::vector<core::Backend*> backends;
    core::Window::Fences from = {};  // where a slice begins
    bool warned_of_second_start = false;
  };

  void displace_always_on();
  void open_slice(Started& started, Attached& attached);
  void hide_other_sources(const Started& started);

  Session& session_;
  ProcessWindows& process_;
  std::optional<Started> started_;
  std::atomic<bool> streaming_{false};
};

/// The windows of always-on mode. Any other window displaces them, and `profiling()` is false in
/// them. Safe from any thread.
class BackgroundWindows {
 public:
  BackgroundWindows(Session& session, const ProcessWindows& process)
      : session_(session), process_(process) {}

  /// Validates the options, and attaches the backends that cost nothing outside a window.
  Status prepare(const Options& options);
  /// Why a backend in use could not detach after a window, or nothing.
  std::string detach_blocker(const Options& options, bool at_quiet_points);
  /// Whether a window would have to attach a backend that slows the program.
  bool needs_attach(const Options& options);
  /// False if another window is open.
  bool open(const Options& options, std::shared_ptr<core::Store> store);
  /// False if another window has displaced it.
  bool close(const core::Deadline& deadline);

  /// Whether such a backend is attached although no window is open.
  bool still_attached();
  /// Whether one of these windows has ever attached such a backend.
  bool has_attached() const { return has_attached_; }

 private:
  /// The selected backends whose API the program has started.
  std::vector<core::Backend*> in_use(const Options& options) const;

  Session& session_;
  const ProcessWindows& process_;
  std::atomic<bool> has_attached_{false};
};

/// How long an exit waits for running device work, and for the vendors' libraries beyond that.
inline constexpr std::chrono::milliseconds exit_wait_for_device{1000};
inline constexpr std::chrono::milliseconds exit_wait_for_vendors{800};
/// How much longer it waits for a capture that is still being written.
inline constexpr std::chrono::milliseconds exit_wait_for_saving{29'000};

/// A session, and the three owners of its windows.
struct Recorder {
  explicit Recorder(core::Backends backends) : session(std::move(backends)) {}

  /// Null if there is no such backend, or it offers none.
  const core::DeviceServices* devices_of(std::string_view name) const {
    core::Backend* backend = find_backend(session.backends, name);
    return backend != nullptr ? backend->parts().devices : nullptr;
  }

  Session session;
  ProcessWindows process{session};
  ProgramWindows program{session, process};
  BackgroundWindows background{session, process};
};

}  // namespace gpuprof::session
