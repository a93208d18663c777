// HIP's runtime and the HSA runtime under it. The little that gpuprof needs of their headers is
// declared here, so that any build can trace HIP.
#pragma once

#include <gpuprof/events.hpp>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/shared_library.hpp"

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

 private:
  using Symbol = void (*)();
  Symbol find(const char* name) const;
  [[noreturn]] void fail(const char* name, int result) const;
  template <class Function>
  void bind_hsa(Function*& function, const char* name) const;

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
