#pragma once

#include <unistd.h>

#include <thread>

#include "core/record/session/session.hpp"

namespace gpuprof::session {

class Session::Lock {
 public:
  explicit Lock(Session& session) : session_(session), lock_(session.mutex_) {
    session.lock_holder_ = gettid();
  }

  /// For a vendor's callback, which may hold a lock that the session is waiting for, or run inside
  /// it.
  Lock(Session& session, std::chrono::milliseconds timeout)
      : session_(session), lock_(session.mutex_, std::defer_lock) {
    if (session.lock_holder_ == gettid()) return;
    for (std::chrono::milliseconds waited{0}; !lock_.try_lock() && waited < timeout; ++waited)
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    if (lock_) session.lock_holder_ = gettid();
  }

  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;
  ~Lock() {
    if (lock_) session_.lock_holder_ = 0;
  }
  explicit operator bool() const { return lock_.owns_lock(); }

  void release() {
    session_.lock_holder_ = 0;
    lock_.unlock();
  }

 private:
  Session& session_;
  std::unique_lock<std::mutex> lock_;
};

}  // namespace gpuprof::session
