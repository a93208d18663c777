// The process's life cycle. Every fork handler and exit handler of gpuprof is registered here.
#pragma once

#include <atomic>

namespace gpuprof::core {

/// What a forked child resets, in this order. Only the forking thread exists there and any lock may
/// be held, so a handler only stores to atomics, and leaks the state that it replaces.
enum class ForkStep {
  nvtx_export,
  process_recording,
  recorder,
  nvtx_import,
  always_on,
  task_scopes,
  count
};

/// Each step has one handler, so repeated calls are harmless.
void run_in_forked_child(ForkStep step, void (*handler)()) noexcept;

/// `before` runs in a thread that is about to fork. Only the first call has an effect. It is for
/// call stacks, which take locks of the dynamic loader that a child would otherwise inherit.
void run_around_fork(void (*before)(), void (*after_in_parent)(),
                     void (*after_in_child)()) noexcept;

/// A vendor's library, or a part of one that starts later, that has exit handlers of its own.
enum class Vendor { none, cuda, opencl, rocm, cupti_line_tables, count };

/// Exit handlers run in reverse order of registration, and ours must stop using a vendor's library
/// before its own handlers tear it down. So a step is registered after the libraries that it uses
/// have started, and again when another starts. The order at exit is:
///   1. the step given to `run_as_main_thread_exits`;
///   2. the steps below, the latest registration first, among the vendors' and the program's own.
/// A handler may therefore run several times.
enum class ExitStep {
  /// Ends a streamed window of the program's. Registered after its first call has attached.
  program_window,
  /// Registered at the mode's start, and again once a window has loaded CUPTI.
  always_on,
  /// Registered at load, and again as each vendor starts. It also runs at quick_exit, and before
  /// _exit and _Exit, which skip exit handlers: that is how Python's worker processes end.
  process_recording,
  /// Refuses further calls into CUPTI's profiler, once that has started. `process_recording` runs
  /// just before it, to read the last counters.
  hardware_counters,
  count,
};

/// Registers `handler` ahead of the handlers that exist by now, once for each step and vendor.
/// `before_immediate_exit`, if given, runs before _exit and _Exit in the objects loaded by now, and
/// so perhaps in a signal handler or in the child of a vfork.
void run_at_exit(ExitStep step, void (*handler)(), Vendor started = Vendor::none,
                 void (*before_immediate_exit)() noexcept = nullptr) noexcept;

/// The main thread's thread_local objects are destroyed before any exit handler runs, even one that
/// another thread is registering at that moment. Does nothing on other threads.
void run_as_main_thread_exits(void (*handler)());

/// How a backend notifies the recording of the whole process of what the program is doing. Without
/// such a recording, the pointers are null.
struct ProcessListener {
  /// The program is starting this vendor's API or, with `none`, is using gpuprof itself.
  static inline std::atomic<void (*)(Vendor vendor) noexcept> on_use{nullptr};
  /// The program has called the vendor's own profiler start or stop.
  static inline std::atomic<void (*)(bool start) noexcept> on_profiler_call{nullptr};

  /// While this is not 0, a vendor's driver may be starting, and must not be called or waited for.
  static inline std::atomic<int> notifications_in_progress{0};

  static bool installed() { return on_profiler_call.load() != nullptr; }

  static void notify_use(Vendor vendor) {
    const auto listener = on_use.load();
    if (listener == nullptr) return;
    ++notifications_in_progress;
    listener(vendor);
    --notifications_in_progress;
  }
};

}  // namespace gpuprof::core
