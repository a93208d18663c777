#pragma once

#include "core/record/session/process_windows.hpp"

namespace gpuprof::session {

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

}  // namespace gpuprof::session
