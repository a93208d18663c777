#include "core/ticker.hpp"

#include <pthread.h>

#include <csignal>
#include <thread>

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
  std::unique_lock lock(mutex_);
  quitting_ = true;
  changed_.notify_all();
  changed_.wait(lock, [&] { return !alive_; });
}

void Ticker::run(Task task) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return !running_; });
  if (task && !alive_) {
    const AllSignalsBlocked blocked;
    std::thread thread([this] { loop(); });
    pthread_setaffinity_np(thread.native_handle(), sizeof cores_, &cores_);
    thread.detach();  // when it leaves for lack of work, nobody is there to join it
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
      changed_.wait_for(lock, std::chrono::seconds(1), [&] { return task_ || quitting_; });
      parked_ = false;
      if (!task_) break;
      pause = first_pause;
    }
  }
  alive_ = false;
  changed_.notify_all();
}

}  // namespace gpuprof::core
