#include "base/threads.hpp"

#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <thread>

namespace gpuprof::inline base {
namespace {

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

const cpu_set_t& first_cores() {
  static const cpu_set_t cores = [] {
    cpu_set_t allowed{};
    sched_getaffinity(0, sizeof allowed, &allowed);
    return allowed;
  }();
  return cores;
}

/// The main thread stays listed after pthread_exit, as a zombie.
bool main_thread_ended() {
  std::string line;
  std::getline(std::ifstream("/proc/self/stat"), line);
  const std::size_t name_end = line.rfind(')');
  return name_end != std::string::npos && line.compare(name_end, 3, ") Z") == 0;
}

}  // namespace

std::string system_thread_name(ThreadId thread) {
  std::ifstream file("/proc/self/task/" + std::to_string(static_cast<std::uint32_t>(thread)) +
                     "/comm");
  std::string name;
  std::getline(file, name);
  return name;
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
    return main_thread_ended() &&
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

void start_thread(const char* name, std::function<void()> body) {
  const AllSignalsBlocked blocked;
  std::thread([title = std::string("gpuprof:") + name, cores = first_cores(),
               body = std::move(body)] {
    pthread_setname_np(pthread_self(), title.c_str());
    sched_setaffinity(0, sizeof cores, &cores);
    body();
  }).detach();
}

}  // namespace gpuprof::inline base
