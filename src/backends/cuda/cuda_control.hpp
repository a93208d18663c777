// CUDA's side of a benchmark, a self-test and the peaks.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "backends/device_services.hpp"
#include "backends/probes.hpp"
#include "backends/workload.hpp"

namespace gpuprof::cuda {

/// As core::Backend's control, thread_setting, workload and probes.
std::unique_ptr<core::DeviceControl> make_control(std::uint64_t device);
std::function<void()> current_context_setting();
std::unique_ptr<core::Workload> make_workload(std::uint64_t device);
core::Probes make_probes(std::uint64_t device);

}  // namespace gpuprof::cuda
