// Gives every command of a window an event, and describes it to the collector.
#include <functional>
#include <utility>

#include "backends/opencl/collector.hpp"
#include "backends/opencl/command.hpp"
#include "backends/opencl/hook.hpp"

namespace gpuprof::opencl {
namespace {

using enum ActivityKind;
using core::MaybeCount;
using Sizes = const std::size_t*;

/// An enqueue's wait list and the event that the application asks for. Make it before the call.
class Links {
 public:
  template <class... Args>
  explicit Links(Args... args) {
    const std::tuple<Args...> arguments(args...);
    if constexpr (constexpr auto at = position_of<const cl_event*, Args...>();
                  at < sizeof...(Args)) {
      count_ = std::get<at - 1>(arguments);
      list_ = std::get<at>(arguments);
    }
    if constexpr (position_of<cl_event*, Args...>() < sizeof...(Args))
      result_ = std::get<cl_event*>(arguments);
    // A chain of commands often passes one variable as both.
    if (list_ != nullptr && !std::less<const cl_event*>{}(result_, list_) &&
        std::less<const cl_event*>{}(result_, list_ + count_)) {
      overwritten_ = *result_;
    }
  }

  /// Once the call has succeeded.
  void record(const CallRecord& call, std::uint64_t stream) const {
    for (const cl_event* entry = list_; entry != list_ + count_; ++entry) {
      call.wait(WaitKind::stream_for_event, stream, entry == result_ ? overwritten_ : *entry);
    }
    if (result_ != nullptr) call.signal(*result_, stream);
  }

 private:
  template <class T, class... Args>
  static constexpr std::size_t position_of() {
    constexpr std::array<bool, sizeof...(Args)> matches{std::is_same_v<T, Args>...};
    return static_cast<std::size_t>(std::ranges::find(matches, true) - matches.begin());
  }

