#include "backends/rocm/rocm_control.hpp"

namespace gpuprof::rocm {
namespace {

class RocmControl final : public core::DeviceControl {
 public:
  RocmControl(const Hip& hip, int device) : hip_(hip), device_(device) {}

  ~RocmControl() override {
    if (given_up_) return;
    if (scratch_ != nullptr) hip_.call("hipFree", scratch_);
    if (stream_ != nullptr) hip_.call("hipStreamDestroy", stream_);
  }

  void make_current() override { chosen_.emplace(hip_, device_); }

  /// Uses a fill, since a kernel that reads would need a compiler.
  void evict_cache() override {
    constexpr std::size_t bytes = std::size_t{512} << 20;  // twice an MI300's last-level cache
    const CurrentDevice current(hip_, device_);
    if (stream_ == nullptr) hip_.require("hipStreamCreateWithFlags", &stream_, non_blocking_stream);
    if (scratch_ == nullptr) hip_.require("hipMalloc", &scratch_, bytes);
    hip_.require("hipMemsetAsync", scratch_, 0, bytes, stream_);
    hip_.require("hipStreamSynchronize", stream_);
  }

  void give_up() override { given_up_ = true; }

 private:
  const Hip& hip_;
  int device_;
  std::optional<CurrentDevice> chosen_;
  bool given_up_ = false;
  void* stream_ = nullptr;
  void* scratch_ = nullptr;
};

}  // namespace

std::unique_ptr<core::DeviceControl> Devices::make_control(std::uint64_t device) const {
  const Hip* hip = find_hip(false);
  return has_device(hip, device) ? std::make_unique<RocmControl>(*hip, static_cast<int>(device))
                                 : nullptr;
}

std::function<void()> Devices::current_device_setter() const {
  const Hip* hip = find_hip(false);
  int device = 0;
  if (hip == nullptr || !hip->now_ns() || hip->call("hipGetDevice", &device) != 0) return nullptr;
  return [hip, device] { hip->call("hipSetDevice", device); };
}

}  // namespace gpuprof::rocm
