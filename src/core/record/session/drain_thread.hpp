#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>

namespace gpuprof::core {

/// The drain thread: runs one task again and again. It exits after a second without one, or once
/// the program's own threads have all ended, so that it never keeps a process alive.
class DrainThread {
 public:
  /// Returns how long to pause before the next run. Must not throw.
  using Task = std::function<std::chrono::microseconds()>;

  DrainThread();
  ~DrainThread();

  /// Throws std::system_error if no thread can be made.
  void run(Task task);

  /// Removes the task, and waits for a run that is in progress.
  void pause() { run(nullptr); }

  /// The same, but gives up waiting for a run that is stuck in a vendor's library.
  void pause_within(std::chrono::milliseconds timeout);

 private:
  void loop();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::shared_ptr<const Task> task_;
  bool running_ = false;
  bool parked_ = false;
  bool quitting_ = false;
  bool alive_ = false;
};

}  // namespace gpuprof::core
