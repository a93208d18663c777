#pragma once

#include "core/record/session/process_windows.hpp"

namespace gpuprof::session {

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

}  // namespace gpuprof::session
