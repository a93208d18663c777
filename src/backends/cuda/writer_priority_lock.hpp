#pragma once

namespace gpuprof::cuda {

/// Subscribing to CUPTI needs a lock of the driver's that every CUDA call holds shared, and that
/// prefers its readers. With a few threads that are always inside CUDA, it is never free (driver
/// 580). While this object lives and its thread has waited for that lock in vain, new calls are
/// held up for a few milliseconds now and then. One at a time.
class WriterPriorityLock {
 public:
  WriterPriorityLock();
  WriterPriorityLock(const WriterPriorityLock&) = delete;
  WriterPriorityLock& operator=(const WriterPriorityLock&) = delete;
  ~WriterPriorityLock();
};

}  // namespace gpuprof::cuda
