#pragma once

#include <sched.h>

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>

namespace gpuprof::core {

/// The drain thread: runs one task again and again. After a second without one it exits, so that it
/// never keeps a process alive whose own threads have all ended.
class Ticker {
 public:
  /// Returns how long to pause before the next run. Must not throw.
  using Task = std::function<std::chrono::microseconds()>;

  Ticker();
  Ticker(const Ticker&) = delete;
  Ticker& operator=(const Ticker&) = delete;
  ~Ticker();

  /// Throws std::system_error if no thread can be made.
  void run(Task task);

  /// Waits for a run in progress; no other follows.
  void rest() { run(nullptr); }

 private:
  void loop();

  std::mutex mutex_;
  std::condition_variable changed_;
  Task task_;
  bool running_ = false;
  bool parked_ = false;
  bool quitting_ = false;
  bool alive_ = false;
  cpu_set_t cores_{};
};

}  // namespace gpuprof::core
