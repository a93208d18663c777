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

}  // namespace gpuprof::session
