#include "backends/rocm/hip_library.hpp"

#include <gpuprof/error.hpp>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdio>
#include <cstdlib>

#include "backends/rocm/hsa/api_table.hpp"

namespace gpuprof::rocm {
namespace {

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

Place place_of(const hsa::PointerInfo& info, const std::vector<HipDevice>& devices) {
  if (info.type == hsa::PointerInfo::foreign) return {MemoryKind::pageable, {}};
  const auto owner = std::ranges::find(devices, info.owner, &HipDevice::agent);
  if (info.type == hsa::PointerInfo::locked || owner == devices.end())
    return {MemoryKind::pinned, {}};
  return {MemoryKind::device, owner->described.index};
}

void describe_copy(const Place& from, const Place& to, core::LaunchConfigDef& config) {
  config.source_memory = from.memory;
  config.destination_memory = to.memory;
  if (!from.device || !to.device || from.device == to.device) return;
  config.source_device = from.device;
  config.destination_device = to.device;
}

ActivityKind direction_of(const core::LaunchConfigDef& config, MemoryKind host) {
  const MemoryKind from = config.source_memory;
  const MemoryKind to = config.destination_memory;
  const auto on_host = [&](MemoryKind memory) {
    return memory == MemoryKind::pinned || memory == host;
  };
  if (config.source_device) return ActivityKind::copy_ptop;
  if (from == MemoryKind::device && to == MemoryKind::device) return ActivityKind::copy_dtod;
  if (from == MemoryKind::device && on_host(to)) return ActivityKind::copy_dtoh;
  if (on_host(from) && to == MemoryKind::device) return ActivityKind::copy_htod;
  return on_host(from) && on_host(to) ? ActivityKind::copy_htoh : ActivityKind::copy_unknown;
}

Dim3 groups_in(const Dim3& items, const Dim3& group) {
  const auto along = [&](std::uint64_t Dim3::*axis) {
    const std::uint64_t each = std::max<std::uint64_t>(group.*axis, 1);
    return (items.*axis + each - 1) / each;
  };
  return {along(&Dim3::x), along(&Dim3::y), along(&Dim3::z)};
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
  bind_hsa(library_, system_info_, "hsa_system_get_info");
  bind_hsa(library_, agent_info_, "hsa_agent_get_info");
  bind_hsa(library_, iterate_agents_, "hsa_iterate_agents");
  bind_hsa(library_, pointer_info_, "hsa_amd_pointer_info");
  bind_hsa(library_, engine_copy, "hsa_amd_memory_async_copy");
  bind_hsa(library_, chosen_engine_copy, "hsa_amd_memory_async_copy_on_engine");
  bind_hsa(library_, engine_copy_times, "hsa_amd_profiling_get_async_copy_time");
  // Our threads make these calls while the program's thread waits, perhaps with the loader's lock.
  for (const char* name :
       {"hipThreadExchangeStreamCaptureMode", "hipSetDevice", "hipStreamIsCapturing",
        "hipStreamAddCallback", "hipStreamSynchronize", "hipRuntimeGetVersion", "hipGetDeviceCount",
        "hipDeviceGetName", "hipDeviceTotalMem", "hipDeviceGetPCIBusId"})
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
  if (iterate_agents_ != nullptr && agent_info_ != nullptr) agents = all_agents(iterate_agents_);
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
    // of one GPU differ in its function. Where HIP gives 0 for all of them, they are taken in
    // order.
    unsigned domain = 0;
    unsigned bus = 0;
    unsigned slot = 0;
    unsigned function = 0;
    if (call("hipDeviceGetPCIBusId", text.data(), static_cast<int>(text.size() - 1), index) != 0 ||
        std::sscanf(text.data(), "%x:%x:%x.%x", &domain, &bus, &slot, &function) < 3)
      continue;
    const auto with_address = [&](unsigned mask) {
      return std::ranges::find_if(agents, [&](std::uint64_t agent) {
        return ask(agent, hsa::agent_type) == hsa::gpu_agent &&
               ask(agent, hsa::agent_domain) == domain &&
               ((ask(agent, hsa::agent_bus_address) ^ (bus << 8 | slot << 3 | function)) & mask) ==
                   0;
      });
    };
    auto match = with_address(0xffff);
    if (match == agents.end()) match = with_address(0xfff8);
    if (match == agents.end()) continue;
    device.agent = *match;
    device.node = ask(*match, hsa::agent_node);
    device.described.compute_units = ask(*match, hsa::agent_compute_units);
    agents.erase(match);
  }
  return found;
}

std::optional<std::uint64_t> Hip::now_ns() const {
  const hsa::Untraced own;
  std::uint64_t frequency = 0;
  std::uint64_t ticks = 0;
  if (system_info_ == nullptr || system_info_(hsa::system_timestamp_frequency, &frequency) != 0 ||
      frequency == 0 || system_info_(hsa::system_timestamp, &ticks) != 0)
    return std::nullopt;
  return nanoseconds_of(ticks, frequency);
}

Place Hip::place_of(const void* address, const std::vector<HipDevice>& devices) const {
  hsa::PointerInfo info;
  if (pointer_info_ == nullptr || pointer_info_(address, &info, nullptr, nullptr, nullptr) != 0)
    return {};
  return rocm::place_of(info, devices);
}

}  // namespace gpuprof::rocm
