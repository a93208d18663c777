#pragma once

#include <cstddef>

namespace gpuprof::core {

/// Known work on one device, through the vendor's public API, for a self-test to compare its
/// records with. It has two streams, 0 and 1, and one buffer of 32-bit words. Any thread may use
/// it. Failures throw gpuprof::Error.
class Workload {
 public:
  static constexpr std::size_t buffer_bytes = std::size_t{1} << 20;
  static constexpr const char* kernel_name = "gpuprof_increment";

  Workload() = default;
  Workload(const Workload&) = delete;
  Workload& operator=(const Workload&) = delete;
  virtual ~Workload() = default;

  // These four need not wait, and work on the start of the buffer.
  virtual void upload(int stream, const void* data, std::size_t bytes) = 0;
  virtual void download(int stream, void* data, std::size_t bytes) = 0;
  virtual void zero(int stream, std::size_t bytes) = 0;
  /// Each thread adds one to its word.
  virtual void increment(int stream, unsigned groups, unsigned group_size) = 0;

  /// Later work of the other stream waits for what this one has been given.
  virtual void hand_over(int stream) = 0;
  virtual void wait(int stream) = 0;
  virtual void allocate_and_free(std::size_t bytes) = 0;
};

}  // namespace gpuprof::core
