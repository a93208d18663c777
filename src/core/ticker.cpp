#include "core/ticker.hpp"

#include <pthread.h>

#include <csignal>

namespace gpuprof::core {
namespace {

constexpr std::chrono::microseconds first_pause{1000};

/// A new thread inherits the mask, and so never takes a signal that is meant for the application.
class AllSignalsBlocked {
 public:
  AllSignalsBlocked() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous_);
  }
  AllSignalsBlocked(const AllSignalsBlocked&) = delete;
  AllSignalsBlocked& operator=(const AllSignalsBlocked&) = delete;
  ~AllSignalsBlocked() { pthread_sigmask(SIG_SETMASK, &previous_, nullptr); }

 private:
  sigset_t previous_{};
};

}  // namespace

// A thread that the program pins later must not pass its one core on to the drain.
Ticker::Ticker() {
  sched_getaffinity(0, sizeof cores_, &cores_);
}

Ticker::~Ticker() {
  {
    const std::lock_guard lock(mutex_);
    quitting_ = true;
  }
  changed_.notify_all();
  if (thread_.joinable()) thread_.join();
}

void Ticker::run(Task task) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return !running_; });
  if (task && !alive_) {
    if (thread_.joinable()) thread_.join();
    const AllSignalsBlocked blocked;
    thread_ = std::thread([this] { loop(); });
    pthread_setaffinity_np(thread_.native_handle(), sizeof cores_, &cores_);
    alive_ = true;
  }
  task_ = std::move(task);
  if (task_ && parked_) changed_.notify_all();
}

void Ticker::loop() {
  pthread_setname_np(pthread_self(), "gpuprof");
  std::unique_lock lock(mutex_);
  auto pause = first_pause;
  while (!changed_.wait_for(lock, pause, [&] { return quitting_; })) {
    if (task_) {
      running_ = true;
      lock.unlock();
      pause = task_();
      lock.lock();
      running_ = false;
      changed_.notify_all();
    } else {
      parked_ = true;
      alive_ = changed_.wait_for(lock, std::chrono::seconds(1), [&] { return task_ || quitting_; });
      parked_ = false;
      if (!alive_) return;
      pause = first_pause;
    }
  }
}

}  // namespace gpuprof::core
