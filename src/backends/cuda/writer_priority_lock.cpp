#include "backends/cuda/writer_priority_lock.hpp"

#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <thread>

#include "base/library_call.hpp"
#include "base/threads.hpp"
#include "core/inject/got_hooks.hpp"
#include "core/record/host_clock.hpp"

namespace gpuprof::cuda {
namespace {

using Lock = int (*)(pthread_rwlock_t*);

constexpr std::int64_t period_ns = 100'000'000;
constexpr std::int64_t block_ns = 30'000'000;

std::atomic<ThreadId> writer{ThreadId::none};
std::atomic<pthread_rwlock_t*> wanted{nullptr};
std::atomic<std::int64_t> wanted_since_ns{0};

int lock_exclusively(pthread_rwlock_t* lock) {
  if (writer != this_thread_id()) return pthread_rwlock_wrlock(lock);
  wanted_since_ns = monotonic_ns();
  wanted = lock;
  const int result = pthread_rwlock_wrlock(lock);
  wanted = nullptr;
  return result;
}

// Readers are blocked only for a while, so one that another reader waits for cannot deadlock.
int lock_shared(pthread_rwlock_t* lock) {
  while (lock == wanted && (monotonic_ns() - wanted_since_ns) % period_ns >= period_ns - block_ns) {
    const LibraryCall library_call;
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
  return pthread_rwlock_rdlock(lock);
}

void set_locks(Lock exclusive, Lock shared) {
  core::hook_got_entry("libcuda.so", "pthread_rwlock_wrlock", reinterpret_cast<void*>(exclusive));
  core::hook_got_entry("libcuda.so", "pthread_rwlock_rdlock", reinterpret_cast<void*>(shared));
}

}  // namespace

WriterPriorityLock::WriterPriorityLock() {
  writer = this_thread_id();
  set_locks(lock_exclusively, lock_shared);
}

WriterPriorityLock::~WriterPriorityLock() {
  set_locks(pthread_rwlock_wrlock, pthread_rwlock_rdlock);
  writer = ThreadId::none;
}

}  // namespace gpuprof::cuda
