#include "backends/cuda/writer_priority_lock.hpp"

#include <unistd.h>

#include <thread>

#include "base/cleanups.hpp"
#include "fakes/fake_cuda_driver.hpp"
#include "support/files.hpp"
#include "support/profiles.hpp"

using gpuprof::cuda::WriterPriorityLock;

namespace {

bool is_asleep(pid_t thread) {
  const std::string stat = test::read_file("/proc/self/task/" + std::to_string(thread) + "/stat");
  return stat.find(") S ") != std::string::npos;
}

/// A thread that is always inside the driver, and never sleeps unless its call is held back.
struct DriverCaller {
  explicit DriverCaller(pthread_rwlock_t& lock)
      : thread([this, &lock](const std::stop_token& stop) {
          for (id = gettid(); !stop.stop_requested(); ++calls) {
            fake_driver::lock_shared(&lock);
            pthread_rwlock_unlock(&lock);
          }
        }) {}
  std::atomic<pid_t> id{0};
  std::atomic<std::uint64_t> calls{0};
  std::jthread thread;
};

}  // namespace

TEST_CASE("the driver's lock functions are redirected only for the object's lifetime") {
  {
    const WriterPriorityLock priority;
    CHECK(fake_driver::shared_lock_function() != reinterpret_cast<void*>(pthread_rwlock_rdlock));
    CHECK(fake_driver::exclusive_lock_function() != reinterpret_cast<void*>(pthread_rwlock_wrlock));
  }
  CHECK(fake_driver::shared_lock_function() == reinterpret_cast<void*>(pthread_rwlock_rdlock));
  CHECK(fake_driver::exclusive_lock_function() == reinterpret_cast<void*>(pthread_rwlock_wrlock));
}

TEST_CASE("a waiting writer holds new readers back for a while, but never for good") {
  pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;  // it prefers readers, as the driver's does
  std::atomic<bool> written{false};
  {
    std::jthread writer;
    pthread_rwlock_rdlock(&lock);
    gpuprof::Cleanups cleanups;
    cleanups.add([&] { pthread_rwlock_unlock(&lock); });
    const DriverCaller caller(lock);
    test::wait_until([&] { return caller.calls > 0; });
    writer = std::jthread([&] {
      const WriterPriorityLock priority;
      written = fake_driver::lock_exclusively(&lock) == 0;
      pthread_rwlock_unlock(&lock);
    });
    test::wait_until([&] { return is_asleep(caller.id); });
    const std::uint64_t held_at = caller.calls;
    test::wait_until([&] { return caller.calls > held_at + 1; });
    CHECK_FALSE(written);
  }
  CHECK(written);
}
