#pragma once

#include <atomic>
#include <mutex>
#include <set>
#include <string>

namespace gpuprof::cuda {

/// The kernels of the modules that launch kernels or graphs from the device. CUPTI has no records
/// of such launches, so their symbols in a module are the only sign of them. For any thread.
class DeviceLaunchers {
 public:
  /// Takes the cubin of a module that has been loaded. Accepts any bytes.
  void add_module(std::string_view cubin);

  bool contains(std::string_view mangled_name) const;

 private:
  mutable std::mutex mutex_;
  std::set<std::string, std::less<>> kernels_;
  std::atomic<bool> has_any_{false};
};

}  // namespace gpuprof::cuda
