// Calls that are only timed.
#include "backends/opencl/hook.hpp"

namespace gpuprof::opencl {

void hook_plain_calls(Dispatch& table, std::size_t slot) {
  with_route(slot, [&]<class Route>(Route) {
    hook<GPUPROF_CL(clCreateContext), Route>(table);
    hook<GPUPROF_CL(clCreateContextFromType), Route>(table);
  });
  hook<GPUPROF_CL(clGetPlatformInfo)>(table);
  hook<GPUPROF_CL(clGetDeviceIDs)>(table);
  hook<GPUPROF_CL(clGetDeviceInfo)>(table);
  hook<GPUPROF_CL(clRetainContext)>(table);
  hook<GPUPROF_CL(clGetContextInfo)>(table);
  hook<GPUPROF_CL(clRetainMemObject)>(table);

  hook<GPUPROF_CL(clGetSupportedImageFormats)>(table);
  hook<GPUPROF_CL(clGetMemObjectInfo)>(table);
  hook<GPUPROF_CL(clGetImageInfo)>(table);
  hook<GPUPROF_CL(clCreateSampler)>(table);
  hook<GPUPROF_CL(clRetainSampler)>(table);
  hook<GPUPROF_CL(clReleaseSampler)>(table);
  hook<GPUPROF_CL(clGetSamplerInfo)>(table);
  hook<GPUPROF_CL(clCreateProgramWithSource)>(table);
  hook<GPUPROF_CL(clCreateProgramWithBinary)>(table);
  hook<GPUPROF_CL(clRetainProgram)>(table);
  hook<GPUPROF_CL(clReleaseProgram)>(table);
  hook<GPUPROF_CL(clBuildProgram)>(table);
  hook<GPUPROF_CL(clGetProgramInfo)>(table);
  hook<GPUPROF_CL(clGetProgramBuildInfo)>(table);
  hook<GPUPROF_CL(clCreateKernel)>(table);
  hook<GPUPROF_CL(clCreateKernelsInProgram)>(table);
  hook<GPUPROF_CL(clRetainKernel)>(table);
  hook<GPUPROF_CL(clGetKernelInfo)>(table);
  hook<GPUPROF_CL(clGetKernelWorkGroupInfo)>(table);
  hook<GPUPROF_CL(clRetainEvent)>(table);
  hook<GPUPROF_CL(clReleaseEvent)>(table);
  hook<GPUPROF_CL(clFlush)>(table);
  hook<GPUPROF_CL(clCreateFromGLBuffer)>(table);
  hook<GPUPROF_CL(clCreateFromGLTexture)>(table);
  hook<GPUPROF_CL(clCreateFromGLRenderbuffer)>(table);

  hook<GPUPROF_CL(clCreateSubBuffer)>(table);
  hook<GPUPROF_CL(clSetMemObjectDestructorCallback)>(table);
  hook<GPUPROF_CL(clCreateSubDevices)>(table);
  hook<GPUPROF_CL(clRetainDevice)>(table);
  hook<GPUPROF_CL(clReleaseDevice)>(table);
  hook<GPUPROF_CL(clCreateProgramWithBuiltInKernels)>(table);
  hook<GPUPROF_CL(clCompileProgram)>(table);
  hook<GPUPROF_CL(clLinkProgram)>(table);
  hook<GPUPROF_CL(clUnloadPlatformCompiler)>(table);
  hook<GPUPROF_CL(clGetKernelArgInfo)>(table);
  hook<GPUPROF_CL(clCreatePipe)>(table);
  hook<GPUPROF_CL(clGetPipeInfo)>(table);
  hook<GPUPROF_CL(clCreateSamplerWithProperties)>(table);
  hook<GPUPROF_CL(clSetKernelArgSVMPointer)>(table);
  hook<GPUPROF_CL(clSetKernelExecInfo)>(table);
  hook<GPUPROF_CL(clCloneKernel)>(table);
  hook<GPUPROF_CL(clCreateProgramWithIL)>(table);
  hook<GPUPROF_CL(clGetDeviceAndHostTimer)>(table);
  hook<GPUPROF_CL(clGetHostTimer)>(table);
  hook<GPUPROF_CL(clGetKernelSubGroupInfo)>(table);
  hook<GPUPROF_CL(clSetDefaultDeviceCommandQueue)>(table);
  hook<GPUPROF_CL(clSetProgramSpecializationConstant)>(table);
  hook<GPUPROF_CL(clSetContextDestructorCallback)>(table);
}

}  // namespace gpuprof::opencl
