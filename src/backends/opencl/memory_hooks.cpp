// Records the buffers, images and shared virtual memory that are made inside a window.
#include <bit>

#include "backends/opencl/hook.hpp"

namespace gpuprof::opencl {
namespace {

/// The object goes when its last reference and its last command do, which no call shows.
void CL_CALLBACK on_destruction(cl_mem object, void* data) {
  const auto sink = std::bit_cast<core::Sink>(data);
  sink.write(core::Allocation{.source = sink.source,
                              .address = reinterpret_cast<std::uintptr_t>(object),
                              .time = core::HostClock::now(),
                              .freed = true});
}

template <MemoryKind Kind>
struct Create {
  cl_mem operator()(auto& call, auto... args) const {
    cl_mem object = call(args...);
    if (!call.succeeded() || call.cl.clSetMemObjectDestructorCallback == nullptr) return object;
    const auto about = [&]<class T>(T, cl_mem_info name) {
      return info<T>(call.cl.clGetMemObjectInfo, object, name).value_or(T{});
    };
    // An image that is made from a buffer has no memory of its own.
    if (about(cl_mem{}, CL_MEM_ASSOCIATED_MEMOBJECT) != nullptr) return object;
    const cl_mem_flags flags = about(cl_mem_flags{}, CL_MEM_FLAGS);
    call.allocation(
        object, about(std::size_t{}, CL_MEM_SIZE),
        (flags & (CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR)) != 0 ? MemoryKind::host : Kind);
    call.cl.clSetMemObjectDestructorCallback(object, on_destruction,
                                             std::bit_cast<void*>(call.sink()));
    return object;
  }
};

}  // namespace

void hook_allocations(Dispatch& table) {
  hook<GPUPROF_CL(clCreateBuffer)>(table, Create<MemoryKind::device>{});
  hook<GPUPROF_CL(clCreateBufferWithProperties)>(table, Create<MemoryKind::device>{});
  hook<GPUPROF_CL(clCreateImage)>(table, Create<MemoryKind::array>{});
  hook<GPUPROF_CL(clCreateImage2D)>(table, Create<MemoryKind::array>{});
  hook<GPUPROF_CL(clCreateImage3D)>(table, Create<MemoryKind::array>{});
  hook<GPUPROF_CL(clCreateImageWithProperties)>(table, Create<MemoryKind::array>{});
  // NVIDIA's driver (580) calls the destructor callback some time after the last release.
  hook<GPUPROF_CL(clReleaseMemObject)>(table, [](auto& call, cl_mem object) {
    const bool last = call.sink() && object != nullptr &&
                      info<cl_uint>(call.cl.clGetMemObjectInfo, object,
                                    cl_mem_info{CL_MEM_REFERENCE_COUNT}) == 1U;
    const cl_int status = call(object);
    if (last && call.succeeded()) call.allocation(object, 0, MemoryKind::device, true);
    return status;
  });
  hook<GPUPROF_CL(clSVMAlloc)>(table, [](auto& call, cl_context context, cl_svm_mem_flags flags,
                                         std::size_t size, cl_uint alignment) {
    void* address = call(context, flags, size, alignment);
    if (address != nullptr && call.sink()) call.allocation(address, size, MemoryKind::managed);
    return address;
  });
  hook<GPUPROF_CL(clSVMFree)>(table, [](auto& call, cl_context context, void* address) {
    call(context, address);
    if (call.sink()) call.allocation(address, 0, MemoryKind::managed, true);
  });
}

}  // namespace gpuprof::opencl
