// Scopes that belong to a task (a coroutine, a generator or a green thread) and not to a thread.
//
// Such a scope is a range. Runtimes do not report their task switches, so before each API call and
// each scope gpuprof asks which task the thread is running, and joins the thread to that task's
// innermost range.
#pragma once

#include <gpuprof/scope.hpp>

#include <atomic>
#include <string_view>

namespace gpuprof::core {

class TaskScopes {
 public:
  using Task = const void*;

  static void set_current_task_function(Task (*current_task)());

  /// The Python frame that is `depth` calls out from the innermost, as a task. Null if there is
  /// none, or if the layout of this Python's frames is not known.
  static Task python_frame(std::size_t depth);

  /// Without a name, the task joins `parent`, which is then the result.
  static RangeHandle begin(Task task, const char* name, RangeHandle parent);
  static void end(Task task, RangeHandle scope);

  /// Call this on the program's thread, before a call's start is stamped. Unless the window has had
  /// a task's scope, it costs one load.
  static void follow() noexcept {
    if (are_in_use()) [[unlikely]]
      join_running_task();
  }
  static bool are_in_use() noexcept { return window_.load(std::memory_order_relaxed) != 0; }

 private:
  static void join_running_task() noexcept;

  static inline std::atomic<std::uint32_t> window_{0};  // the latest that had a task's scope
};

// For task_scopes.cpp, from scopes.cpp. These do not follow tasks.
detail::Token push_join(RangeHandle range) noexcept;
RangeHandle open_range(std::string_view name) noexcept;
bool is_open_on_this_thread(detail::Token token) noexcept;

}  // namespace gpuprof::core
