#include "backends/rocm/hip_library.hpp"

#include <gpuprof/error.hpp>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdio>
#include <cstdlib>

namespace gpuprof::rocm {
namespace {

// From hsa.h and hsa_ext_amd.h.
constexpr int system_timestamp = 2;
constexpr int system_timestamp_frequency = 3;
constexpr int agent_type = 17;
constexpr int agent_compute_units = 0xa002;
constexpr int agent_node = 0xa004;
constexpr int agent_bus_address = 0xa006;
constexpr int agent_domain = 0xa00f;
constexpr std::uint32_t gpu_agent = 1;

struct PointerInfo {
  enum Type : std::uint32_t { foreign = 0, locked = 2 };
  std::uint32_t size = sizeof(PointerInfo);
  Type type = foreign;
  std::array<std::uint64_t, 4> unused{};
  std::uint64_t owner = 0;
};

SharedLibrary load_installed() {
  const char* root = secure_getenv("ROCM_PATH");
  for (const std::string& folder :
       {std::string(), std::string(root != nullptr ? root : "/opt/rocm") + "/lib/"}) {
    for (const char* suffix : {".7", ".6", ".5", ""}) {
      if (auto library = SharedLibrary::load(folder + "libamdhip64.so" + suffix)) return library;
    }
  }
  return {};
}

}  // namespace

/// Binds an HSA function as the runtime does: first among the process's own symbols.
template <class Function>
void Hip::bind_hsa(Function*& function, const char* name) const {
  function = reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, name));
  if (function == nullptr) library_.bind(function, name);
  dlerror();
}

Hip::Hip(bool load) : library_(SharedLibrary::find_loaded_like("libamdhip64")) {
  if (!library_ && load) library_ = load_installed();
  if (!library_) return;
  if (!(library_.bind(api_name, "hipApiName") &&
        library_.bind(device_of_stream, "hipGetStreamDeviceId") &&
        library_.bind(peek_at_last_error, "hipPeekAtLastError")))
    return;
  library_.bind(register_tracer, "hipRegisterTracerCallback");
  library_.bind(name_of_kernel, "hipKernelNameRefByPtr");
  library_.bind(name_of_module_kernel, "hipKernelNameRef");
  bind_hsa(system_info_, "hsa_system_get_info");
  bind_hsa(agent_info_, "hsa_agent_get_info");
  bind_hsa(iterate_agents_, "hsa_iterate_agents");
  bind_hsa(pointer_info_, "hsa_amd_pointer_info");
  // Our threads make these calls while the program's thread waits, perhaps with the loader's lock.
  for (const char* name :
       {"hipThreadExchangeStreamCaptureMode", "hipSetDevice", "hipStreamIsCapturing",
        "hipStreamAddCallback", "hipRuntimeGetVersion", "hipGetDeviceCount", "hipDeviceGetName",
        "hipDeviceTotalMem", "hipDeviceGetPCIBusId"})
    bound_early_.emplace_back(name, find(name));
}

const Hip* find_hip(bool load) {
  static std::atomic<const Hip*> found{nullptr};
  if (found == nullptr) {
    if (Hip hip(load); hip) found = new Hip(std::move(hip));
  }
  return found;
}

Hip::Symbol Hip::find(const char* name) const {
  for (const auto& [bound, symbol] : bound_early_) {
    if (bound == name) return symbol;
  }
  Symbol symbol = nullptr;
  library_.bind(symbol, name);
  return symbol;
}

std::string Hip::path() const {
  int (*any)(int*) = nullptr;
  return library_.bind(any, "hipRuntimeGetVersion") ? SharedLibrary::path_of(any) : "libamdhip64";
}

void Hip::fail(const char* name, int result) const {
  const char* (*error_name)(int) = nullptr;
  throw Error(std::string(name) + " failed with " +
              (library_.bind(error_name, "hipGetErrorName") ? error_name(result)
                                                            : "error " + std::to_string(result)));
}

std::vector<HipDevice> Hip::devices(const std::string& driver) const {
  int count = 0;
  if (call("hipGetDeviceCount", &count) != 0) return {};
  std::vector<std::uint64_t> agents;
  agents.reserve(1024);
  const auto keep = [](std::uint64_t agent, void* data) {
    auto& list = *static_cast<std::vector<std::uint64_t>*>(data);
    if (list.size() < list.capacity()) list.push_back(agent);  // it must not throw through HSA
    return 0;
  };
  if (iterate_agents_ != nullptr && agent_info_ != nullptr) iterate_agents_(keep, &agents);
  const auto ask = [&](std::uint64_t agent, int key) {
    std::uint32_t value = 0;
    agent_info_(agent, key, &value);
    return value;
  };

  std::vector<HipDevice> found;
  for (int index = 0; index < count; ++index) {
    std::array<char, 256> text{};
    call("hipDeviceGetName", text.data(), static_cast<int>(text.size() - 1), index);
    HipDevice& device = found.emplace_back(
        HipDevice{{"rocm", static_cast<std::uint64_t>(index), text.data(), driver, {}, {}, false}});
    if (std::size_t bytes = 0; call("hipDeviceTotalMem", &bytes, index) == 0)
      device.described.memory_bytes = bytes;

    // HIP_VISIBLE_DEVICES renumbers devices, so the bus address leads to the agent. The partitions
    // of one GPU share theirs, and are taken in order.
    unsigned domain = 0;
    unsigned bus = 0;
    unsigned slot = 0;
    if (call("hipDeviceGetPCIBusId", text.data(), static_cast<int>(text.size() - 1), index) != 0 ||
        std::sscanf(text.data(), "%x:%x:%x", &domain, &bus, &slot) != 3)
      continue;
    const auto match = std::ranges::find_if(agents, [&](std::uint64_t agent) {
      return ask(agent, agent_type) == gpu_agent && ask(agent, agent_domain) == domain &&
             (ask(agent, agent_bus_address) & 0xffff) >> 3 == (bus << 5 | slot);
    });
    if (match == agents.end()) continue;
    device.agent = *match;
    device.node = ask(*match, agent_node);
    device.described.compute_units = ask(*match, agent_compute_units);
    agents.erase(match);
  }
  return found;
}

std::optional<std::uint64_t> Hip::now_ns() const {
  std::uint64_t frequency = 0;
  std::uint64_t ticks = 0;
  if (system_info_ == nullptr || system_info_(system_timestamp_frequency, &frequency) != 0 ||
      frequency == 0 || system_info_(system_timestamp, &ticks) != 0)
    return std::nullopt;
  return static_cast<std::uint64_t>(static_cast<long double>(ticks) * (1e9L / frequency));
}

Place Hip::place_of(const void* address, const std::vector<HipDevice>& devices) const {
  PointerInfo info;
  if (pointer_info_ == nullptr || pointer_info_(address, &info, nullptr, nullptr, nullptr) != 0)
    return {};
  if (info.type == PointerInfo::foreign) return {MemoryKind::pageable, {}};
  const auto owner = std::ranges::find(devices, info.owner, &HipDevice::agent);
  if (info.type == PointerInfo::locked || owner == devices.end()) return {MemoryKind::pinned, {}};
  return {MemoryKind::device, owner->described.index};
}

}  // namespace gpuprof::rocm
