// OpenCL's side of a benchmark, a self-test and the peaks.
#pragma once

#include <cstdint>
#include <memory>

#include "backends/device_services.hpp"
#include "backends/probes.hpp"
#include "backends/workload.hpp"

namespace gpuprof::opencl {

/// As core::Backend's control, workload and probes.
std::unique_ptr<core::DeviceControl> make_control(std::uint64_t device);
std::unique_ptr<core::Workload> make_workload(std::uint64_t device);
core::Probes make_probes(std::uint64_t device);

}  // namespace gpuprof::opencl
