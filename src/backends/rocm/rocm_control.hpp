// HIP's device services, for benchmarks and self-tests.
#pragma once

#include "backends/device_services.hpp"
#include "backends/rocm/hip_library.hpp"

namespace gpuprof::rocm {

class Devices final : public core::DeviceServices {
 public:
  std::unique_ptr<core::DeviceControl> make_control(std::uint64_t device) const override;
  std::unique_ptr<core::Workload> make_workload(std::uint64_t device) const override;
  std::function<void()> current_device_setter() const override;
};

inline bool has_device(const Hip* hip, std::uint64_t device) {
  int count = 0;
  return hip != nullptr && hip->call("hipGetDeviceCount", &count) == 0 &&
         device < static_cast<std::uint64_t>(count);
}

/// Makes a device the calling thread's for its lifetime.
class CurrentDevice {
 public:
  CurrentDevice(const Hip& hip, int device) : hip_(hip) {
    hip.call("hipGetDevice", &previous_);
    hip.call("hipSetDevice", device);
  }
  CurrentDevice(const CurrentDevice&) = delete;
  CurrentDevice& operator=(const CurrentDevice&) = delete;
  ~CurrentDevice() { hip_.call("hipSetDevice", previous_); }

 private:
  const Hip& hip_;
  int previous_ = 0;
};

inline constexpr unsigned non_blocking_stream = 1;

}  // namespace gpuprof::rocm
