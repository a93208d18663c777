#include "backends/cuda/driver.hpp"

#include <array>

#include "core/shared_library.hpp"

namespace gpuprof::cuda {

Driver::Driver() {
  const auto library = core::SharedLibrary::load("libcuda.so.1");
  decltype(&cuDriverGetVersion) get_version = nullptr;
  if (!library) {
    error_ = library.error();
  } else if (!(library.bind(get_version, "cuDriverGetVersion") && library.bind(init_, "cuInit") &&
               library.bind(error_name_, "cuGetErrorName") &&
               library.bind(device_count_, "cuDeviceGetCount") &&
               library.bind(device_, "cuDeviceGet") &&
               library.bind(device_name_, "cuDeviceGetName") &&
               library.bind(device_attribute_, "cuDeviceGetAttribute") &&
               library.bind(device_memory_, "cuDeviceTotalMem_v2"))) {
    error_ = "libcuda.so.1 lacks the driver's functions";
  } else if (get_version(&version_) != CUDA_SUCCESS) {
    error_ = core::SharedLibrary::path_of(get_version) + " is a stub for linking, not a driver";
  }
}

std::string Driver::version_text() const {
  return "driver for CUDA " + std::to_string(major()) + "." + std::to_string(version_ % 1000 / 10);
}

std::string Driver::initialise() const {
  const CUresult result = init_(0);
  if (result == CUDA_SUCCESS) return {};
  const char* name = nullptr;
  error_name_(result, &name);
  return name != nullptr ? name : "error " + std::to_string(result);
}

std::vector<Device> Driver::devices() const {
  std::vector<Device> found;
  int count = 0;
  if (device_count_(&count) != CUDA_SUCCESS) return found;
  for (int index = 0; index < count; ++index) {
    CUdevice handle = 0;
    std::array<char, 256> name{};
    if (device_(&handle, index) != CUDA_SUCCESS) continue;
    device_name_(name.data(), name.size() - 1, handle);
    Device device{"cuda", static_cast<std::uint64_t>(index), name.data(), version_text(), {}, {}};
    if (int units = 0; device_attribute_(&units, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT,
                                         handle) == CUDA_SUCCESS) {
      device.compute_units = units;
    }
    if (std::size_t bytes = 0; device_memory_(&bytes, handle) == CUDA_SUCCESS)
      device.memory_bytes = bytes;
    found.push_back(std::move(device));
  }
  return found;
}

}  // namespace gpuprof::cuda
