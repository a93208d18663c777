#include "backends/opencl/opencl_control.hpp"

#include <algorithm>

#include "backends/nvml/throttle_watch.hpp"

namespace gpuprof::opencl {
namespace {

constexpr cl_uint nvidia = 0x10de;
constexpr cl_device_info device_uuid = 0x106a;  // CL_DEVICE_UUID_KHR, which older headers lack
constexpr std::size_t sector_bytes = 32;

// It reads, so that no dirty lines are left for the kernel under test to write back.
constexpr const char* reader_source = R"(
  kernel void gpuprof_evict_cache(global int* data) {
    if (data[get_global_id(0) * 8] == 0) data[0] = 1;
  })";

class OpenClControl final : public core::DeviceControl, OwnQueue {
 public:
  explicit OpenClControl(cl_device_id device) : OwnQueue(device) {
    if (about<cl_uint>(CL_DEVICE_VENDOR_ID) == nvidia)
      throttle_.emplace(about<nvml::Uuid>(device_uuid));
  }

  void evict_cache() override {
    if (context_ == nullptr) prepare_eviction();
    const std::size_t items = bytes_ / sector_bytes;
    require(cl_.clEnqueueNDRangeKernel(queue_, reader_, 1, nullptr, &items, nullptr, 0, nullptr,
                                       nullptr),
            "clEnqueueNDRangeKernel");
    require(cl_.clFinish(queue_), "clFinish");
  }

  std::string throttling() override { return throttle_ ? throttle_->causes() : ""; }
  void give_up() override { leaks = true; }

 private:
  /// A GPU's driver may give the size of its first-level caches, as NVIDIA's does.
  std::size_t scratch_bytes() const {
    constexpr cl_ulong megabyte = 1 << 20;
    const bool cpu = (about<cl_device_type>(CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) != 0;
    const cl_ulong wanted =
        std::max(2 * about<cl_ulong>(CL_DEVICE_GLOBAL_MEM_CACHE_SIZE), (cpu ? 64 : 256) * megabyte);
    return std::min(wanted, about<cl_ulong>(CL_DEVICE_MAX_MEM_ALLOC_SIZE)) / megabyte * megabyte;
  }

  void prepare_eviction() {
    bytes_ = scratch_bytes();
    open(0);
    cl_mem scratch = allocate(bytes_);
    reader_ = build(reader_source, "", "gpuprof_evict_cache");
    require(cl_.clSetKernelArg(reader_, 0, sizeof(cl_mem), &scratch), "clSetKernelArg");
    // On a CPU, pages that were never written are all one page.
    const cl_int one = 1;
    require(
        cl_.clEnqueueFillBuffer(queue_, scratch, &one, sizeof one, 0, bytes_, 0, nullptr, nullptr),
        "clEnqueueFillBuffer");
  }

  std::optional<nvml::ThrottleWatch> throttle_;

  std::size_t bytes_ = 0;
  cl_kernel reader_ = nullptr;
};

}  // namespace

std::unique_ptr<core::DeviceControl> Devices::make_control(std::uint64_t device) const {
  cl_device_id found = device_at(device);
  return found != nullptr ? std::make_unique<OpenClControl>(found) : nullptr;
}

}  // namespace gpuprof::opencl
