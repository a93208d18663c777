#include "core/record/life_cycle.hpp"

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

#include "base/threads.hpp"
#include "core/inject/got_hooks.hpp"

namespace gpuprof::core {
namespace {

/// A value for each enumerator before `count`.
template <class Enum, class Value>
struct ByEnum : std::array<Value, static_cast<std::size_t>(Enum::count)> {
  Value& of(Enum key) { return (*this)[static_cast<std::size_t>(key)]; }
};

using Handler = std::atomic<void (*)()>;

// Constant-initialised, since the library's constructors register handlers.
constinit ByEnum<ForkStep, Handler> fork_handlers{};
constinit ByEnum<ExitStep, Handler> exit_handlers{};
constinit ByEnum<ExitStep, ByEnum<Vendor, std::atomic<bool>>> registered{};
std::atomic<void (*)() noexcept> immediate_exit_handler{nullptr};
std::atomic<ThreadId> exiting_thread{ThreadId::none};

void run_if_set(const Handler& handler) {
  if (const auto function = handler.load()) function();
}

void stop_recording_and_counters() {
  run_if_set(exit_handlers.of(ExitStep::process_recording));
  run_if_set(exit_handlers.of(ExitStep::hardware_counters));
}

[[noreturn]] void hooked_exit(int status) {
  // In a program that is not position-independent, our own call of _exit can lead back here.
  if (exiting_thread.exchange(this_thread_id()) == this_thread_id())
    syscall(SYS_exit_group, status);
  immediate_exit_handler.load()();
  _exit(status);
}

}  // namespace

void run_in_forked_child(ForkStep step, void (*handler)()) noexcept {
  fork_handlers.of(step) = handler;
  [[maybe_unused]] static const int result = pthread_atfork(nullptr, nullptr, [] {
    for (const Handler& each : fork_handlers) run_if_set(each);
  });
}

void run_around_fork(void (*before)(), void (*after_in_parent)(),
                     void (*after_in_child)()) noexcept {
  [[maybe_unused]] static const int result =
      pthread_atfork(before, after_in_parent, after_in_child);
}

void run_at_exit(ExitStep step, void (*handler)(), Vendor started,
                 void (*before_immediate_exit)() noexcept) noexcept {
  if (registered.of(step).of(started).exchange(true)) return;
  exit_handlers.of(step) = handler;
  std::atexit(step == ExitStep::hardware_counters ? stop_recording_and_counters : handler);
  if (before_immediate_exit == nullptr) return;
  std::at_quick_exit(handler);
  immediate_exit_handler = before_immediate_exit;
  // Preloading a library would do the same, but to every program of a run, and it breaks those that
  // bring a newer C++ runtime or AddressSanitizer.
  for (const char* name : {"_exit", "_Exit"})
    hook_got_entry("", name, reinterpret_cast<void*>(hooked_exit));
}

void run_as_main_thread_exits(void (*handler)()) {
  struct AtThreadExit {
    void (*run)();
    ~AtThreadExit() { run(); }
  };
  if (this_thread_id() != static_cast<ThreadId>(getpid())) return;
  thread_local const AtThreadExit at_thread_exit{handler};
}

}  // namespace gpuprof::core
