// Events that the program passes to gpuprof::track.
#include "backends/factories.hpp"
#include "backends/opencl/collector.hpp"
#include "backends/opencl/recorder.hpp"
#include "core/record/scopes.hpp"

namespace gpuprof::opencl {
namespace {

/// `other` for an extension's command, which some drivers call a marker.
ActivityKind kind_of(cl_command_type type) {
  using enum ActivityKind;
  switch (type) {
    case CL_COMMAND_NDRANGE_KERNEL:
    case CL_COMMAND_TASK:
    case CL_COMMAND_NATIVE_KERNEL: return kernel;
    case CL_COMMAND_READ_BUFFER:
    case CL_COMMAND_READ_BUFFER_RECT: return copy_dtoh;
    case CL_COMMAND_WRITE_BUFFER:
    case CL_COMMAND_WRITE_BUFFER_RECT: return copy_htod;
    case CL_COMMAND_COPY_BUFFER:
    case CL_COMMAND_COPY_BUFFER_RECT: return copy_dtod;
    case CL_COMMAND_READ_IMAGE: return copy_atoh;
    case CL_COMMAND_WRITE_IMAGE: return copy_htoa;
    case CL_COMMAND_COPY_IMAGE: return copy_atoa;
    case CL_COMMAND_COPY_IMAGE_TO_BUFFER: return copy_atod;
    case CL_COMMAND_COPY_BUFFER_TO_IMAGE: return copy_dtoa;
    case CL_COMMAND_SVM_MEMCPY: return copy_unknown;
    case CL_COMMAND_FILL_BUFFER:
    case CL_COMMAND_FILL_IMAGE:
    case CL_COMMAND_SVM_MEMFILL: return fill;
    case CL_COMMAND_MAP_BUFFER:
    case CL_COMMAND_MAP_IMAGE:
    case CL_COMMAND_SVM_MAP: return map;
    case CL_COMMAND_UNMAP_MEM_OBJECT:
    case CL_COMMAND_SVM_UNMAP: return unmap;
    case CL_COMMAND_MIGRATE_MEM_OBJECTS:
    case CL_COMMAND_SVM_MIGRATE_MEM: return migrate;
    case CL_COMMAND_SVM_FREE: return ActivityKind::free;
    case CL_COMMAND_ACQUIRE_GL_OBJECTS:
    case CL_COMMAND_ACQUIRE_EGL_OBJECTS_KHR: return acquire;
    case CL_COMMAND_RELEASE_GL_OBJECTS:
    case CL_COMMAND_RELEASE_EGL_OBJECTS_KHR: return release;
    default: return other;
  }
}

void track_event(core::Sink sink, cl_event event, std::string_view name) {
  const Dispatch& cl = NextTables::of(event);
  if (cl.clGetEventInfo == nullptr) return sink.drop();
  auto* handle =
      info<cl_command_queue>(cl.clGetEventInfo, event, cl_event_info{CL_EVENT_COMMAND_QUEUE})
          .value_or(nullptr);
  const auto kind =
      kind_of(info<cl_command_type>(cl.clGetEventInfo, event, cl_event_info{CL_EVENT_COMMAND_TYPE})
                  .value_or(0));
  if (handle == nullptr) return;
  const bool hooked = NextTables::hooks(event);
  if (hooked && Recorder::hook_sink() && kind != ActivityKind::other)
    return;  // recorded at its enqueue

  if (hooked) --Recorder::unseen_commands;
  const auto status =
      info<cl_int>(cl.clGetEventInfo, event, cl_event_info{CL_EVENT_COMMAND_EXECUTION_STATUS});

  static detail::Site site;
  CallRecord call(sink, site, "gpuprof::track");
  call.begin();
  call.end(std::nullopt);
  // Without hooks we would not see the queue's release, so it is flushed now and not at the stop.
  if (Queue* known = Queue::find(handle); known != nullptr && !hooked) known->note_release();
  Queue* queue = Queue::of(handle);
  if (queue == nullptr) return sink.drop();
  if (hooked) {
    queue->note_command();
  } else {
    cl.clFlush(handle);
  }

  auto command = std::make_unique<Command>();
  command->cl = &cl;
  command->window = sink.window;
  command->correlation = call.correlation();
  command->queue = queue->facts();
  command->handed_over = true;
  command->ended_before_call = status == CL_COMPLETE;
  command->set(kind);
  if (kind == ActivityKind::kernel || kind == ActivityKind::other) command->name = name;
  if (cl.clRetainEvent(event) == CL_SUCCESS) command->event = event;
  call.signal(event, command->queue.serial);
  Collector::submit(std::move(command), sink);
}

}  // namespace

void track(cl_event event, std::string_view name) noexcept {
  if (event == nullptr) return;
  const core::Sink sink = Recorder::track_sink();
  const Recorder::Admission admission(sink);
  if (!admission) {
    if (!sink && core::has_audience(detail::in_window))
      core::Buffer::count_loss(core::Buffer::window(), core::LossCause::no_backend);
    return;
  }
  try {
    track_event(sink, event, name);
  } catch (const std::bad_alloc&) {
    sink.drop();
  }
}

}  // namespace gpuprof::opencl
