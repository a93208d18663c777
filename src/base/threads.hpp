// The process's threads, and those that gpuprof adds.
#pragma once

#include <sched.h>

#include <csignal>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace gpuprof::inline base {

/// The id that the kernel gives a thread.
enum class ThreadId : std::uint32_t { none = 0 };

/// As gettid, which glibc lacks before 2.30.
ThreadId this_thread_id() noexcept;

struct SystemThread {
  ThreadId id;
  std::string name;

  bool is_ours() const { return name.starts_with("gpuprof:"); }
};

/// The system's name for a thread of this process; empty once it has exited.
std::string system_thread_name(ThreadId thread);

/// Whether a thread of this process is running or waits for a core. True if that cannot be read.
bool may_be_running(ThreadId thread);

/// Whether the calling thread was started by start_thread.
bool on_our_thread();

/// The process's threads, oldest first. Empty if /proc cannot be read.
std::vector<SystemThread> list_threads();

/// Whether the program's threads have all ended, so that only ours keep the process alive.
bool only_our_threads_left();

/// Blocks the listed signals on this thread for its lifetime, or all of them if none is listed.
class SignalsBlocked {
 public:
  explicit SignalsBlocked(std::initializer_list<int> only = {});
  SignalsBlocked(const SignalsBlocked&) = delete;
  SignalsBlocked& operator=(const SignalsBlocked&) = delete;
  ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &previous_, nullptr); }

 private:
  sigset_t previous_{};
};

/// Takes a blocked signal if it is pending, so that it is never delivered. It keeps errno.
void discard_signal(int signal);

/// Starts a detached thread named "gpuprof:NAME" that takes no signals. Throws std::system_error.
void start_thread(const char* name, std::function<void()> body);

/// Saves the CPU affinity, so that our threads do not inherit a core that the program pins later.
void remember_cores();

/// Gives the calling thread the saved affinity for its lifetime, so that threads which a vendor's
/// library starts from it inherit that affinity.
class Unpinned {
 public:
  Unpinned();
  Unpinned(const Unpinned&) = delete;
  Unpinned& operator=(const Unpinned&) = delete;
  ~Unpinned();

 private:
  cpu_set_t own_{};
  bool changed_;
};

}  // namespace gpuprof::inline base
