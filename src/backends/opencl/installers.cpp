#include "backends/opencl/installers.hpp"

#include <cstring>

#include "backends/opencl/collector.hpp"
#include "backends/opencl/hook.hpp"
#include "base/pages.hpp"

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

thread_local bool probe_seen = false;

/// Whether the loader dispatches through this table. Since cl_khr_icd 2.0 it may keep its own.
bool loader_uses(decltype(&clGetPlatformInfo) through_loader, cl_platform_id platform,
                 Dispatch& table) {
  static std::atomic<decltype(table.clGetPlatformInfo)> original;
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

std::string patch_table(const SharedLibrary& loader, cl_platform_id platform, Dispatch& table) {
  // This also keeps us from writing to a loader's data that turns out not to be a table.
  if (SharedLibrary::path_of(table.clGetPlatformInfo).empty())
    return "gpuprof cannot find its dispatch table";
  decltype(&clGetPlatformInfo) through_loader = nullptr;
  loader.bind(through_loader, "clGetPlatformInfo");
  const std::size_t entries =
      entries_for(text_info(loader ? through_loader : table.clGetPlatformInfo, platform,
                            cl_platform_info{CL_PLATFORM_VERSION}));
  const Writable writable(&table, entries * sizeof(void*));
  if (!writable) return "its dispatch table cannot be made writable";
  if (loader && !loader_uses(through_loader, platform, table))
    return "the loader does not use its dispatch table";
  if (NextTables::copy_of(&table) != nullptr) return {};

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

/// Makes each of these entries fail without calling anything.
template <class... Functions>
void disable_entries(Functions*&... entries) {
  (__atomic_store_n(&entries, static_cast<Functions*>([](auto...) { return CL_INVALID_OPERATION; }),
                    __ATOMIC_RELEASE),
   ...);
}

}  // namespace

const Dispatch* install_layer(const Dispatch& target, std::size_t entries) {
  if (is_patch || is_layer.exchange(true)) return nullptr;
  const Dispatch functions = first_entries(target, entries);
  static const Dispatch hooks =
      with_hooks(functions, NextTables::add(nullptr, functions).value_or(0));
  return &hooks;
}

void shut_down_layer() noexcept {
  if (!is_layer) return;
  Dispatch& cl = NextTables::of_layer();
  // The loader is pinned, so the process is exiting. A last release could destroy a context, and so
  // run the program's callbacks or the driver's compiler after their static objects are gone.
  disable_entries(cl.clReleaseEvent);
  const Collector::Pause pause(std::chrono::milliseconds(500));
  pause.write_rest();
  // What a stop, a snapshot, track and the list of devices could still call.
  disable_entries(cl.clGetPlatformInfo, cl.clGetDeviceIDs, cl.clGetDeviceInfo,
                  cl.clGetCommandQueueInfo, cl.clRetainCommandQueue, cl.clFlush,
                  cl.clReleaseCommandQueue, cl.clGetEventInfo, cl.clGetEventProfilingInfo,
                  cl.clRetainEvent);
}

bool hooks_installed() {
  return is_layer || is_patch;
}

bool layer_installed() {
  return is_layer;
}

std::string patch_platform(const SharedLibrary& loader, cl_platform_id platform) {
  Dispatch* const of_loader = loader ? loader_table(platform) : nullptr;
  if (of_loader == nullptr && NextTables::hooks(platform)) return {};
  // The driver's table first: a loader that ignores the tag leaves the second word undefined.
  const std::string cause = patch_table(loader, platform, *driver_table(platform));
  return cause.empty() || of_loader == nullptr ? cause : patch_table(loader, platform, *of_loader);
}

}  // namespace gpuprof::opencl
