// What the parts of the simulator share.
#pragma once

// The simulator's files define HSA's functions, which this renames to simulated_hsa_init and so on.
// table.cpp exports the real names, and sends each call through the table that tools get.
#define PRAGMA(text) _Pragma(#text)
#define CORE(name, ...) PRAGMA(redefine_extname name simulated_##name)
#define AMD CORE
#include "backends/rocm/hsa/functions.inc"
#undef AMD
#undef CORE

#define AMD_INTERNAL_BUILD
#include <hsa/amd_hsa_signal.h>
#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>

#include <chrono>
#include <cstring>
#include <functional>
#include <span>
#include <thread>

#include "simulated_hsa/log.hpp"

namespace simulated_hsa {

constexpr hsa_status_t ok = HSA_STATUS_SUCCESS;

constexpr int gpus = 2;
constexpr int host = -1;
inline hsa_agent_t agent_of(int device) {
  return {static_cast<std::uint64_t>(device + 2)};
}
inline int device_of(hsa_agent_t agent) {
  return static_cast<int>(agent.handle) - 2;
}

template <class T>
hsa_status_t answer(void* out, const T& value) {
  const auto bytes = std::as_bytes(std::span(&value, 1));
  std::memcpy(out, bytes.data(), bytes.size());
  return ok;
}

template <class T>
T* object_of(std::uint64_t handle) {
  return reinterpret_cast<T*>(handle);  // NOLINT(performance-no-int-to-ptr): HSA's handles are so
}

/// The runtime looks inside signals, so they have its layout.
inline amd_signal_t& state_of(hsa_signal_t signal) {
  return *object_of<amd_signal_t>(signal.handle);
}
inline std::int64_t value_of(hsa_signal_t signal) {
  return __atomic_load_n(&state_of(signal).value, __ATOMIC_ACQUIRE);
}
bool meets(hsa_signal_condition_t condition, std::int64_t value, std::int64_t reference);

template <class Condition>
void wait_until(Condition&& condition) {
  while (!condition()) std::this_thread::sleep_for(std::chrono::microseconds(30));
}

/// Logs the entry, stamps the signal if profiling is on, and counts it down.
void complete(Entry entry, hsa_signal_t signal, bool is_profiled);

/// The device whose memory holds the address, or `host`.
int owner_of(const void* address);

/// No GPU code runs. The few kernels that tests need are imitated by name, and the rest do nothing.
void imitate(const std::string& kernel, const char* arguments, Entry& entry);

void start_handler_thread();

}  // namespace simulated_hsa
