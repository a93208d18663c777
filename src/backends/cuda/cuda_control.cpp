#include <bit>

#include "backends/cuda/driver.hpp"
#include "backends/nvml/throttle_watch.hpp"

namespace gpuprof::cuda {
namespace {

constexpr unsigned block_threads = 256;
constexpr unsigned sector_bytes = 32;

// Each thread reads one sector. Writing would leave the cache full of dirty lines, and the kernel
// under test would pay for their way back to memory.
constexpr const char* reader_ptx = R"(
.version 7.0
.target sm_50
.address_size 64
.visible .entry gpuprof_evict_cache(.param .u64 data) {
  .reg .u32 block, thread, value;
  .reg .u64 address;
  ld.param.u64 address, [data];
  mov.u32 block, %ctaid.x;
  mov.u32 thread, %tid.x;
  mad.wide.u32 address, block, 8192, address;
  mad.wide.u32 address, thread, 32, address;
  ld.volatile.global.u32 value, [address];
  ret;
})";

class CudaControl final : public core::DeviceControl {
 public:
  CudaControl(Driver driver, CUdevice device) : driver_(std::move(driver)), device_(device) {
    // The older call comes first: under MIG it names the whole GPU, whose clocks are shared.
    if (CUuuid uuid{}; driver_.call("cuDeviceGetUuid", &uuid, device) == CUDA_SUCCESS ||
                       driver_.call("cuDeviceGetUuid_v2", &uuid, device) == CUDA_SUCCESS)
      throttle_.emplace(std::bit_cast<nvml::Uuid>(uuid));
  }

  ~CudaControl() override {
    if (context_ != nullptr && !given_up_) {
      const PushedContext pushed(driver_, context_);
      if (scratch_ != 0) driver_.call("cuMemFree_v2", scratch_);
      if (module_ != nullptr) driver_.call("cuModuleUnload", module_);
      if (stream_ != nullptr) driver_.call("cuStreamDestroy_v2", stream_);
    }
    if (previous_) driver_.call("cuCtxSetCurrent", *previous_);
  }

  void make_current() override {
    CUcontext previous = nullptr;
    driver_.require("cuCtxGetCurrent", &previous);
    driver_.require("cuCtxSetCurrent", context_on_device());
    previous_ = previous;
  }

  void evict_cache() override {
    if (context_ == nullptr) context_ = context_on_device();
    const PushedContext pushed(driver_, context_);

    if (reader_ == nullptr) prepare_eviction();
    void* argument = &scratch_;
    driver_.require("cuLaunchKernel", reader_, blocks_, 1U, 1U, block_threads, 1U, 1U, 0U, stream_,
                    &argument, static_cast<void**>(nullptr));
    driver_.require("cuStreamSynchronize", stream_);
  }

  std::string throttling() override { return throttle_ ? throttle_->causes() : ""; }
  void give_up() override { given_up_ = true; }

 private:
  /// The program's context, if that is on this device. Otherwise the primary one, which is never
  /// released, as after cudaSetDevice: the callable may have put memory into it.
  CUcontext context_on_device() const {
    CUcontext context = nullptr;
    if (CUdevice current = 0;
        driver_.call("cuCtxGetDevice", &current) == CUDA_SUCCESS && current == device_) {
      driver_.require("cuCtxGetCurrent", &context);
    } else {
      driver_.require("cuDevicePrimaryCtxRetain", &context, device_);
    }
    return context;
  }

  void prepare_eviction() {
    int cache_bytes = 0;
    driver_.require("cuDeviceGetAttribute", &cache_bytes, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE,
                    device_);
    // Several times its size, since the cache does not always drop its oldest line.
    constexpr std::size_t block_bytes = std::size_t{block_threads} * sector_bytes;
    blocks_ = 4 * static_cast<unsigned>(cache_bytes / block_bytes + 1);
    driver_.require("cuStreamCreate", &stream_, unsigned{CU_STREAM_NON_BLOCKING});
    driver_.require("cuMemAlloc_v2", &scratch_, blocks_ * block_bytes);
    driver_.require("cuModuleLoadData", &module_, static_cast<const void*>(reader_ptx));
    driver_.require("cuModuleGetFunction", &reader_, module_, "gpuprof_evict_cache");
  }

  Driver driver_;
  CUdevice device_;
  std::optional<nvml::ThrottleWatch> throttle_;
  std::optional<CUcontext> previous_;
  bool given_up_ = false;

  CUcontext context_ = nullptr;  // of the four below
  CUstream stream_ = nullptr;
  CUdeviceptr scratch_ = 0;
  CUmodule module_ = nullptr;
  CUfunction reader_ = nullptr;
  unsigned blocks_ = 0;
};

}  // namespace

std::unique_ptr<core::DeviceControl> Devices::make_control(std::uint64_t device) const {
  Driver driver;
  const std::optional<CUdevice> handle = driver.start_device(device);
  return handle ? std::make_unique<CudaControl>(std::move(driver), *handle) : nullptr;
}

std::function<void()> Devices::current_device_setter() const {
  if (!Driver::in_use()) return nullptr;
  const Driver driver;
  CUcontext context = nullptr;
  if (driver.call("cuCtxGetCurrent", &context) != CUDA_SUCCESS || context == nullptr)
    return nullptr;
  return [driver, context] { driver.call("cuCtxSetCurrent", context); };
}

}  // namespace gpuprof::cuda
