#include "fakes/fake_opencl_loader.hpp"

#include <dlfcn.h>

#include <array>
#include <atomic>
#include <cstdlib>

namespace {

using Dispatch = cl_icd_dispatch;

cl_platform_id only_platform = nullptr;
std::array<Dispatch, 2> dispatch_data{};
const Dispatch* driver_functions = nullptr;
Dispatch below_layer{};
Dispatch for_program{};
std::atomic<bool> unloaded{false};

template <class Function>
Function* symbol(void* library, const char* name) {
  return reinterpret_cast<Function*>(dlsym(library, name));
}

template <auto Entry>
void dispatch_one() {
  below_layer.*Entry = [](auto... args) {
    if (unloaded) std::abort();
    return (driver_functions->*Entry)(args...);
  };
}

template <auto... Entries>
void dispatch() {
  (dispatch_one<Entries>(), ...);
}

}  // namespace

const Dispatch& fake_loader::start(Table table) {
  const auto look_up =
      symbol<void*(const char*)>(dlopen(FAKE_DRIVER, RTLD_NOW), "clGetExtensionFunctionAddress");
  reinterpret_cast<decltype(&clGetPlatformIDs)>(look_up("clIcdGetPlatformIDsKHR"))(
      1, &only_platform, nullptr);
  if (table == Table::of_driver) {
    driver_functions = *reinterpret_cast<const Dispatch**>(only_platform);
  } else {
    const auto set_data = reinterpret_cast<const Dispatch* (*)(cl_platform_id, void*)>(
        look_up("clIcdSetLoaderDataFAKE"));
    Dispatch& own = dispatch_data.at(table == Table::inside_data ? 1 : 0);
    own = *set_data(only_platform, dispatch_data.data());
    driver_functions = &own;
  }
  dispatch<&Dispatch::clGetPlatformInfo, &Dispatch::clGetDeviceIDs, &Dispatch::clGetDeviceInfo,
           &Dispatch::clCreateContext, &Dispatch::clCreateCommandQueue,
           &Dispatch::clRetainCommandQueue, &Dispatch::clReleaseCommandQueue,
           &Dispatch::clGetCommandQueueInfo, &Dispatch::clFlush, &Dispatch::clCreateKernel,
           &Dispatch::clReleaseKernel, &Dispatch::clGetKernelInfo, &Dispatch::clEnqueueTask,
           &Dispatch::clRetainEvent, &Dispatch::clReleaseEvent, &Dispatch::clGetEventInfo,
           &Dispatch::clGetEventProfilingInfo>();
  for_program = below_layer;
  return for_program;
}

cl_int fake_loader::add_layer(const cl_ulong* properties) {
  cl_uint entries = sizeof(Dispatch) / sizeof(void*);
  const Dispatch* layer = nullptr;
  const cl_int status =
      symbol<cl_int(cl_uint, const Dispatch*, cl_uint*, const Dispatch**, const cl_ulong*)>(
          RTLD_DEFAULT, "clInitLayerWithProperties")(entries, &below_layer, &entries, &layer,
                                                     properties);
  if (status == CL_SUCCESS) for_program = *layer;
  return status;
}

void fake_loader::shut_down() {
  if (const auto deinit = symbol<cl_int()>(RTLD_DEFAULT, "clDeinitLayer")) deinit();
  unloaded = true;
}

// The two functions that gpuprof looks up in a loader.

cl_int clGetPlatformIDs(cl_uint, cl_platform_id* platforms, cl_uint* num_platforms) {
  if (platforms != nullptr) *platforms = only_platform;
  if (num_platforms != nullptr) *num_platforms = 1;
  return CL_SUCCESS;
}

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info param_name,
                         std::size_t param_value_size, void* param_value,
                         std::size_t* param_value_size_ret) {
  return for_program.clGetPlatformInfo(platform, param_name, param_value_size, param_value,
                                       param_value_size_ret);
}
