#pragma once

#include <chrono>
#include <functional>
#include <memory>

namespace gpuprof::inline base {

/// Runs tasks that may block for ever on a thread of their own, in order, so that the caller can
/// stop waiting for them. The thread exits after a second without work.
class SerialExecutor {
 public:
  /// `name` must be a literal.
  explicit SerialExecutor(const char* name);

  /// The task must not throw. Throws std::system_error if no thread can be made.
  void post(std::function<void()> task);

  /// True once every posted task has returned.
  bool wait(std::chrono::nanoseconds timeout) const;
  bool idle() const { return wait({}); }

 private:
  struct State;
  const char* name_;
  std::shared_ptr<State> state_;
};

}  // namespace gpuprof::inline base
