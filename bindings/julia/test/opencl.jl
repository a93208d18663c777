# Just enough OpenCL for the tests, through the system's loader.
module CL

const LOADER = get(ENV, "GPUPROF_TEST_OPENCL_LOADER", "libOpenCL.so.1")
const Object = Ptr{Cvoid}
const ITEMS = 256

succeed(status) = status == 0 || error("OpenCL returned $status")

function created(create)
    status = Ref{Cint}()
    object = create(status)
    succeed(status[])
    return object
end

struct Device
    queue::Object
    source::Object
    target::Object
    kernel::Object
end

# PoCL 3.1 lets its LLVM install a handler for SIGSEGV that serves only once. Julia stops its threads
# for the garbage collector with that signal, so the process dies if two of them get it together.
function Device()
    segv, julias_handler = 11, zeros(UInt8, 256)  # room for a struct sigaction
    succeed(@ccall sigaction(segv::Cint, C_NULL::Object, julias_handler::Ptr{UInt8})::Cint)
    device = open_device()
    succeed(@ccall sigaction(segv::Cint, julias_handler::Ptr{UInt8}, C_NULL::Object)::Cint)
    return device
end

"The queue is made without CL_QUEUE_PROFILING_ENABLE."
function open_device()
    platform, device = Ref{Object}(), Ref{Object}()
    succeed(@ccall LOADER.clGetPlatformIDs(1::Cuint, platform::Ref{Object}, C_NULL::Object)::Cint)
    succeed(@ccall LOADER.clGetDeviceIDs(platform[]::Object, 0xffffffff::UInt64, 1::Cuint,
                                         device::Ref{Object}, C_NULL::Object)::Cint)
    context = created(status -> @ccall LOADER.clCreateContext(
        C_NULL::Object, 1::Cuint, device::Ref{Object}, C_NULL::Object, C_NULL::Object,
        status::Ref{Cint})::Object)
    queue = created(status -> @ccall LOADER.clCreateCommandQueue(
        context::Object, device[]::Object, 0::UInt64, status::Ref{Cint})::Object)
    buffer() = created(status -> @ccall LOADER.clCreateBuffer(
        context::Object, 1::UInt64, (4ITEMS)::Csize_t, C_NULL::Object, status::Ref{Cint})::Object)
    source, target = buffer(), buffer()
    code = ["kernel void count_up(global int* x) { x[get_global_id(0)] = get_global_id(0); }"]
    program = created(status -> @ccall LOADER.clCreateProgramWithSource(
        context::Object, 1::Cuint, code::Ptr{Cstring}, C_NULL::Object, status::Ref{Cint})::Object)
    succeed(@ccall LOADER.clBuildProgram(program::Object, 0::Cuint, C_NULL::Object, ""::Cstring,
                                         C_NULL::Object, C_NULL::Object)::Cint)
    kernel = created(status -> @ccall LOADER.clCreateKernel(
        program::Object, "count_up"::Cstring, status::Ref{Cint})::Object)
    succeed(@ccall LOADER.clSetKernelArg(kernel::Object, 0::Cuint, sizeof(Object)::Csize_t,
                                         source::Ref{Object})::Cint)
    return Device(queue, source, target, kernel)
end

launch(device::Device) = succeed(@ccall LOADER.clEnqueueNDRangeKernel(
    device.queue::Object, device.kernel::Object, 1::Cuint, C_NULL::Object, ITEMS::Ref{Csize_t},
    C_NULL::Object, 0::Cuint, C_NULL::Object, C_NULL::Object)::Cint)

copy(device::Device, bytes=4) = succeed(@ccall LOADER.clEnqueueCopyBuffer(
    device.queue::Object, device.source::Object, device.target::Object, 0::Csize_t, 0::Csize_t,
    bytes::Csize_t, 0::Cuint, C_NULL::Object, C_NULL::Object)::Cint)

finish(device::Device) = succeed(@ccall LOADER.clFinish(device.queue::Object)::Cint)

"Calls clFlush on a thread that Julia does not know."
function flush_on_foreign_thread(device::Device)
    thread = Ref{Culong}()
    succeed(@ccall pthread_create(thread::Ref{Culong}, C_NULL::Object,
                                  cglobal((:clFlush, LOADER))::Object, device.queue::Object)::Cint)
    succeed(@ccall pthread_join(thread[]::Culong, C_NULL::Object)::Cint)
end

end
