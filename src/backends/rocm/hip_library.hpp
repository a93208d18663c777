// HIP's runtime and the HSA runtime under it. The little that gpuprof needs of their headers is
// declared here, so that any build can trace HIP.
#pragma once

#include <gpuprof/events.hpp>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "backends/rocm/hsa/abi.hpp"
#include "base/shared_library.hpp"
#include "core/capture/records.hpp"

namespace gpuprof::rocm {

using Tracer = int (*)(std::uint32_t domain, std::uint32_t operation, void* data);

struct HipDevice {
  Device described;
  std::optional<std::uint32_t> node;  // by which records name it
  std::uint64_t agent = 0;            // by which memory names it
};

/// The location of some memory.
struct Place {
  MemoryKind memory = MemoryKind::unknown;
  std::optional<std::uint64_t> device;
};

Place place_of(const hsa::PointerInfo& info, const std::vector<HipDevice>& devices);
/// Fills in a copy's kinds of memory and, for one between two GPUs, its devices.
void describe_copy(const Place& from, const Place& to, core::LaunchConfigDef& config);
/// From a copy's kinds of memory, of which pinned memory and `host` are on the host.
ActivityKind direction_of(const core::LaunchConfigDef& config, MemoryKind host);

/// HSA counts a grid in work-items.
Dim3 groups_in(const Dim3& items, const Dim3& group);

inline std::uint64_t nanoseconds_of(std::uint64_t ticks, std::uint64_t frequency) {
  return static_cast<std::uint64_t>(static_cast<long double>(ticks) * (1e9L / frequency));
}

/// `iterate` is hsa_iterate_agents.
template <class Iterate>
std::vector<std::uint64_t> all_agents(Iterate&& iterate) {
  std::vector<std::uint64_t> agents;
  agents.reserve(1024);
  int (*keep)(std::uint64_t, void*) = [](std::uint64_t agent, void* data) {
    auto& list = *static_cast<std::vector<std::uint64_t>*>(data);
    if (list.size() < list.capacity()) list.push_back(agent);  // it must not throw through HSA
    return 0;
  };
  iterate(keep, &agents);
  return agents;
}

/// Binds an HSA function as `library` would: first among the process's own symbols.
template <class Function>
void bind_hsa(const SharedLibrary& library, Function*& function, const char* name) {
  function = reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, name));
  if (function == nullptr) library.bind(function, name);
  dlerror();
}

class Hip {
 public:
  /// The runtime that the process has. Failing that, and with `load`, the one that is installed.
  explicit Hip(bool load);

  explicit operator bool() const { return static_cast<bool>(library_); }
  const SharedLibrary& library() const { return library_; }
  std::string path() const;

  /// Any call of HIP starts the runtime, and may overwrite the calling thread's last error.
  template <class... Args>
  int call(const char* name, Args... args) const {
    constexpr int not_supported = 801;
    auto* function = reinterpret_cast<int (*)(Args...)>(find(name));
    return function != nullptr ? function(args...) : not_supported;
  }
  /// Throws Error unless it succeeds.
  template <class... Args>
  void require(const char* name, Args... args) const {
    if (const int result = call(name, args...)) fail(name, result);
  }

  std::vector<HipDevice> devices(const std::string& driver) const;

  // The rest do not go through HIP's API, and have neither of those effects.

  /// The clock of the device records, in nanoseconds. Empty while the runtime has not started.
  std::optional<std::uint64_t> now_ns() const;
  Place place_of(const void* address, const std::vector<HipDevice>& devices) const;

  void (*register_tracer)(Tracer) = nullptr;
  const char* (*api_name)(std::uint32_t) = nullptr;
  int (*device_of_stream)(void*) = nullptr;
  const char* (*name_of_kernel)(const void*, void*) = nullptr;
  const char* (*name_of_module_kernel)(const void*) = nullptr;
  int (*peek_at_last_error)() = nullptr;

  // HSA's functions for the copy engines.
  using EngineCopy = int(hsa::Word, hsa::Word, hsa::Word, hsa::Word, hsa::Word, hsa::Word,
                         hsa::Word, hsa::Word, hsa::Word, hsa::Word);
  EngineCopy* engine_copy = nullptr;
  EngineCopy* chosen_engine_copy = nullptr;
  int (*engine_copy_times)(hsa::Word, hsa::Times*) = nullptr;

 private:
  using Symbol = void (*)();
  Symbol find(const char* name) const;
  [[noreturn]] void fail(const char* name, int result) const;

  SharedLibrary library_;
  std::vector<std::pair<std::string_view, Symbol>> bound_early_;
  int (*system_info_)(int, void*) = nullptr;
  int (*agent_info_)(std::uint64_t, int, void*) = nullptr;
  int (*iterate_agents_)(int (*)(std::uint64_t, void*), void*) = nullptr;
  int (*pointer_info_)(const void*, void*, void*, void*, void*) = nullptr;
};

/// Null if there is no runtime. Never destroyed, since the hook's callbacks may come until exit.
const Hip* find_hip(bool load);

}  // namespace gpuprof::rocm
