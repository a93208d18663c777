#pragma once

#include <atomic>
#include <mutex>

#include "backends/cuda/counters/counter_reader.hpp"
#include "base/serial_executor.hpp"

namespace gpuprof::cuda {

/// Holds a window's reader, and makes its blocking calls on a thread of their own. The reader stays
/// until it has finished, so that a launch which it saw begin finds it again on returning.
class CounterSlot {
 public:
  ~CounterSlot() { executor_.wait(std::chrono::hours(1)); }

  /// `watch` switches the launch callbacks on or off. `may_wait` is false inside cuInit.
  void open(const CounterReader::Setting& setting, std::function<void(bool)> watch, bool may_wait);
  void poll();
  void flush();
  void stop();
  void finish(bool at_exit);
  /// As CounterReader::abandon. Safe from any thread.
  void abandon();
  bool idle() const { return executor_.idle(); }

  /// Null if there is none.
  std::shared_ptr<CounterReader> reader() const;

 private:
  void post(std::function<void(CounterReader&)> step);

  mutable std::mutex mutex_;
  std::shared_ptr<CounterReader> reader_;
  std::function<void(bool)> watch_;
  std::atomic<bool> abandoned_{false};
  core::Sink sink_{};  // none unless the reader is this window's
  SerialExecutor executor_{"counters"};
};

}  // namespace gpuprof::cuda
