#pragma once

#include <gpuprof/events.hpp>

#include <cuda.h>

#include <optional>
#include <string>
#include <vector>

namespace gpuprof::cuda {

/// libcuda, loaded at run time.
class Driver {
 public:
  /// Does not initialise CUDA: the program may yet fork, or set CUDA_VISIBLE_DEVICES.
  Driver();

  /// Why there is no driver; empty if there is one.
  const std::string& error() const { return error_; }

  int major() const { return version_ / 1000; }
  std::string version_text() const;

  /// Initialises CUDA. Returns the name of the error, or nothing.
  std::string initialise() const;

  /// Empty until CUDA is initialised.
  std::vector<Device> devices() const;

 private:
  std::string error_;
  int version_ = 0;
  decltype(&cuInit) init_ = nullptr;
  decltype(&cuGetErrorName) error_name_ = nullptr;
  decltype(&cuDeviceGetCount) device_count_ = nullptr;
  decltype(&cuDeviceGet) device_ = nullptr;
  decltype(&cuDeviceGetName) device_name_ = nullptr;
  decltype(&cuDeviceGetAttribute) device_attribute_ = nullptr;
  decltype(&cuDeviceTotalMem_v2) device_memory_ = nullptr;
};

}  // namespace gpuprof::cuda