  cl_uint count_ = 0;
  const cl_event* list_ = nullptr;
  cl_event* result_ = nullptr;
  cl_event overwritten_ = nullptr;
};

/// Whether to ask for an event. Until the call has succeeded, the handle may be invalid.
bool may_be_timed(cl_command_queue handle) {
  const Queue* queue = Queue::find(handle);
  return queue == nullptr || !queue->alive() || queue->timed();
}

/// Hands a successful enqueue to the collector. `own` is the event that we asked for, if any.
void collect(const CallRecord& call, const Dispatch& cl, Queue& queue, cl_event own,
             const cl_event* theirs, const std::function<void(Command&)>& describe) noexcept {
  queue.note_command();
  try {
    auto command = std::make_unique<Command>();
    command->cl = &cl;
    command->event = std::exchange(own, nullptr);
    command->window = call.sink().window;
    command->correlation = call.correlation();
    command->queue = queue.facts();
    if (theirs != nullptr && command->queue.timed && cl.clRetainEvent(*theirs) == CL_SUCCESS)
      command->event = *theirs;
    describe(*command);
    if (command->blocking) call.wait(WaitKind::host_for_operation, command->queue.serial);
    Collector::submit(std::move(command), call.sink());
  } catch (const std::bad_alloc&) {
    if (own != nullptr) cl.clReleaseEvent(own);
    call.sink().drop();
  }
}

/// Describe gets the command and the arguments after the queue, once the driver has accepted them.
template <class Describe>
struct Enqueue {
  template <class... Args>
  auto operator()(auto& call, cl_command_queue handle, Args... args) const {
    const Recorder::Admission admission(call.sink());
    if (!admission) return call.function()(handle, args...);

    std::tuple<cl_command_queue, Args...> arguments(handle, args...);
    cl_event* const theirs = std::get<cl_event*>(arguments);
    cl_event own = nullptr;
    if (theirs == nullptr && may_be_timed(handle)) std::get<cl_event*>(arguments) = &own;
    const Links links(args...);
    const auto result = std::apply(call, arguments);

    if (Queue* queue = call.succeeded() ? Queue::of(handle) : nullptr) {
      links.record(call, queue->serial());
      const auto describe = [&](Command& command) { Describe{}(command, args...); };
      collect(call, call.cl, *queue, own, theirs, std::cref(describe));
      return result;
    }
    if (call.succeeded()) call.sink().drop();
    if (own != nullptr) call.cl.clReleaseEvent(own);  // a blocking call can fail after making one
    return result;
  }
};

/// Markers and barriers do no work on the device, so they are dependencies and not operations.
template <bool Barrier>
struct Order {
  cl_int operator()(auto& call, cl_command_queue handle, auto... args) const {
    const Links links(args...);
    const cl_int status = call(handle, args...);
    if (const Queue* queue = call.succeeded() ? Queue::of(handle) : nullptr) {
      links.record(call, queue->serial());
      if (Barrier) call.wait(WaitKind::barrier, queue->serial());
    }
    return status;
  }
};

template <auto Member, FunctionName Name, class Describe>
void hook_enqueue(Dispatch& table, Describe) {
  hook<Member, Name>(table, Enqueue<Describe>{});
}

std::uint64_t volume(Sizes region) {
  return region[0] * region[1] * region[2];
}

MaybeCount image_bytes(const Command& command, cl_mem image, Sizes region) {
  const auto element =
      info<std::size_t>(command.cl->clGetImageInfo, image, cl_image_info{CL_IMAGE_ELEMENT_SIZE});
  return element ? MaybeCount(*element * volume(region)) : std::nullopt;
}

void transfer(Command& command, ActivityKind kind, MaybeCount bytes, cl_bool blocking) {
  command.set(kind, bytes);
  command.blocking = blocking != CL_FALSE;
}

void fill_of(Command& command, MaybeCount bytes, MemoryKind memory) {
  command.set(fill, bytes);
  command.config.destination_memory = memory;
}

std::optional<Dim3> dimensions(cl_uint count, Sizes sizes) {
  if (sizes == nullptr) return std::nullopt;
  return Dim3{count > 0 ? sizes[0] : 1, count > 1 ? sizes[1] : 1, count > 2 ? sizes[2] : 1};
}

void launch(Command& command, cl_kernel function, std::optional<Dim3> global,
            std::optional<Dim3> local) {
  command.set(kernel);
  describe_kernel(command, function);
  command.config.global_size = global;
  if (!global || !local || local->x == 0 || local->y == 0 || local->z == 0)
    return;  // the driver chooses
  const auto groups = [](std::uint64_t items, std::uint64_t each) {
    return each == 1 ? items : (items + each - 1) / each;
  };
  command.config.block = local;
  command.config.grid =
      Dim3{groups(global->x, local->x), groups(global->y, local->y), groups(global->z, local->z)};
}

void hook_kernels(Dispatch& table) {
  hook<GPUPROF_CL(clReleaseKernel)>(table, [](auto& call, cl_kernel function) {
    if (call.sink()) invalidate_kernel_cache();
    return call(function);
  });
  hook<GPUPROF_CL(clSetKernelArg)>(table, [](auto& call, cl_kernel function, cl_uint index,
                                             std::size_t size, const void* value) {
    if (value == nullptr && call.sink()) invalidate_kernel_cache();  // as for local memory
    return call(function, index, size, value);
  });
  hook_enqueue<GPUPROF_CL(clEnqueueNDRangeKernel)>(
      table,
      [](Command& c, cl_kernel function, cl_uint count, Sizes, Sizes global, Sizes local, auto...) {
        launch(c, function, dimensions(count, global), dimensions(count, local));
      });
  hook_enqueue<GPUPROF_CL(clEnqueueTask)>(
      table, [](Command& c, cl_kernel function, auto...) { launch(c, function, Dim3{}, Dim3{}); });
  hook_enqueue<GPUPROF_CL(clEnqueueNativeKernel)>(table, [](Command& c, auto...) {
    c.set(kernel);
    c.name = "[OpenCL native kernel]";
  });
}

void hook_buffers(Dispatch& table) {
  using Size = std::size_t;
  hook_enqueue<GPUPROF_CL(clEnqueueReadBuffer)>(
      table, [](Command& c, cl_mem, cl_bool blocking, Size, Size size, auto...) {
        transfer(c, copy_dtoh, size, blocking);
      });
  hook_enqueue<GPUPROF_CL(clEnqueueWriteBuffer)>(
      table, [](Command& c, cl_mem, cl_bool blocking, Size, Size size, auto...) {
        transfer(c, copy_htod, size, blocking);
      });
  hook_enqueue<GPUPROF_CL(clEnqueueCopyBuffer)>(
      table,
      [](Command& c, cl_mem, cl_mem, Size, Size, Size size, auto...) { c.set(copy_dtod, size); });
  hook_enqueue<GPUPROF_CL(clEnqueueReadBufferRect)>(
      table, [](Command& c, cl_mem, cl_bool blocking, Sizes, Sizes, Sizes region, auto...) {
        transfer(c, copy_dtoh, volume(region), blocking);
      });
  hook_enqueue<GPUPROF_CL(clEnqueueWriteBufferRect)>(
      table, [](Command& c, cl_mem, cl_bool blocking, Sizes, Sizes, Sizes region, auto...) {
        transfer(c, copy_htod, volume(region), blocking);
      });
  hook_enqueue<GPUPROF_CL(clEnqueueCopyBufferRect)>(
      table, [](Command& c, cl_mem, cl_mem, Sizes, Sizes, Sizes region, auto...) {
        c.set(copy_dtod, volume(region));
      });
  hook_enqueue<GPUPROF_CL(clEnqueueFillBuffer)>(
      table, [](Command& c, cl_mem, const void*, Size, Size, Size size, auto...) {
        fill_of(c, size, MemoryKind::device);
      });
  hook_enqueue<GPUPROF_CL(clEnqueueMapBuffer)>(
      table, [](Command& c, cl_mem, cl_bool blocking, cl_map_flags, Size, Size size, auto...) {
        transfer(c, map, size, blocking);
      });
  hook_enqueue<GPUPROF_CL(clEnqueueUnmapMemObject)>(table,
                                                    [](Command& c, auto...) { c.set(unmap); });
  hook_enqueue<GPUPROF_CL(clEnqueueMigrateMemObjects)>(
      table, [](Command& c, cl_uint count, const cl_mem* objects, auto...) {
        c.set(migrate, 0);
        for (cl_mem object : std::span(objects, count)) {
          const auto size = info<Size>(c.cl->clGetMemObjectInfo, object, cl_mem_info{CL_MEM_SIZE});
          c.bytes = size && c.bytes ? MaybeCount(*c.bytes + *size) : std::nullopt;
        }
      });
}

void hook_images(Dispatch& table) {
  hook_enqueue<GPUPROF_CL(clEnqueueReadImage)>(
      table, [](Command& c, cl_mem image, cl_bool blocking, Sizes, Sizes region, auto...) {
        transfer(c, copy_atoh, image_bytes(c, image, region), blocking);
      });
  hook_enqueue<GPUPROF_CL(clEnqueueWriteImage)>(
      table, [](Command& c, cl_mem image, cl_bool blocking, Sizes, Sizes region, auto...) {
        transfer(c, copy_htoa, image_bytes(c, image, region), blocking);
      });
  hook_enqueue<GPUPROF_CL(clEnqueueCopyImage)>(
      table, [](Command& c, cl_mem image, cl_mem, Sizes, Sizes, Sizes region, auto...) {
        c.set(copy_atoa, image_bytes(c, image, region));
      });
  hook_enqueue<GPUPROF_CL(clEnqueueCopyImageToBuffer)>(
      table, [](Command& c, cl_mem image, cl_mem, Sizes, Sizes region, auto...) {
        c.set(copy_atod, image_bytes(c, image, region));
      });
  hook_enqueue<GPUPROF_CL(clEnqueueCopyBufferToImage)>(
      table, [](Command& c, cl_mem, cl_mem image, std::size_t, Sizes, Sizes region, auto...) {
        c.set(copy_dtoa, image_bytes(c, image, region));
      });
  hook_enqueue<GPUPROF_CL(clEnqueueFillImage)>(
      table, [](Command& c, cl_mem image, const void*, Sizes, Sizes region, auto...) {
        fill_of(c, image_bytes(c, image, region), MemoryKind::array);
      });
  hook_enqueue<GPUPROF_CL(clEnqueueMapImage)>(
      table, [](Command& c, cl_mem image, cl_bool blocking, cl_map_flags, Sizes, Sizes region,
                auto...) { transfer(c, map, image_bytes(c, image, region), blocking); });
}

void hook_shared_memory(Dispatch& table) {
  using Size = std::size_t;
  hook_enqueue<GPUPROF_CL(clEnqueueSVMMemcpy)>(
      table, [](Command& c, cl_bool blocking, void*, const void*, Size size, auto...) {
        transfer(c, copy_unknown, size, blocking);
      });
  hook_enqueue<GPUPROF_CL(clEnqueueSVMMemFill)>(
      table, [](Command& c, void*, const void*, Size, Size size, auto...) {
        fill_of(c, size, MemoryKind::managed);
      });
  hook_enqueue<GPUPROF_CL(clEnqueueSVMMap)>(
      table, [](Command& c, cl_bool blocking, cl_map_flags, void*, Size size, auto...) {
        transfer(c, map, size, blocking);
      });
  hook_enqueue<GPUPROF_CL(clEnqueueSVMUnmap)>(table, [](Command& c, auto...) { c.set(unmap); });
  hook_enqueue<GPUPROF_CL(clEnqueueSVMMigrateMem)>(table,
                                                   [](Command& c, auto...) { c.set(migrate); });
  hook_enqueue<GPUPROF_CL(clEnqueueSVMFree)>(
      table, [](Command& c, cl_uint count, void** addresses, auto...) {
        c.set(ActivityKind::free);
        const core::Sink sink = Recorder::hook_sink();
        for (const void* address : std::span(addresses, count)) {
          sink.write(core::Allocation{.source = sink.source,
                                      .correlation = c.correlation,
                                      .address = reinterpret_cast<std::uintptr_t>(address),
                                      .time = core::HostClock::now(),
                                      .freed = true});
        }
      });
}

void hook_graphics_objects(Dispatch& table) {
  const auto take = [](Command& c, auto...) { c.set(acquire); };
  const auto give = [](Command& c, auto...) { c.set(release); };
  hook_enqueue<GPUPROF_CL(clEnqueueAcquireGLObjects)>(table, take);
  hook_enqueue<GPUPROF_CL(clEnqueueReleaseGLObjects)>(table, give);
  hook_enqueue<GPUPROF_CL(clEnqueueAcquireEGLObjectsKHR)>(table, take);
  hook_enqueue<GPUPROF_CL(clEnqueueReleaseEGLObjectsKHR)>(table, give);
}

}  // namespace

void hook_enqueues(Dispatch& table) {
  hook_kernels(table);
  hook_buffers(table);
  hook_images(table);
  hook_shared_memory(table);
  hook_graphics_objects(table);
  hook<GPUPROF_CL(clEnqueueMarker)>(table, Order<false>{});
  hook<GPUPROF_CL(clEnqueueMarkerWithWaitList)>(table, Order<false>{});
  hook<GPUPROF_CL(clEnqueueBarrier)>(table, Order<true>{});
  hook<GPUPROF_CL(clEnqueueBarrierWithWaitList)>(table, Order<true>{});
  hook<GPUPROF_CL(clEnqueueWaitForEvents)>(table, Order<true>{});
}

}  // namespace gpuprof::opencl
