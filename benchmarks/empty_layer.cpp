// The least that an OpenCL layer must do to time kernels: it turns profiling on, gives each kernel
// an event, and reads the events at the next clFinish. It stores nothing, and serves one thread.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>

#include <algorithm>
#include <cstring>
#include <vector>

namespace {

cl_icd_dispatch next;
cl_icd_dispatch hooked;
std::vector<cl_event> events;

cl_command_queue CL_API_CALL create_queue(cl_context context, cl_device_id device,
                                          cl_command_queue_properties flags, cl_int* status) {
  return next.clCreateCommandQueue(context, device, flags | CL_QUEUE_PROFILING_ENABLE, status);
}

cl_int CL_API_CALL enqueue(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                           const size_t* offset, const size_t* global, const size_t* local,
                           cl_uint count, const cl_event* waits, cl_event* theirs) {
  cl_event own = nullptr;
  const cl_int status =
      next.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, count, waits,
                                  theirs != nullptr ? theirs : &own);
  if (own != nullptr) events.push_back(own);
  return status;
}

cl_int CL_API_CALL finish(cl_command_queue queue) {
  cl_int status = next.clFinish(queue);
  for (cl_event event : events) {
    cl_ulong time = 0;
    for (const cl_profiling_info name : {CL_PROFILING_COMMAND_START, CL_PROFILING_COMMAND_END})
      status =
          std::min(status, next.clGetEventProfilingInfo(event, name, sizeof time, &time, nullptr));
    status = std::min(status, next.clReleaseEvent(event));
  }
  events.clear();
  return status;
}

}  // namespace

extern "C" [[gnu::visibility("default")]] cl_int clGetLayerInfo(cl_layer_info param_name,
                                                                size_t param_value_size,
                                                                void* param_value,
                                                                size_t* param_value_size_ret) {
  const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
  if (param_name != CL_LAYER_API_VERSION) return CL_INVALID_VALUE;
  if (param_value != nullptr)
    std::memcpy(param_value, &version, std::min(param_value_size, sizeof version));
  if (param_value_size_ret != nullptr) *param_value_size_ret = sizeof version;
  return CL_SUCCESS;
}

extern "C" [[gnu::visibility("default")]] cl_int clInitLayer(
    cl_uint num_entries, const cl_icd_dispatch* target_dispatch, cl_uint* num_entries_ret,
    const cl_icd_dispatch** layer_dispatch_ret) {
  *num_entries_ret = std::min<cl_uint>(num_entries, sizeof next / sizeof(void*));
  std::memcpy(&next, target_dispatch, *num_entries_ret * sizeof(void*));
  hooked = next;
  hooked.clCreateCommandQueue = create_queue;
  hooked.clEnqueueNDRangeKernel = enqueue;
  hooked.clFinish = finish;
  *layer_dispatch_ret = &hooked;
  return CL_SUCCESS;
}
