#include "backends/cuda/driver.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <filesystem>

#include "backends/cuda/ceilings.hpp"

namespace gpuprof::cuda {
namespace {

constexpr const char* library_name = "libcuda.so.1";

/// The driver's file is named after its release, as in libcuda.so.580.95.05.
std::string release_of(const std::string& path) {
  constexpr std::string_view prefix = "libcuda.so.";
  std::error_code ignored;
  const std::string file = std::filesystem::canonical(path, ignored).filename();
  const bool named = file.starts_with(prefix) && std::ranges::count(file, '.') > 2 &&
                     !file.starts_with(library_name + std::string("."));
  return named ? file.substr(prefix.size()) : "";
}

}  // namespace

bool is_kernel_fault(int result) {
  // By number, since older headers lack them: an error that the hardware contained, leaked tensor
  // memory, an MPS client that its server ended, and a fault in an external device.
  if (result == 226 || result == 721 || result == 810 || result == 911) return true;
  return result == CUDA_ERROR_ILLEGAL_ADDRESS || result == CUDA_ERROR_LAUNCH_TIMEOUT ||
         result == CUDA_ERROR_ASSERT ||
         (result >= CUDA_ERROR_HARDWARE_STACK_ERROR && result <= CUDA_ERROR_LAUNCH_FAILED);
}

Driver::Driver() : library_(SharedLibrary::load(library_name)) {
  decltype(&cuDriverGetVersion) get_version = nullptr;
  if (!library_) {
    error_ = library_.error();
  } else if (!(library_.bind(get_version, "cuDriverGetVersion") && library_.bind(init_, "cuInit") &&
               library_.bind(error_name_, "cuGetErrorName") &&
               library_.bind(device_count_, "cuDeviceGetCount") &&
               library_.bind(device_, "cuDeviceGet") &&
               library_.bind(device_name_, "cuDeviceGetName") &&
               library_.bind(device_attribute_, "cuDeviceGetAttribute") &&
               library_.bind(device_memory_, "cuDeviceTotalMem_v2"))) {
    error_ = "libcuda.so.1 lacks the driver's functions";
  } else if (get_version(&version_) != CUDA_SUCCESS) {
    error_ = SharedLibrary::path_of(get_version) + " is a stub for linking, not a driver";
  } else {
    release_ = release_of(SharedLibrary::path_of(get_version));
  }
}

std::string Driver::version_text() const {
  return "driver for CUDA " + std::to_string(major()) + "." + std::to_string(version_ % 1000 / 10) +
         (release_.empty() ? "" : " (" + release_ + ")");
}

std::string Driver::initialise() const {
  const CUresult result = init_(0);
  return result == CUDA_SUCCESS ? "" : name_of(result);
}

std::string Driver::name_of(CUresult result) const {
  const char* name = nullptr;
  error_name_(result, &name);
  return name != nullptr ? name : "error " + std::to_string(result);
}

std::optional<CUdevice> Driver::start_device(std::uint64_t index) const {
  CUdevice handle = 0;
  const bool found = error_.empty() && initialise().empty() && index < devices().size() &&
                     device_(&handle, static_cast<int>(index)) == CUDA_SUCCESS;
  return found ? std::optional(handle) : std::nullopt;
}

std::uint64_t Driver::attribute_of(CUdevice device, CUdevice_attribute attribute) const {
  int value = 0;
  return device_attribute_(&value, attribute, device) == CUDA_SUCCESS ? std::max(value, 0) : 0;
}

std::uint64_t Driver::capability_of(CUdevice device) const {
  return 10 * attribute_of(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
         attribute_of(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
}

std::vector<int> Driver::active_devices() const {
  std::vector<int> active;
  int count = 0;
  if (device_count_(&count) != CUDA_SUCCESS) return active;
  for (CUdevice device = 0; device < count; ++device) {
    unsigned flags = 0;
    int is_active = 0;
    if (call("cuDevicePrimaryCtxGetState", device, &flags, &is_active) == CUDA_SUCCESS &&
        is_active != 0)
      active.push_back(device);
  }
  return active;
}

bool Driver::has_lone_gpu(const char* listing) const {
  if (int count = 0; device_count_(&count) != CUDA_SUCCESS || count != 1) return false;
  std::error_code error;
  std::filesystem::directory_iterator entry(listing, error);
  return entry != end(entry) && entry.increment(error) == end(entry) && !error;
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
    Device device{"cuda", static_cast<std::uint64_t>(index), name.data(), version_text(), {}, {},
                  false};
    const auto ask = [&](CUdevice_attribute attribute) { return attribute_of(handle, attribute); };
    if (const std::uint64_t units = ask(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT))
      device.compute_units = units;
    device.unit_limits = {ask(CU_DEVICE_ATTRIBUTE_WARP_SIZE),
                          ask(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR),
                          ask(CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR),
                          ask(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR),
                          ask(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR),
                          ask(CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK)};
    device.ceilings = theoretical_ceilings(
        {capability_of(handle), device.compute_units.value_or(0),
         ask(CU_DEVICE_ATTRIBUTE_CLOCK_RATE), ask(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE),
         ask(CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH),
         ask(CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO)});
    if (std::size_t bytes = 0; device_memory_(&bytes, handle) == CUDA_SUCCESS)
      device.memory_bytes = bytes;
    found.push_back(std::move(device));
  }
  return found;
}

bool Driver::in_use() {
  int count = 0;
  decltype(&cuDeviceGetCount) get_count = nullptr;
  return SharedLibrary::find_loaded(library_name).bind(get_count, "cuDeviceGetCount") &&
         get_count(&count) == CUDA_SUCCESS;
}

int Driver::fault_here() const {
  std::size_t ignored = 0;
  const CUresult result = call("cuCtxGetLimit", &ignored, CU_LIMIT_STACK_SIZE);
  return is_kernel_fault(result) ? result : 0;
}

int Driver::fault_in_primary_contexts() const {
  int fault = 0;
  for (const CUdevice device : active_devices()) {
    if (fault != 0) break;
    CUcontext context = nullptr;
    if (const CUresult result = call("cuDevicePrimaryCtxRetain", &context, device)) {
      fault = is_kernel_fault(result) ? result : 0;
      continue;
    }
    if (const PushedContext pushed(*this, context); pushed) fault = fault_here();
    call("cuDevicePrimaryCtxRelease_v2", device);
  }
  return fault;
}

bool Driver::context_is_idle() const {
  CUcontext context = nullptr;
  CUevent event = nullptr;
  if (call("cuCtxGetCurrent", &context) != CUDA_SUCCESS ||
      call("cuEventCreate", &event, unsigned{CU_EVENT_DISABLE_TIMING}) != CUDA_SUCCESS) {
    return false;
  }
  CUresult result = call("cuCtxRecordEvent", context, event);
  if (result == CUDA_SUCCESS) {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::microseconds(100);
    do {
      result = call("cuEventQuery", event);
    } while (result == CUDA_ERROR_NOT_READY && std::chrono::steady_clock::now() < deadline);
  }
  call("cuEventDestroy_v2", event);
  return result == CUDA_SUCCESS;
}

}  // namespace gpuprof::cuda
