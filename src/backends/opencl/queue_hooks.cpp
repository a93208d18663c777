// Turns profiling on for every queue and hides that, and records what the host waits for.
#include <cstring>

#include "backends/opencl/collector.hpp"
#include "backends/opencl/hook.hpp"
#include "backends/opencl/queues.hpp"
#include "core/record/life_cycle.hpp"

namespace gpuprof::opencl {
namespace {

constexpr cl_command_queue_properties profiling = CL_QUEUE_PROFILING_ENABLE;

bool should_force(const Dispatch& cl, cl_device_id device, cl_command_queue_properties flags) {
  if ((flags & (profiling | CL_QUEUE_ON_DEVICE)) != 0 || device == nullptr) return false;
  const auto offered = info<cl_command_queue_properties>(
      cl.clGetDeviceInfo, device, cl_device_info{CL_DEVICE_QUEUE_ON_HOST_PROPERTIES});
  return (offered.value_or(0) & profiling) != 0;
}

/// A property list with profiling added; nothing if it has it already or is too long to remember.
std::optional<std::array<cl_queue_properties, Queue::max_properties + 2>> with_profiling(
    const Dispatch& cl, cl_device_id device, std::span<const cl_queue_properties> given) {
  if (given.size() > Queue::max_properties) return std::nullopt;
  std::array<cl_queue_properties, Queue::max_properties + 2> list{};
  std::ranges::copy(given, list.begin());
  std::size_t key = 0;
  while (list[key] != 0 && list[key] != CL_QUEUE_PROPERTIES) key += 2;
  if (!should_force(cl, device, list[key + 1])) return std::nullopt;
  list[key] = CL_QUEUE_PROPERTIES;
  list[key + 1] |= profiling;
  return list;
}

std::span<const cl_queue_properties> with_terminator(const cl_queue_properties* list) {
  if (list == nullptr) return {};
  std::size_t size = 0;
  while (list[size] != 0) size += 2;
  return {list, size + 1};
}

// If a queue cannot be made with profiling, the application's own request decides the outcome.
void hook_creation(Dispatch& table) {
  hook<GPUPROF_CL(clCreateCommandQueue)>(table, [](auto& call, auto... args) {
    const auto create = [&](cl_context context, cl_device_id device,
                            cl_command_queue_properties flags, cl_int* status) {
      cl_command_queue queue = nullptr;
      if (should_force(call.cl, device, flags))
        queue = call.function()(context, device, flags | profiling, status);
      const bool forced = queue != nullptr;
      if (!forced) queue = call.function()(context, device, flags, status);
      core::ProcessListener::notify_use(core::Vendor::opencl);
      if (queue != nullptr) Queue::created(queue, forced, std::nullopt);
      return queue;
    };
    return call.timed(create, args...);
  });
  hook<GPUPROF_CL(clCreateCommandQueueWithProperties)>(
      table, [](auto& call, auto... args) { return create_profiled_queue(call, args...); });
  hook<GPUPROF_CL(clRetainCommandQueue)>(table, [](auto& call, cl_command_queue handle) {
    const cl_int status = call(handle);
    if (Queue* queue = Queue::find(handle);
        queue != nullptr && status == CL_SUCCESS && queue->alive())
      queue->note_retain();
    return status;
  });
  // Our events would keep the context alive, and its destructor callbacks would run on our thread.
  hook<GPUPROF_CL(clReleaseContext)>(table, [](auto& call, cl_context context) {
    if (Recorder::track_sink()) Collector::Pause().release_finished();
    return call(context);
  });
  hook<GPUPROF_CL(clReleaseCommandQueue)>(table, [](auto& call, cl_command_queue handle) {
    if (Queue* queue = Queue::find(handle)) queue->note_release();
    return call(handle);
  });
}

cl_int masked_queue_info(const Dispatch& cl, cl_command_queue handle, cl_command_queue_info name,
                         std::size_t size, void* value, std::size_t* size_out) {
  const Queue* queue = Queue::find(handle);
  const bool forced = queue != nullptr && queue->alive() && queue->forced();
  std::array<cl_queue_properties, Queue::max_properties> given{};
  const auto count =
      forced && name == CL_QUEUE_PROPERTIES_ARRAY ? queue->given_properties(given) : std::nullopt;
  if (count) {
    // Ask anyway: before OpenCL 3.0 the query is an error, and it must stay one.
    std::size_t forced_size = 0;
    if (const cl_int status = cl.clGetCommandQueueInfo(handle, name, 0, nullptr, &forced_size))
      return status;
    const std::size_t bytes = *count * sizeof given[0];
    if (value != nullptr && size < bytes) return CL_INVALID_VALUE;
    if (value != nullptr) std::memcpy(value, given.data(), bytes);
    if (size_out != nullptr) *size_out = bytes;
    return CL_SUCCESS;
  }
  const cl_int status = cl.clGetCommandQueueInfo(handle, name, size, value, size_out);
  if (forced && name == CL_QUEUE_PROPERTIES && status == CL_SUCCESS && value != nullptr) {
    *static_cast<cl_command_queue_properties*>(value) &= ~profiling;
  }
  return status;
}

cl_int masked_profiling_info(const Dispatch& cl, cl_event event, cl_profiling_info name,
                             std::size_t size, void* value, std::size_t* size_out) {
  const auto handle =
      info<cl_command_queue>(cl.clGetEventInfo, event, cl_event_info{CL_EVENT_COMMAND_QUEUE});
  const Queue* queue = Queue::find(handle.value_or(nullptr));
  if (queue != nullptr && queue->forced()) return CL_PROFILING_INFO_NOT_AVAILABLE;
  return cl.clGetEventProfilingInfo(event, name, size, value, size_out);
}

cl_int masked_event_info(const Dispatch& cl, cl_event event, cl_event_info name, std::size_t size,
                         void* value, std::size_t* size_out) {
  if (name != CL_EVENT_REFERENCE_COUNT || value == nullptr)
    return cl.clGetEventInfo(event, name, size, value, size_out);
  const Collector::Pause pause;
  const cl_int status = cl.clGetEventInfo(event, name, size, value, size_out);
  if (status == CL_SUCCESS) *static_cast<cl_uint*>(value) -= pause.references_to(event);
  return status;
}

template <auto Masked>
struct Mask {
  cl_int operator()(auto& call, auto... args) const {
    return call.timed([&](auto... given) { return Masked(call.cl, given...); }, args...);
  }
};

void hook_host_waits(Dispatch& table) {
  hook<GPUPROF_CL(clFinish)>(table, [](auto& call, cl_command_queue handle) {
    const cl_int status = call(handle);
    if (const Queue* queue = call.succeeded() ? Queue::of(handle) : nullptr) {
      call.wait(WaitKind::host_for_stream, queue->serial());
    }
    return status;
  });
  hook<GPUPROF_CL(clWaitForEvents)>(table, [](auto& call, cl_uint count, const cl_event* events) {
    const cl_int status = call(count, events);
    for (cl_uint index = 0; call.succeeded() && index < count; ++index) {
      call.wait(WaitKind::host_for_event, std::nullopt, events[index]);
    }
    return status;
  });
  // Creation signals too, or a wait would lead to an older event that had the same address.
  hook<GPUPROF_CL(clCreateUserEvent)>(table, [](auto& call, cl_context context, cl_int* status) {
    cl_event event = call(context, status);
    if (call.succeeded()) call.signal(event, std::nullopt);
    return event;
  });
  hook<GPUPROF_CL(clSetUserEventStatus)>(table, [](auto& call, cl_event event, cl_int state) {
    const cl_int status = call(event, state);
    if (call.succeeded()) call.signal(event, std::nullopt);
    return status;
  });
}

}  // namespace

cl_command_queue create_profiled_queue(QueueCreation& call, cl_context context, cl_device_id device,
                                       const cl_queue_properties* properties, cl_int* status) {
  const auto create = [&](cl_context, cl_device_id, const cl_queue_properties*, cl_int* result) {
    const auto given = with_terminator(properties);
    const auto list = with_profiling(call.cl, device, given);
    cl_command_queue queue =
        list ? call.function()(context, device, list->data(), result) : nullptr;
    const bool forced = queue != nullptr;
    if (!forced) queue = call.function()(context, device, properties, result);
    core::ProcessListener::notify_use(core::Vendor::opencl);
    if (queue != nullptr) Queue::created(queue, forced, given);
    return queue;
  };
  return call.timed(create, context, device, properties, status);
}

void hook_queues_and_events(Dispatch& table) {
  hook_creation(table);
  hook<GPUPROF_CL(clGetCommandQueueInfo)>(table, Mask<masked_queue_info>{});
  hook<GPUPROF_CL(clGetEventProfilingInfo)>(table, Mask<masked_profiling_info>{});
  hook<GPUPROF_CL(clGetEventInfo)>(table, Mask<masked_event_info>{});
  hook<GPUPROF_CL(clSetEventCallback)>(table, [](auto& call, auto... args) {
    Collector::note_event_callback();
    return call(args...);
  });
  hook_host_waits(table);
}

}  // namespace gpuprof::opencl
