// CUDA's device services, for benchmarks, self-tests and peaks.
#pragma once

#include "backends/device_services.hpp"

namespace gpuprof::cuda {

class Devices final : public core::DeviceServices {
 public:
  std::unique_ptr<core::DeviceControl> make_control(std::uint64_t device) const override;
  std::unique_ptr<core::Workload> make_workload(std::uint64_t device) const override;
  core::Probes make_probes(std::uint64_t device) const override;
  std::function<void()> current_device_setter() const override;
};

}  // namespace gpuprof::cuda
