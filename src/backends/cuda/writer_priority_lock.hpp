#pragma once

namespace gpuprof::cuda {

/// Subscribing to CUPTI write-locks a driver lock that every CUDA call read-locks, and that prefers
/// readers. A few threads that are always inside CUDA starve the writer (driver 580). While this
/// object's thread waits for that lock, new readers are blocked for the last 30 ms of every 100.
/// Only one such object may exist at a time.
class WriterPriorityLock {
 public:
  WriterPriorityLock();
  WriterPriorityLock(const WriterPriorityLock&) = delete;
  WriterPriorityLock& operator=(const WriterPriorityLock&) = delete;
  ~WriterPriorityLock();
};

}  // namespace gpuprof::cuda
