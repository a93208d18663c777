// An OpenCL driver with two platforms and the bad habits of real ones. Its dispatch tables are
// read-only, its clock is hours off, and the second platform has no profiling.
//
// A kernel's name chooses its fate: "fails", "zero" (no stamps), "reversed", "stalls" (never
// finishes), "refused" (the enqueue fails) or "blocks" (the enqueue returns once a later one is
// called "unblocks").
// CL_PLATFORM_HOST_TIMER_RESOLUTION answers with the number of living events.
// FAKE_OPENCL_TAGS gives the first platform the tags of cl_khr_icd 2.0: "only" in an empty table,
// or "also" beside its functions.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>
#include <dlfcn.h>

#include <array>
#include <atomic>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <string>
#include <thread>

struct Dispatching {
  const cl_icd_dispatch* table;
  void* loader_data = nullptr;
};

// NOLINTBEGIN(bugprone-reserved-identifier): OpenCL's own names for its objects
struct _cl_platform_id {
  Dispatching dispatch;
  const char* name;
  cl_command_queue_properties offered;
};
struct _cl_device_id {
  Dispatching dispatch;
  cl_platform_id platform;
};
struct _cl_context {
  Dispatching dispatch;
};
struct _cl_command_queue {
  Dispatching dispatch;
  cl_context context;
  cl_device_id device;
  cl_command_queue_properties flags;
  std::atomic<cl_uint> references{1};
};
struct _cl_kernel {
  Dispatching dispatch;
  std::string name;
};
struct _cl_event {
  Dispatching dispatch;
  cl_command_queue queue;
  cl_int status;
  std::array<cl_ulong, 4> stamps;
  std::atomic<cl_uint> references{1};
};
// NOLINTEND(bugprone-reserved-identifier)

namespace {

std::atomic<cl_ulong> living_events{0};
std::atomic<bool> unblocked{false};

struct Answer {
  Answer(std::size_t room, void* into, std::size_t* needed)
      : size(room), value(into), size_out(needed) {}

  std::size_t size;
  void* value;
  std::size_t* size_out;

