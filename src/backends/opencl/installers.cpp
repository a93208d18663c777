#include "backends/opencl/installers.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>
#include <fstream>

#include "backends/opencl/hook.hpp"

namespace gpuprof::opencl {
namespace {

constexpr std::size_t all_entries = sizeof(Dispatch) / sizeof(void*);

std::atomic<bool> is_layer{false};
std::atomic<bool> is_patch{false};

Dispatch first_entries(const Dispatch& table, std::size_t entries) {
  Dispatch copy{};
  std::memcpy(&copy, &table, std::min(entries, all_entries) * sizeof(void*));
  return copy;
}

/// A driver's table may end with the last function of its OpenCL version.
std::size_t entries_for(const std::string& version) {
  const auto before = [&](const char* limit) { return version.compare(0, 10, limit) < 0; };
  const std::size_t end = before("OpenCL 1.1")   ? offsetof(Dispatch, clCreateFromGLBuffer)
                          : before("OpenCL 1.2") ? offsetof(Dispatch, clCreateSubDevicesEXT)
                          : before("OpenCL 2.0") ? offsetof(Dispatch, clGetDeviceIDsFromD3D11KHR)
                          : before("OpenCL 2.1") ? offsetof(Dispatch, clGetKernelSubGroupInfoKHR)
                          : before("OpenCL 2.2") ? offsetof(Dispatch, clSetProgramReleaseCallback)
                          : before("OpenCL 3.0") ? offsetof(Dispatch, clCreateBufferWithProperties)
                                                 : sizeof(Dispatch);
  return end / sizeof(void*);
}

/// The protection of the page at this address; nothing if the system does not say.
std::optional<int> protection_at(std::uintptr_t address) {
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    char* rest = nullptr;
    const std::uintptr_t first = std::strtoull(line.c_str(), &rest, 16);
    const std::uintptr_t last = std::strtoull(rest + 1, &rest, 16);
    if (address >= first && address < last) {
      return (rest[1] == 'r' ? PROT_READ : 0) | (rest[2] == 'w' ? PROT_WRITE : 0) |
             (rest[3] == 'x' ? PROT_EXEC : 0);
    }
  }
  return std::nullopt;
}

/// Makes a range writable for its lifetime. A table spans two pages at most.
class Writable {
 public:
  Writable(void* first, std::size_t size)
      : page_size_(static_cast<std::size_t>(sysconf(_SC_PAGESIZE))) {
    char* page = static_cast<char*>(first) - reinterpret_cast<std::uintptr_t>(first) % page_size_;
    for (auto slot = changed_.begin(); page < static_cast<char*>(first) + size;
         page += page_size_, ++slot) {
      const auto protection = protection_at(reinterpret_cast<std::uintptr_t>(page));
      if (protection && (*protection & PROT_WRITE) != 0) continue;
      ok_ = ok_ && protection && mprotect(page, page_size_, *protection | PROT_WRITE) == 0;
      if (ok_) *slot = {page, *protection};
    }
  }
  Writable(const Writable&) = delete;
  Writable& operator=(const Writable&) = delete;
  ~Writable() {
    for (const auto& [page, protection] : changed_) {
      if (page != nullptr) mprotect(page, page_size_, protection);
    }
  }
  explicit operator bool() const { return ok_; }

 private:
  std::size_t page_size_;
  std::array<std::pair<char*, int>, 2> changed_{};
  bool ok_ = true;
};

thread_local bool probe_seen = false;

/// Whether the loader dispatches through this table. Since cl_khr_icd 2.0 it may keep its own.
bool loader_uses(const core::SharedLibrary& loader, cl_platform_id platform, Dispatch& table) {
  static std::atomic<decltype(table.clGetPlatformInfo)> original;
  decltype(&clGetPlatformInfo) through_loader = nullptr;
  if (!loader.bind(through_loader, "clGetPlatformInfo")) return false;

  original = table.clGetPlatformInfo;
  const decltype(table.clGetPlatformInfo) probe = [](auto... args) {
    probe_seen = true;
    return original.load()(args...);
  };
  probe_seen = false;
  __atomic_store_n(&table.clGetPlatformInfo, probe, __ATOMIC_RELEASE);
  text_info(through_loader, platform, cl_platform_info{CL_PLATFORM_PROFILE});
  __atomic_store_n(&table.clGetPlatformInfo, original.load(), __ATOMIC_RELEASE);
  return probe_seen;
}

}  // namespace

const Dispatch* install_layer(const Dispatch& target, std::size_t entries) {
  if (is_patch || is_layer.exchange(true)) return nullptr;
  const Dispatch functions = first_entries(target, entries);
  static const Dispatch hooks =
      with_hooks(functions, NextTables::add(nullptr, functions).value_or(0));
  return &hooks;
}

bool layer_installed() {
  return is_layer;
}

std::string patch_platform(const core::SharedLibrary& loader, cl_platform_id platform) {
  if (NextTables::hooks(platform)) return {};
  Dispatch& table = **reinterpret_cast<Dispatch**>(platform);
  const std::size_t entries = entries_for(
      text_info(table.clGetPlatformInfo, platform, cl_platform_info{CL_PLATFORM_VERSION}));
  const Writable writable(&table, entries * sizeof(void*));
  if (!writable) return "its dispatch table cannot be made writable";
  if (!loader_uses(loader, platform, table)) return "the loader does not use its dispatch table";

  const Dispatch functions = first_entries(table, entries);
  const auto slot = NextTables::add(&table, functions);
  if (!slot) return "gpuprof hooks 8 platforms at most";
  is_patch = true;
  const auto hooks = std::bit_cast<std::array<void*, all_entries>>(with_hooks(functions, *slot));
  // Other threads may be calling through the table, so each entry changes in one store.
  for (std::size_t index = 0; index < entries; ++index) {
    __atomic_store_n(reinterpret_cast<void**>(&table) + index, hooks[index], __ATOMIC_RELEASE);
  }
  return {};
}

}  // namespace gpuprof::opencl
