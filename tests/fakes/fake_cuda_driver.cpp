#include "fakes/fake_cuda_driver.hpp"

#include <dlfcn.h>

#include <bit>
#include <cstdio>
#include <cstdlib>

std::atomic<bool> fake_driver::initialised{false};
std::atomic<bool> fake_driver::has_primary_context{false};
std::atomic<bool> fake_driver::busy{false};
std::atomic<CUresult> fake_driver::fault{CUDA_SUCCESS};
std::atomic<int> fake_driver::device_count{2};
std::atomic<CUstream> fake_driver::capturing{nullptr};

int fake_driver::lock_shared(pthread_rwlock_t* lock) {
  return pthread_rwlock_rdlock(lock);
}

int fake_driver::lock_exclusively(pthread_rwlock_t* lock) {
  return pthread_rwlock_wrlock(lock);
}

void* fake_driver::shared_lock_function() {
  return reinterpret_cast<void*>(pthread_rwlock_rdlock);
}

void* fake_driver::exclusive_lock_function() {
  return reinterpret_cast<void*>(pthread_rwlock_wrlock);
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {

CUresult cuCtxGetLimit(std::size_t*, CUlimit) {
  return fake_driver::fault;
}

CUresult cuCtxGetCurrent(CUcontext*) {
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned*, int* is_active) {
  *is_active = fake_driver::has_primary_context && device == 0 ? 1 : 0;
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice) {
  *context = std::bit_cast<CUcontext>(std::uintptr_t{1});
  return fake_driver::has_primary_context ? CUDA_SUCCESS : CUDA_ERROR_NOT_SUPPORTED;
}

CUresult cuCtxGetDevice(CUdevice* device) {
  *device = 1;
  return CUDA_SUCCESS;
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus* status) {
  *status = stream != nullptr && stream == fake_driver::capturing ? CU_STREAM_CAPTURE_STATUS_ACTIVE
                                                                  : CU_STREAM_CAPTURE_STATUS_NONE;
  return CUDA_SUCCESS;
}

CUresult cuMemGetAllocationPropertiesFromHandle(CUmemAllocationProp* properties,
                                                CUmemGenericAllocationHandle handle) {
  if (handle == fake_driver::multicast_handle) return CUDA_ERROR_INVALID_VALUE;
  properties->location = {
      handle == fake_driver::host_handle ? CU_MEM_LOCATION_TYPE_HOST : CU_MEM_LOCATION_TYPE_DEVICE,
      1};
  return CUDA_SUCCESS;
}

CUresult cuEventCreate(CUevent*, unsigned) {
  return CUDA_SUCCESS;
}

CUresult cuCtxRecordEvent(CUcontext, CUevent) {
  return CUDA_SUCCESS;
}

CUresult cuEventQuery(CUevent) {
  return fake_driver::busy ? CUDA_ERROR_NOT_READY : CUDA_SUCCESS;
}

CUresult cuInit(unsigned) {
  const char* tool = std::getenv("CUDA_INJECTION64_PATH");
  if (void* library =
          tool != nullptr && !fake_driver::initialised ? dlopen(tool, RTLD_NOW) : nullptr) {
    if (void* entry = dlsym(library, "InitializeInjection")) reinterpret_cast<int (*)()>(entry)();
  }
  if (fake_driver::device_count == 0) return CUDA_ERROR_NO_DEVICE;
  fake_driver::initialised = true;
  return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int* version) {
  *version = 13000;
  return CUDA_SUCCESS;
}

CUresult cuGetErrorName(CUresult, const char** name) {
  *name = "CUDA_ERROR_MADE_UP";
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int* count) {
  *count = fake_driver::device_count;
  return fake_driver::initialised ? CUDA_SUCCESS : CUDA_ERROR_NOT_INITIALIZED;
}

CUresult cuDeviceGet(CUdevice* device, int index) {
  *device = index;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetUuid(CUuuid* uuid, CUdevice device) {
  for (int at = 0; at < 16; ++at) uuid->bytes[at] = static_cast<char>(16 * at + device);
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char* name, int size, CUdevice device) {
  std::snprintf(name, size, "Fake GPU %c", 'A' + device);
  return CUDA_SUCCESS;
}

// Those of an H100, as far as its ceilings go.
CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice) {
  switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: *value = 9; break;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: *value = 0; break;
    case CU_DEVICE_ATTRIBUTE_CLOCK_RATE: *value = 1'980'000; break;
    case CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE: *value = 2'619'000; break;
    case CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH: *value = 5120; break;
    case CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO: *value = 2; break;
    default: *value = 132;
  }
  return CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem_v2(std::size_t* bytes, CUdevice) {
  *bytes = std::size_t{1} << 30;
  return CUDA_SUCCESS;
}

}  // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
