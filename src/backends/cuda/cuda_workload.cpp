#include <array>

#include "backends/cuda/driver.hpp"

namespace gpuprof::cuda {
namespace {

constexpr const char* ptx = R"(
.version 7.0
.target sm_50
.address_size 64
.visible .entry gpuprof_increment(.param .u64 words) {
  .reg .u32 block, size, index;
  .reg .u64 address;
  ld.param.u64 address, [words];
  mov.u32 block, %ctaid.x;
  mov.u32 size, %ntid.x;
  mov.u32 index, %tid.x;
  mad.lo.u32 index, block, size, index;
  mad.wide.u32 address, index, 4, address;
  red.global.add.u32 [address], 1;
  ret;
})";

class CudaWorkload final : public core::Workload, PrimaryContext {
 public:
  CudaWorkload(Driver driver, CUdevice device) : PrimaryContext(std::move(driver), device) {
    CUmodule module = nullptr;
    make("cuModuleLoadData", "cuModuleUnload", module, ptx);
    call("cuModuleGetFunction", &kernel_, module, kernel_name);
    make("cuMemAlloc_v2", "cuMemFree_v2", buffer_, buffer_bytes);
    make("cuEventCreate", "cuEventDestroy_v2", event_, unsigned{CU_EVENT_DISABLE_TIMING});
    for (CUstream& stream : streams_)
      make("cuStreamCreate", "cuStreamDestroy_v2", stream, unsigned{CU_STREAM_NON_BLOCKING});
  }

  void upload(int stream, const void* data, std::size_t bytes) override {
    call("cuMemcpyHtoDAsync_v2", buffer_, data, bytes, streams_.at(stream));
  }
  void download(int stream, void* data, std::size_t bytes) override {
    call("cuMemcpyDtoHAsync_v2", data, buffer_, bytes, streams_.at(stream));
  }
  void zero(int stream, std::size_t bytes) override {
    call("cuMemsetD8Async", buffer_, std::uint8_t{0}, bytes, streams_.at(stream));
  }

  void increment(int stream, unsigned groups, unsigned group_size) override {
    void* argument = &buffer_;
    call("cuLaunchKernel", kernel_, groups, 1U, 1U, group_size, 1U, 1U, 0U, streams_.at(stream),
         &argument, static_cast<void**>(nullptr));
  }

  void block_other_stream(int stream) override {
    call("cuEventRecord", event_, streams_.at(stream));
    call("cuStreamWaitEvent", streams_.at(1 - stream), event_, 0U);
  }

  void wait(int stream) override { call("cuStreamSynchronize", streams_.at(stream)); }

  void allocate_and_free(std::size_t bytes) override {
    CUdeviceptr memory = 0;
    call("cuMemAlloc_v2", &memory, bytes);
    call("cuMemFree_v2", memory);
  }

 private:
  CUfunction kernel_ = nullptr;
  CUdeviceptr buffer_ = 0;
  CUevent event_ = nullptr;
  std::array<CUstream, 2> streams_{};
};

}  // namespace

std::unique_ptr<core::Workload> Devices::make_workload(std::uint64_t device) const {
  Driver driver;
  const std::optional<CUdevice> handle = driver.start_device(device);
  return handle ? std::make_unique<CudaWorkload>(std::move(driver), *handle) : nullptr;
}

}  // namespace gpuprof::cuda
