#include "backends/opencl/platforms.hpp"

#include <algorithm>

namespace gpuprof::opencl {
namespace {

constexpr std::uint64_t devices_per_platform = 100;

template <class Handle>
std::uint64_t position_in(const std::vector<Handle>& handles, Handle handle) {
  return static_cast<std::uint64_t>(std::ranges::find(handles, handle) - handles.begin());
}

}  // namespace

SharedLibrary find_loader() {
  return SharedLibrary::find_loaded_like("libOpenCL");
}

std::vector<cl_platform_id> list_platforms(const SharedLibrary& loader) {
  decltype(&clGetPlatformIDs) list = nullptr;
  if (!loader.bind(list, "clGetPlatformIDs")) return {};
  return list_with<cl_platform_id>(list);
}

std::vector<cl_device_id> list_devices(cl_platform_id platform) {
  const auto list = NextTables::of(platform).clGetDeviceIDs;
  if (list == nullptr) return {};
  return list_with<cl_device_id>([&](cl_uint count, cl_device_id* devices, cl_uint* found) {
    return list(platform, CL_DEVICE_TYPE_ALL, count, devices, found);
  });
}

Device describe_device(cl_device_id device) {
  Device result{"opencl", 0, {}, {}, {}, {}};
  if (device == nullptr) return result;
  const Dispatch& cl = NextTables::of(device);
  const auto query = cl.clGetDeviceInfo;
  result.name = text_info(query, device, cl_device_info{CL_DEVICE_NAME});
  result.driver = text_info(query, device, cl_device_info{CL_DRIVER_VERSION});
  result.compute_units = info<cl_uint>(query, device, cl_device_info{CL_DEVICE_MAX_COMPUTE_UNITS});
  result.memory_bytes = info<cl_ulong>(query, device, cl_device_info{CL_DEVICE_GLOBAL_MEM_SIZE});
  if (const auto type = info<cl_device_type>(query, device, cl_device_info{CL_DEVICE_TYPE}))
    result.is_cpu = (*type & CL_DEVICE_TYPE_CPU) != 0;
  if (auto* platform = info<cl_platform_id>(query, device, cl_device_info{CL_DEVICE_PLATFORM})
                           .value_or(nullptr)) {
    result.driver = text_info(cl.clGetPlatformInfo, platform, cl_platform_info{CL_PLATFORM_NAME}) +
                    " " + result.driver;
    result.index = devices_per_platform * position_in(list_platforms(find_loader()), platform) +
                   position_in(list_devices(platform), device);
  }
  return result;
}

cl_device_id device_at(std::uint64_t index) {
  const auto platforms = list_platforms(find_loader());
  if (index / devices_per_platform >= platforms.size()) return nullptr;
  const auto devices = list_devices(platforms[index / devices_per_platform]);
  return index % devices_per_platform < devices.size() ? devices[index % devices_per_platform]
                                                       : nullptr;
}

}  // namespace gpuprof::opencl
