#include "base/serial_executor.hpp"

#include <condition_variable>
#include <deque>
#include <mutex>

#include "base/library_call.hpp"
#include "base/threads.hpp"

namespace gpuprof::inline base {

struct SerialExecutor::State {
  std::mutex mutex;
  std::condition_variable changed;
  std::deque<std::function<void()>> tasks;  // the first may be running
  bool alive = false;

  void work() {
    std::unique_lock lock(mutex);
    while (changed.wait_for(lock, std::chrono::seconds(1), [&] { return !tasks.empty(); })) {
      const std::function<void()> task = std::move(tasks.front());
      lock.unlock();
      task();
      lock.lock();
      tasks.pop_front();
      changed.notify_all();
    }
    alive = false;
  }
};

SerialExecutor::SerialExecutor(const char* name) : name_(name), state_(std::make_shared<State>()) {}

void SerialExecutor::post(std::function<void()> task) {
  const std::lock_guard lock(state_->mutex);
  if (!state_->alive) start_thread(name_, [state = state_] { state->work(); });
  state_->alive = true;
  state_->tasks.push_back(std::move(task));
  state_->changed.notify_all();
}

bool SerialExecutor::wait(std::chrono::nanoseconds timeout) const {
  const LibraryCall library_call;
  std::unique_lock lock(state_->mutex);
  const auto done = [&] { return state_->tasks.empty(); };
  return timeout.count() <= 0 ? done() : state_->changed.wait_for(lock, timeout, done);
}

}  // namespace gpuprof::inline base
