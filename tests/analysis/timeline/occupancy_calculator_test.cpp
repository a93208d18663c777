#include <cuda_occupancy.h>

#include <random>

#include "analysis/timeline/occupancy.hpp"
#include "support/catch.hpp"

using namespace gpuprof;

TEST_CASE("occupancy agrees with NVIDIA's calculator") {
  struct Generation {
    int major;
    int minor;
    UnitLimits unit;
  };
  std::mt19937 random(1);
  for (const Generation& gpu : {Generation{7, 5, {32, 1024, 16, 65536, 65536, 0}},
                                Generation{8, 0, {32, 2048, 32, 65536, 167936, 1024}},
                                Generation{8, 9, {32, 1536, 24, 65536, 102400, 1024}},
                                Generation{9, 0, {32, 2048, 32, 65536, 233472, 1024}}}) {
    cudaOccDeviceProp device;
    device.computeMajor = gpu.major;
    device.computeMinor = gpu.minor;
    device.maxThreadsPerBlock = 1024;
    device.maxThreadsPerMultiprocessor = static_cast<int>(gpu.unit.threads);
    device.regsPerBlock = device.regsPerMultiprocessor = static_cast<int>(gpu.unit.registers);
    device.warpSize = 32;
    device.sharedMemPerBlock = 49152;
    device.sharedMemPerMultiprocessor = gpu.unit.shared_bytes;
    device.sharedMemPerBlockOptin = gpu.unit.shared_bytes - gpu.unit.reserved_shared_bytes;
    device.reservedSharedMemPerBlock = gpu.unit.reserved_shared_bytes;
    device.numSms = 1;
    for (int round = 0; round < 500; ++round) {
      const auto threads = static_cast<int>(1 + random() % 1024);
      const std::size_t shared = round % 2 == 0 ? random() % 48000 : 0;
      cudaOccFuncAttributes function;
      function.maxThreadsPerBlock = 1024;
      function.numRegs = static_cast<int>(16 + random() % 240);
      const cudaOccDeviceState state;
      cudaOccResult theirs{};
      REQUIRE(cudaOccMaxActiveBlocksPerMultiprocessor(&theirs, &device, &function, &state, threads,
                                                      shared) == CUDA_OCC_SUCCESS);
      const auto ours = analysis::occupancy_of({.block = Dim3{static_cast<std::uint64_t>(threads)},
                                                .registers = function.numRegs,
                                                .dynamic_shared_bytes = shared},
                                               gpu.unit);
      CAPTURE(gpu.major, gpu.minor, threads, shared, function.numRegs);
      REQUIRE((ours ? ours->blocks : 0) ==
              static_cast<std::uint64_t>(theirs.activeBlocksPerMultiprocessor));
    }
  }
}
