// Runs the kernels of probe_ptx.cpp between two events. They are long, so events are exact enough.
#include <algorithm>
#include <array>
#include <bit>
#include <map>

#include "backends/cuda/ceilings.hpp"
#include "backends/cuda/driver.hpp"

namespace gpuprof::cuda {
namespace {

using Run = core::Probe::Run;

class ProbeRunner {
 public:
  ProbeRunner(Driver driver, CUdevice device) : context_(std::move(driver), device) {
    context_.make("cuStreamCreate", "cuStreamDestroy_v2", stream_,
                  unsigned{CU_STREAM_NON_BLOCKING});
    for (CUevent& event : events_) context_.make("cuEventCreate", "cuEventDestroy_v2", event, 0U);
    std::size_t free = 0;
    std::size_t total = 0;
    context_.call("cuMemGetInfo_v2", &free, &total);
    bytes = std::bit_floor(std::min(std::size_t{4} << 30, free / 2));
    if (bytes < std::size_t{64} << 20) throw Error("the device has under 128 MiB of free memory");
    context_.make("cuMemAlloc_v2", "cuMemFree_v2", data_, bytes);
    context_.call("cuMemsetD8Async", data_, std::uint8_t{0}, bytes, stream_);
  }

  /// Returns the seconds of all the launches.
  double launch(const std::string& ptx, unsigned blocks, std::uint32_t rounds, std::uint32_t mask,
                std::uint32_t launches = 1) {
    CUfunction& kernel = kernels_[ptx];
    if (kernel == nullptr) {
      CUmodule module = nullptr;
      context_.make("cuModuleLoadData", "cuModuleUnload", module, ptx.c_str());
      context_.call("cuModuleGetFunction", &kernel, module, "gpuprof_probe");
    }
    std::array<void*, 3> arguments{&data_, &rounds, &mask};
    return timed(launches, [&] {
      context_.call("cuLaunchKernel", kernel, blocks, 1U, 1U, probe_block, 1U, 1U, 0U, stream_,
                    arguments.data(), static_cast<void**>(nullptr));
    });
  }

  /// Copies one half of the buffer to the other. Returns the seconds of all the copies.
  double copy(std::uint32_t times) {
    return timed(times, [&] {
      context_.call("cuMemcpyDtoDAsync_v2", data_ + bytes / 2, data_, bytes / 2, stream_);
    });
  }

  std::size_t bytes = 0;

 private:
  template <class Step>
  double timed(std::uint32_t times, Step&& step) {
    context_.call("cuEventRecord", events_[0], stream_);
    for (std::uint32_t time = 0; time < times; ++time) step();
    context_.call("cuEventRecord", events_[1], stream_);
    context_.call("cuEventSynchronize", events_[1]);
    float milliseconds = 0;
    context_.call("cuEventElapsedTime", &milliseconds, events_[0], events_[1]);
    return 1e-3 * milliseconds;
  }

  PrimaryContext context_;
  CUstream stream_ = nullptr;
  std::array<CUevent, 2> events_{};
  CUdeviceptr data_ = 0;
  std::map<std::string, CUfunction> kernels_;
};

std::uint32_t mask_for(std::size_t bytes) {
  return static_cast<std::uint32_t>(bytes / 16 - 1);
}

}  // namespace

core::Probes Devices::make_probes(std::uint64_t device) const {
  const Driver driver;
  const std::optional<CUdevice> handle = driver.start_device(device);
  if (!handle) throw Error("the device is gone");
  const std::uint64_t capability = driver.capability_of(*handle);
  // Whole waves, whether an SM holds 1, 2, 3, 4, 6 or 8 blocks.
  const auto blocks = static_cast<unsigned>(
      24 * driver.attribute_of(*handle, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT));
  const auto runner = std::make_shared<ProbeRunner>(driver, *handle);

  core::Probes probes;
  for (const ArithmeticProbe& probe : arithmetic_probes(capability)) {
    probes.all.push_back(
        {probe.resource, [=](std::uint32_t rounds) {
           return Run{probe.flops * blocks * rounds, runner->launch(probe.ptx, blocks, rounds, 0)};
         }});
  }
  const auto whole = static_cast<double>(runner->bytes);
  probes.all.push_back(
      {Resource::dram, [=](std::uint32_t sweeps) {
         const auto tiles = static_cast<unsigned>(runner->bytes / probe_tile_bytes);
         return Run{whole * sweeps, runner->launch(reading_probe(false), tiles, 1,
                                                   mask_for(runner->bytes), sweeps)};
       }});
  probes.all.push_back({Resource::dram, [=](std::uint32_t times) {
                          return Run{whole * times, runner->copy(times)};
                        }});

  // A quarter of L2, since a cache with two partitions may hold a line in both.
  const std::size_t in_l2 = std::bit_floor(
      std::clamp<std::size_t>(driver.attribute_of(*handle, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE) / 4,
                              probe_tile_bytes, runner->bytes));
  for (const Resource cache : {Resource::l2, Resource::l1}) {
    const bool is_l1 = cache == Resource::l1;
    probes.all.push_back({cache, [=](std::uint32_t rounds) {
                            return Run{static_cast<double>(probe_tile_bytes) * blocks * rounds,
                                       runner->launch(reading_probe(is_l1), blocks, rounds,
                                                      mask_for(is_l1 ? probe_tile_bytes : in_l2))};
                          }});
  }
  if (capability >= 100 && capability < 120) {
    probes.caveats.emplace_back(
        "The tensor ceilings are those of mma.sync. Libraries go faster on this chip, with "
        "tcgen05.");
  }
  return probes;
}

}  // namespace gpuprof::cuda
