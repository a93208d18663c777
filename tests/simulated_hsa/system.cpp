// Start-up, the clock, the agents and the log.
#include <atomic>
#include <cstdlib>
#include <fstream>
#include <mutex>
#include <utility>

#include "simulated_hsa/machine.hpp"

using namespace simulated_hsa;

namespace {

constexpr std::string_view isa_name = "amdgcn-amd-amdhsa--gfx90a:sramecc+:xnack-";

std::atomic<int> users{0};

struct Log {
  std::mutex mutex;
  std::vector<Entry> entries;
};
/// Never destroyed, since the runtime works on during exit.
Log& the_log() {
  static auto* const log = new Log;
  return *log;
}

hsa_status_t answer_text(void* out, std::string_view text) {
  static_cast<char*>(out)[text.copy(static_cast<char*>(out), text.size())] = 0;
  return ok;
}

}  // namespace

std::uint64_t simulated_hsa::now_ns() {
  static const bool ahead = std::getenv("SIMULATED_HSA_CLOCK") != nullptr;
  timespec time{};
  clock_gettime(CLOCK_BOOTTIME, &time);
  return (time.tv_sec + (ahead ? 3 * 3600 : 0)) * std::uint64_t{1'000'000'000} + time.tv_nsec;
}

std::vector<Entry> simulated_hsa::take_log() {
  const std::lock_guard lock(the_log().mutex);
  return std::exchange(the_log().entries, {});
}

void simulated_hsa::complete(Entry entry, hsa_signal_t signal, bool is_profiled) {
  entry.end_ns = now_ns();
  if (signal.handle != 0 && is_profiled) {
    state_of(signal).start_ts = entry.start_ns;
    __atomic_store_n(&state_of(signal).end_ts, entry.end_ns, __ATOMIC_RELEASE);
  }
  if (const char* path = std::getenv("SIMULATED_HSA_PACKETS");
      path != nullptr && entry.queue != 0) {
    const std::lock_guard lock(the_log().mutex);
    std::ofstream(path, std::ios::app) << entry.device << ' ' << entry.queue << ' ' << entry.index
                                       << ' ' << entry.end_ns - entry.start_ns << ' '
                                       << (entry.kind.empty() ? "barrier" : "dispatch") << '\n';
  }
  if (!entry.kind.empty()) {
    const std::lock_guard lock(the_log().mutex);
    if (const char* path = std::getenv("SIMULATED_HSA_LOG"))
      std::ofstream(path, std::ios::app)
          << entry.kind << ' ' << entry.bytes << ' ' << entry.end_ns - entry.start_ns << ' '
          << entry.name << '\n';
    the_log().entries.push_back(std::move(entry));
  }
  if (signal.handle != 0) __atomic_fetch_sub(&state_of(signal).value, 1, __ATOMIC_ACQ_REL);
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

hsa_status_t hsa_init() {
  static std::once_flag once;
  std::call_once(once, start_handler_thread);
  if (users++ == 0) load_tools();
  return ok;
}

hsa_status_t hsa_shut_down() {
  if (users == 1) unload_tools();
  --users;
  return ok;
}

hsa_status_t hsa_status_string(hsa_status_t, const char** text) {
  *text = "the simulator's error";
  return ok;
}

hsa_status_t hsa_system_get_major_extension_table(std::uint16_t, std::uint16_t, std::size_t size,
                                                  void* table) {
  std::memset(table, 0, size);
  return ok;
}

hsa_status_t hsa_system_get_info(hsa_system_info_t key, void* out) {
  if (users == 0) return HSA_STATUS_ERROR_NOT_INITIALIZED;
  if (key == HSA_SYSTEM_INFO_TIMESTAMP) return answer(out, now_ns());
  if (key == HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY) return answer(out, std::uint64_t{1'000'000'000});
  return answer(out, false);  // the rest that HIP asks are optional features
}

hsa_status_t hsa_iterate_agents(hsa_status_t (*visit)(hsa_agent_t, void*), void* data) {
  hsa_status_t status = ok;
  for (int device = host; device < gpus && status == ok; ++device)
    status = visit(agent_of(device), data);
  return status;
}

hsa_status_t hsa_agent_iterate_isas(hsa_agent_t, hsa_status_t (*visit)(hsa_isa_t, void*),
                                    void* data) {
  return visit({1}, data);
}

hsa_status_t hsa_isa_get_info_alt(hsa_isa_t, hsa_isa_info_t key, void* out) {
  if (key == HSA_ISA_INFO_NAME_LENGTH)
    return answer(out, static_cast<std::uint32_t>(isa_name.size()));
  isa_name.copy(static_cast<char*>(out), isa_name.size());
  return ok;
}

hsa_status_t hsa_agent_get_info(hsa_agent_t agent, hsa_agent_info_t key, void* out) {
  const int device = device_of(agent);
  const auto word = [&](int value) { return answer(out, value); };
  int number = 0;
  std::memcpy(&number, &key, sizeof number);  // AMD's keys lie outside the enumeration
  switch (number) {
    case HSA_AGENT_INFO_DEVICE:
      return word(device == host ? HSA_DEVICE_TYPE_CPU : HSA_DEVICE_TYPE_GPU);
    case HSA_AGENT_INFO_NAME: return answer_text(out, "gfx90a");
    case HSA_AMD_AGENT_INFO_PRODUCT_NAME:
      return answer_text(out, device == 0 ? "Simulated GPU A" : "Simulated GPU B");
    case HSA_AMD_AGENT_INFO_UUID:
      return answer_text(out, device == 0 ? "GPU-000000000000000a" : "GPU-000000000000000b");
    // Neither is in the order of the devices, so nothing can take one for the other.
    case HSA_AMD_AGENT_INFO_DRIVER_NODE_ID: return word(device == host ? 0 : 9 - 5 * device);
    case HSA_AMD_AGENT_INFO_BDFID:  // the partitions of one GPU differ only in the function
      return word(std::getenv("SIMULATED_HSA_PARTITIONS") != nullptr ? 0xc100 + device
                                                                     : (0xc1 - 0x40 * device) << 8);
    case HSA_AMD_AGENT_INFO_DOMAIN: return word(0);
    case HSA_AGENT_INFO_PROFILE: return word(HSA_PROFILE_BASE);
    case HSA_AMD_AGENT_INFO_COOPERATIVE_QUEUES:
    case HSA_AMD_AGENT_INFO_SVM_DIRECT_HOST_ACCESS: return answer(out, false);
    case HSA_AMD_AGENT_INFO_HDP_FLUSH: return answer(out, hsa_amd_hdp_flush_t{});
    case HSA_AGENT_INFO_EXTENSIONS: return answer(out, std::array<std::uint8_t, 128>{});
    case HSA_AMD_AGENT_INFO_MEMORY_PROPERTIES: return answer(out, std::array<std::uint8_t, 8>{});
    case HSA_AGENT_INFO_CACHE_SIZE:
      return answer(out, std::array<std::uint32_t, 4>{16 << 10, 8 << 20});
    case HSA_AGENT_INFO_WORKGROUP_MAX_DIM:
      return answer(out, std::array<std::uint16_t, 3>{1024, 1024, 1024});
    case HSA_AGENT_INFO_VERSION_MAJOR:
    case HSA_AGENT_INFO_VERSION_MINOR: return answer(out, std::uint16_t{1});
    case HSA_AMD_AGENT_INFO_TIMESTAMP_FREQUENCY: return answer(out, std::uint64_t{100'000'000});
    case HSA_AMD_AGENT_INFO_MEMORY_AVAIL: return answer(out, std::uint64_t{8} << 30);
    case HSA_AGENT_INFO_WORKGROUP_MAX_SIZE: return word(1024);
    case HSA_AGENT_INFO_QUEUE_MAX_SIZE: return word(16384);
    case HSA_AMD_AGENT_INFO_NUM_SDMA_ENG: return word(2);
    case HSA_AMD_AGENT_INFO_NUM_SIMDS_PER_CU: return word(4);
    default: return word(64);  // suits the wavefront, the compute units, and the other counts
  }
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
