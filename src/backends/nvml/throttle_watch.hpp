#pragma once

#include <array>
#include <string>

#include "base/shared_library.hpp"

namespace gpuprof::nvml {

using Uuid = std::array<unsigned char, 16>;

/// Asks NVIDIA's management library, which comes with the driver, about one GPU's clocks.
class ThrottleWatch {
 public:
  explicit ThrottleWatch(const Uuid& uuid);
  ThrottleWatch(const ThrottleWatch&) = delete;
  ThrottleWatch& operator=(const ThrottleWatch&) = delete;
  ~ThrottleWatch();

  /// The result of core::DeviceControl::throttling.
  std::string causes() const;

 private:
  SharedLibrary library_;
  bool started_ = false;
  void* device_ = nullptr;
};

}  // namespace gpuprof::nvml
