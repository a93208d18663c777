#include "core/record/session/drain_thread.hpp"

#include "base/threads.hpp"

namespace gpuprof::core {

DrainThread::DrainThread() {
  remember_cores();
}

DrainThread::~DrainThread() {
  std::unique_lock lock(mutex_);
  quitting_ = true;
  changed_.notify_all();
  changed_.wait(lock, [&] { return !alive_; });
}

void DrainThread::run(Task task) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return !running_; });
  if (task && !alive_) {
    start_thread("drain", [this] { loop(); });
    alive_ = true;
  }
  task_ = task ? std::make_shared<Task>(std::move(task)) : nullptr;
  if (task_ && parked_) changed_.notify_all();
}

void DrainThread::pause_within(std::chrono::milliseconds timeout) {
  std::unique_lock lock(mutex_);
  task_ = nullptr;
  changed_.wait_for(lock, timeout, [&] { return !running_; });
}

void DrainThread::loop() {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::microseconds first_interval{1000};
  auto counted_threads = Clock::now();
  std::unique_lock lock(mutex_);
  auto interval = first_interval;
  while (!changed_.wait_for(lock, interval, [&] { return quitting_; })) {
    if (const auto task = task_) {
      running_ = true;
      lock.unlock();
      interval = (*task)();
      const bool due = Clock::now() - counted_threads >= std::chrono::seconds(1);
      if (due) counted_threads = Clock::now();
      const bool alone = due && only_our_threads_left();
      lock.lock();
      running_ = false;
      changed_.notify_all();
      if (alone) break;
    } else {
      parked_ = true;
      changed_.wait_for(lock, std::chrono::seconds(1), [&] { return task_ || quitting_; });
      parked_ = false;
      if (!task_) break;
      interval = first_interval;
    }
  }
  alive_ = false;
  changed_.notify_all();
}

}  // namespace gpuprof::core
