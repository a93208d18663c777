#include "base/threads.hpp"

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <thread>

#include "base/library_call.hpp"

namespace gpuprof::inline base {
namespace {

const cpu_set_t& first_cores() {
  static const cpu_set_t cores = [] {
    cpu_set_t allowed{};
    sched_getaffinity(0, sizeof allowed, &allowed);
    return allowed;
  }();
  return cores;
}

thread_local bool started_by_us = false;

std::string folder_of(ThreadId thread) {
  return "/proc/self/task/" + std::to_string(static_cast<std::uint32_t>(thread));
}

/// The letter that `ps` shows, such as R or S; 0 if it cannot be read.
char state_of(ThreadId thread) {
  std::string line;
  std::getline(std::ifstream(folder_of(thread) + "/stat"), line);
  const std::size_t name_end = line.rfind(") ");
  return name_end != std::string::npos ? line[name_end + 2] : '\0';
}

}  // namespace

SignalsBlocked::SignalsBlocked(std::initializer_list<int> only) {
  sigset_t blocked;
  only.size() == 0 ? sigfillset(&blocked) : sigemptyset(&blocked);
  for (const int signal : only) sigaddset(&blocked, signal);
  pthread_sigmask(SIG_BLOCK, &blocked, &previous_);
}

ThreadId this_thread_id() noexcept {
  return static_cast<ThreadId>(syscall(SYS_gettid));
}

std::string system_thread_name(ThreadId thread) {
  std::ifstream file(folder_of(thread) + "/comm");
  std::string name;
  std::getline(file, name);
  return name;
}

bool may_be_running(ThreadId thread) {
  const char state = state_of(thread);
  return state != 0 ? state == 'R'
                    : syscall(SYS_tgkill, getpid(), static_cast<pid_t>(thread), 0) == 0;
}

bool on_our_thread() {
  return started_by_us;
}

std::vector<SystemThread> list_threads() {
  std::vector<SystemThread> threads;
  std::error_code error;
  for (std::filesystem::directory_iterator entry("/proc/self/task", error), end;
       !error && entry != end; entry.increment(error)) {
    const auto id = static_cast<ThreadId>(std::atol(entry->path().filename().c_str()));
    threads.push_back({id, system_thread_name(id)});
  }
  if (error) threads.clear();
  return threads;
}

bool only_our_threads_left() {
  try {
    // The main thread stays listed after pthread_exit, as a zombie.
    return state_of(static_cast<ThreadId>(getpid())) == 'Z' &&
           std::ranges::all_of(list_threads(), [](const SystemThread& thread) {
             return thread.is_ours() || thread.id == static_cast<ThreadId>(getpid());
           });
  } catch (const std::bad_alloc&) {
    return false;
  }
}

void remember_cores() {
  first_cores();
}

Unpinned::Unpinned()
    : changed_(sched_getaffinity(0, sizeof own_, &own_) == 0 && !CPU_EQUAL(&own_, &first_cores()) &&
               sched_setaffinity(0, sizeof own_, &first_cores()) == 0) {}

Unpinned::~Unpinned() {
  if (changed_) sched_setaffinity(0, sizeof own_, &own_);
}

void discard_signal(int signal) {
  const int cause = errno;
  sigset_t raised;
  sigemptyset(&raised);
  sigaddset(&raised, signal);
  const timespec no_wait{};
  sigtimedwait(&raised, nullptr, &no_wait);
  errno = cause;
}

void start_thread(const char* name, std::function<void()> body) {
  // The new thread inherits the mask, so it never takes a signal meant for the application.
  const SignalsBlocked blocked;
  std::thread([title = std::string("gpuprof:") + name, cores = first_cores(),
               body = std::move(body)] {
    pthread_setname_np(pthread_self(), title.c_str());
    sched_setaffinity(0, sizeof cores, &cores);
    started_by_us = true;
    const LibraryCall library_call;
    body();
  }).detach();
}

}  // namespace gpuprof::inline base