  cl_int bytes(const void* data, std::size_t count) const {
    if (value != nullptr && size < count) return CL_INVALID_VALUE;
    if (value != nullptr) std::memcpy(value, data, count);
    if (size_out != nullptr) *size_out = count;
    return CL_SUCCESS;
  }
  cl_int operator()(const char* text) const { return bytes(text, std::strlen(text) + 1); }
  template <class T>
  cl_int operator()(T number) const {
    return bytes(&number, sizeof(T));  // NOLINT(bugprone-sizeof-expression)
  }
};

template <class Handle>
Handle with_status(Handle handle, cl_int* status, cl_int value = CL_SUCCESS) {
  if (status != nullptr) *status = value;
  return handle;
}

cl_device_id device_of(cl_platform_id platform);

cl_int platform_info(cl_platform_id platform, cl_platform_info name, std::size_t size, void* value,
                     std::size_t* out) {
  const Answer answer{size, value, out};
  switch (name) {
    case CL_PLATFORM_VERSION: return answer("OpenCL 1.2 fake");
    case CL_PLATFORM_EXTENSIONS: return answer("cl_khr_icd");
    case CL_PLATFORM_HOST_TIMER_RESOLUTION: return answer(living_events.load());
    default: return answer(platform->name);
  }
}

cl_int device_ids(cl_platform_id platform, cl_device_type, cl_uint, cl_device_id* list,
                  cl_uint* count) {
  if (list != nullptr) *list = device_of(platform);
  if (count != nullptr) *count = 1;
  return CL_SUCCESS;
}

cl_int device_info(cl_device_id device, cl_device_info name, std::size_t size, void* value,
                   std::size_t* out) {
  const Answer answer{size, value, out};
  switch (name) {
    case CL_DEVICE_NAME: return answer(device->platform->name);
    case CL_DEVICE_PLATFORM: return answer(device->platform);
    case CL_DEVICE_QUEUE_ON_HOST_PROPERTIES:
      return answer(cl_bitfield{CL_QUEUE_PROFILING_ENABLE});  // even where untrue
    default: return CL_INVALID_VALUE;
  }
}

cl_command_queue create_queue(cl_context context, cl_device_id device,
                              cl_command_queue_properties flags, cl_int* status) {
  if ((flags & ~device->platform->offered) != 0)
    return with_status(cl_command_queue{}, status, CL_INVALID_QUEUE_PROPERTIES);
  return with_status(new _cl_command_queue{context->dispatch, context, device, flags}, status);
}

cl_command_queue create_queue_khr(cl_context context, cl_device_id device,
                                  const cl_queue_properties* list, cl_int* status) {
  if (device == nullptr) return with_status(cl_command_queue{}, status, CL_INVALID_DEVICE);
  return create_queue(context, device, list != nullptr && list[0] != 0 ? list[1] : 0, status);
}

cl_int release_queue(cl_command_queue queue) {
  if (--queue->references == 0) delete queue;
  return CL_SUCCESS;
}

cl_int queue_info(cl_command_queue queue, cl_command_queue_info name, std::size_t size, void* value,
                  std::size_t* out) {
  const Answer answer{size, value, out};
  return name == CL_QUEUE_DEVICE    ? answer(queue->device)
         : name == CL_QUEUE_CONTEXT ? answer(queue->context)
                                    : answer(queue->flags);
}

cl_int enqueue_task(cl_command_queue queue, cl_kernel kernel, cl_uint, const cl_event*,
                    cl_event* event) {
  const std::string& fate = kernel->name;
  if (fate == "refused") return CL_INVALID_KERNEL_ARGS;
  if (fate == "blocks") {
    unblocked = false;
    ++living_events;  // tells the test that we are in
    while (!unblocked) std::this_thread::yield();
    --living_events;
  }
  if (fate == "unblocks") unblocked = true;
  if (event == nullptr) return CL_SUCCESS;
  const cl_ulong now =
      (std::chrono::steady_clock::now().time_since_epoch() + std::chrono::hours(9)).count();
  *event = new _cl_event{queue->dispatch,
                         queue,
                         fate == "fails"    ? CL_OUT_OF_RESOURCES
                         : fate == "stalls" ? CL_SUBMITTED
                                            : CL_COMPLETE,
                         {now, now, now + 100, fate == "reversed" ? now : now + 300}};
  if (fate == "zero" || fate == "stalls") (*event)->stamps = {};
  ++living_events;
  return CL_SUCCESS;
}

cl_int release_event(cl_event event) {
  if (--event->references != 0) return CL_SUCCESS;
  delete event;
  --living_events;
  return CL_SUCCESS;
}

cl_int event_info(cl_event event, cl_event_info name, std::size_t size, void* value,
                  std::size_t* out) {
  const Answer answer{size, value, out};
  switch (name) {
    case CL_EVENT_COMMAND_QUEUE: return answer(event->queue);
    case CL_EVENT_REFERENCE_COUNT: return answer(event->references.load());
    case CL_EVENT_COMMAND_TYPE: return answer(cl_command_type{0x12a8});  // an extension's
    default: return answer(event->status);
  }
}

void* extension_function(cl_platform_id, const char* name) {
  const std::string_view wanted = name;
  if (wanted == "clEnqueueTaskFAKE") return reinterpret_cast<void*>(enqueue_task);
  if (wanted == "clCreateCommandQueueWithPropertiesKHR")
    return reinterpret_cast<void*>(create_queue_khr);
  // A function of the loader's under a name that it does not export, like those for EGL.
  return wanted == "clEnqueueOfLoaderFAKE" ? dlsym(RTLD_DEFAULT, "clEnqueueTask") : nullptr;
}

constexpr cl_icd_dispatch make_table() {
  cl_icd_dispatch table{};
  table.clGetPlatformInfo = platform_info;
  table.clGetDeviceIDs = device_ids;
  table.clGetDeviceInfo = device_info;
  table.clCreateContext = [](auto, auto, const cl_device_id* devices, auto, auto, cl_int* status) {
    return with_status(new _cl_context{devices[0]->dispatch}, status);
  };
  table.clReleaseContext = [](cl_context context) { return delete context, CL_SUCCESS; };
  table.clCreateCommandQueue = create_queue;
  table.clRetainCommandQueue = [](cl_command_queue queue) {
    return ++queue->references, CL_SUCCESS;
  };
  table.clReleaseCommandQueue = release_queue;
  table.clGetCommandQueueInfo = queue_info;
  table.clFlush = [](auto) { return CL_SUCCESS; };
  // A context stands in for its programs.
  table.clCreateKernel = [](cl_program program, const char* name, cl_int* status) {
    return with_status(new _cl_kernel{reinterpret_cast<cl_context>(program)->dispatch, name},
                       status);
  };
  table.clReleaseKernel = [](cl_kernel kernel) { return delete kernel, CL_SUCCESS; };
  table.clGetKernelInfo = [](cl_kernel kernel, auto, std::size_t size, void* value,
                             std::size_t* out) {
    return Answer{size, value, out}(kernel->name.c_str());
  };
  table.clGetKernelWorkGroupInfo = [](auto...) { return CL_INVALID_VALUE; };
  table.clEnqueueTask = enqueue_task;
  table.clRetainEvent = [](cl_event event) { return ++event->references, CL_SUCCESS; };
  table.clReleaseEvent = release_event;
  table.clGetEventInfo = event_info;
  table.clGetEventProfilingInfo = [](cl_event event, cl_profiling_info name, std::size_t size,
                                     void* value, std::size_t* out) {
    return Answer{size, value, out}(event->stamps.at(name - CL_PROFILING_COMMAND_QUEUED));
  };
  table.clGetExtensionFunctionAddressForPlatform = extension_function;
  return table;
}

constexpr std::array tables{make_table(), make_table()};
std::array<_cl_platform_id, 2> platforms{
    {{{tables.data()}, "Timed", CL_QUEUE_PROFILING_ENABLE}, {{&tables[1]}, "Untimed", 0}}};
std::array<_cl_device_id, 2> devices{
    {{{tables.data()}, platforms.data()}, {{&tables[1]}, &platforms[1]}}};

cl_device_id device_of(cl_platform_id platform) {
  return &devices.at(platform - platforms.data());
}

[[gnu::constructor]] void tag_if_asked() {
  const char* tags = std::getenv("FAKE_OPENCL_TAGS");
  if (tags == nullptr) return;
  static cl_icd_dispatch tagged;
  if (std::strcmp(tags, "also") == 0) tagged = tables[0];
  const std::uint64_t tag = 0x4f50454e434c3331;
  std::memcpy(&tagged.clGetPlatformIDs, &tag, sizeof tag);
  std::memcpy(&tagged.clUnloadCompiler, &tag, sizeof tag);
  platforms[0].dispatch.table = devices[0].dispatch.table = &tagged;
}

/// Does the work of clIcdSetPlatformDispatchDataKHR and clIcdGetFunctionAddressForPlatformKHR.
const cl_icd_dispatch* set_loader_data(cl_platform_id platform, void* data) {
  platform->dispatch.loader_data = device_of(platform)->dispatch.loader_data = data;
  return tables.data();
}

cl_int platform_ids(cl_uint size, cl_platform_id* list, cl_uint* count) {
  for (cl_uint index = 0; list != nullptr && index < size && index < 2; ++index)
    list[index] = &platforms.at(index);
  if (count != nullptr) *count = 2;
  return CL_SUCCESS;
}

}  // namespace

extern "C" void* clGetExtensionFunctionAddress(const char* func_name) {
  if (std::strcmp(func_name, "clIcdGetPlatformIDsKHR") == 0)
    return reinterpret_cast<void*>(platform_ids);
  if (std::strcmp(func_name, "clIcdSetLoaderDataFAKE") == 0)
    return reinterpret_cast<void*>(set_loader_data);
  return std::strcmp(func_name, "clGetPlatformInfo") == 0 ? reinterpret_cast<void*>(platform_info)
                                                          : nullptr;
}
