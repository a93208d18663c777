#include "import/sqlite/cupti_call_names.hpp"

#include <map>

namespace gpuprof::importing {

// The ids are those of cupti_runtime_cbid.h and cupti_driver_cbid.h, which never change. They are
// listed here because the importers are also built without CUDA.
std::string cupti_call_name(bool is_driver, std::uint64_t id) {
  // clang-format off
  static const std::map<std::uint64_t, const char*> runtime{
      {3, "cudaGetDeviceCount"}, {4, "cudaGetDeviceProperties"}, {8, "cudaConfigureCall"},
      {9, "cudaSetupArgument"}, {10, "cudaGetLastError"}, {11, "cudaPeekAtLastError"},
      {13, "cudaLaunch"}, {15, "cudaFuncGetAttributes"}, {16, "cudaSetDevice"},
      {17, "cudaGetDevice"}, {20, "cudaMalloc"}, {21, "cudaMallocPitch"}, {22, "cudaFree"},
      {23, "cudaMallocArray"}, {24, "cudaFreeArray"}, {25, "cudaMallocHost"},
      {26, "cudaFreeHost"}, {27, "cudaHostAlloc"}, {28, "cudaHostGetDevicePointer"},
      {30, "cudaMemGetInfo"}, {31, "cudaMemcpy"}, {32, "cudaMemcpy2D"}, {33, "cudaMemcpyToArray"},
      {39, "cudaMemcpyToSymbol"}, {40, "cudaMemcpyFromSymbol"}, {41, "cudaMemcpyAsync"},
      {42, "cudaMemcpyToArrayAsync"}, {44, "cudaMemcpy2DAsync"}, {47, "cudaMemcpyToSymbolAsync"},
      {48, "cudaMemcpyFromSymbolAsync"}, {49, "cudaMemset"}, {50, "cudaMemset2D"},
      {51, "cudaMemsetAsync"}, {52, "cudaMemset2DAsync"}, {126, "cudaThreadSynchronize"},
      {129, "cudaStreamCreate"}, {130, "cudaStreamDestroy"}, {131, "cudaStreamSynchronize"},
      {132, "cudaStreamQuery"}, {133, "cudaEventCreate"}, {134, "cudaEventCreateWithFlags"},
      {135, "cudaEventRecord"}, {136, "cudaEventDestroy"}, {137, "cudaEventSynchronize"},
      {138, "cudaEventQuery"}, {139, "cudaEventElapsedTime"}, {144, "cudaMemcpy3D"},
      {145, "cudaMemcpy3DAsync"}, {147, "cudaStreamWaitEvent"}, {152, "cudaHostRegister"},
      {153, "cudaHostUnregister"}, {160, "cudaMemcpyPeer"}, {161, "cudaMemcpyPeerAsync"},
      {164, "cudaDeviceReset"}, {165, "cudaDeviceSynchronize"},
      {198, "cudaStreamCreateWithFlags"}, {200, "cudaDeviceGetAttribute"},
      {201, "cudaStreamDestroy"}, {202, "cudaStreamCreateWithPriority"},
      {205, "cudaDeviceGetStreamPriorityRange"}, {206, "cudaMallocManaged"},
      {211, "cudaLaunchKernel"}, {213, "cudaLaunch"}, {214, "cudaLaunchKernel"},
      {215, "cudaMemcpy"}, {216, "cudaMemcpy2D"}, {217, "cudaMemcpyToArray"},
      {223, "cudaMemcpyToSymbol"}, {224, "cudaMemcpyFromSymbol"}, {225, "cudaMemcpyAsync"},
      {226, "cudaMemcpyToArrayAsync"}, {228, "cudaMemcpy2DAsync"},
      {231, "cudaMemcpyToSymbolAsync"}, {232, "cudaMemcpyFromSymbolAsync"}, {233, "cudaMemset"},
      {234, "cudaMemset2D"}, {235, "cudaMemsetAsync"}, {236, "cudaMemset2DAsync"},
      {239, "cudaStreamSynchronize"}, {240, "cudaStreamQuery"}, {242, "cudaEventRecord"},
      {245, "cudaMemcpy3D"}, {246, "cudaMemcpy3DAsync"}, {247, "cudaStreamWaitEvent"},
      {252, "cudaMemPrefetchAsync"}, {253, "cudaMemPrefetchAsync"},
      {269, "cudaLaunchCooperativeKernel"}, {270, "cudaLaunchCooperativeKernel"},
      {273, "cudaFuncSetAttribute"}, {311, "cudaGraphLaunch"}, {312, "cudaGraphLaunch"},
      {373, "cudaMallocAsync"}, {374, "cudaMallocAsync"}, {375, "cudaFreeAsync"},
      {376, "cudaFreeAsync"}, {430, "cudaLaunchKernelExC"}, {431, "cudaLaunchKernelExC"},
      {440, "cudaGetDeviceProperties"}, {449, "cudaMemPrefetchAsync"},
      {450, "cudaMemPrefetchAsync"}, {486, "cudaEventElapsedTime"}};
  static const std::map<std::uint64_t, const char*> driver{
      {1, "cuInit"}, {2, "cuDriverGetVersion"}, {3, "cuDeviceGet"}, {4, "cuDeviceGetCount"},
      {5, "cuDeviceGetName"}, {7, "cuDeviceTotalMem"}, {9, "cuDeviceGetAttribute"},
      {10, "cuCtxCreate"}, {11, "cuCtxDestroy"}, {17, "cuCtxSynchronize"}, {18, "cuModuleLoad"},
      {19, "cuModuleLoadData"}, {20, "cuModuleLoadDataEx"}, {22, "cuModuleUnload"},
      {23, "cuModuleGetFunction"}, {29, "cuMemAlloc"}, {33, "cuMemFree"}, {37, "cuMemAllocHost"},
      {38, "cuMemFreeHost"}, {39, "cuMemHostAlloc"}, {43, "cuMemcpyHtoD"}, {45, "cuMemcpyDtoH"},
      {47, "cuMemcpyDtoD"}, {60, "cuMemcpyHtoDAsync"}, {62, "cuMemcpyDtoHAsync"},
      {64, "cuMemcpyDtoDAsync"}, {71, "cuMemsetD8"}, {75, "cuMemsetD32"}, {118, "cuEventCreate"},
      {119, "cuEventRecord"}, {121, "cuEventSynchronize"}, {124, "cuStreamCreate"},
      {126, "cuStreamSynchronize"}, {216, "cuMemsetD8Async"}, {220, "cuMemsetD32Async"},
      {235, "cuCtxCreate"}, {243, "cuMemAlloc"}, {245, "cuMemFree"}, {248, "cuMemcpy"},
      {249, "cuMemsetD8"}, {251, "cuMemsetD32"}, {259, "cuDeviceTotalMem"},
      {271, "cuMemHostAlloc"}, {276, "cuMemcpyHtoD"}, {277, "cuMemcpyHtoDAsync"},
      {278, "cuMemcpyDtoH"}, {279, "cuMemcpyDtoHAsync"}, {280, "cuMemcpyDtoD"},
      {281, "cuMemcpyDtoDAsync"}, {294, "cuMemAllocHost"}, {295, "cuStreamWaitEvent"},
      {303, "cuCtxSetCurrent"}, {304, "cuCtxGetCurrent"}, {305, "cuMemcpy"},
      {306, "cuMemcpyAsync"}, {307, "cuLaunchKernel"}, {322, "cuCtxDestroy"},
      {332, "cuDeviceGetPCIBusId"}, {371, "cuMemAllocManaged"}, {397, "cuMemcpyHtoD"},
      {398, "cuMemcpyDtoH"}, {399, "cuMemcpyDtoD"}, {408, "cuMemcpy"}, {411, "cuMemsetD8"},
      {413, "cuMemsetD32"}, {418, "cuMemcpyAsync"}, {421, "cuMemcpyHtoDAsync"},
      {422, "cuMemcpyDtoHAsync"}, {423, "cuMemcpyDtoDAsync"}, {428, "cuMemsetD8Async"},
      {430, "cuMemsetD32Async"}, {436, "cuStreamWaitEvent"}, {440, "cuStreamSynchronize"},
      {441, "cuEventRecord"}, {442, "cuLaunchKernel"}, {482, "cuDeviceGetUuid"},
      {514, "cuGraphLaunch"}, {515, "cuGraphLaunch"}, {645, "cuCtxCreate"},
      {647, "cuDeviceGetUuid"}, {757, "cuCtxCreate"}, {800, "cuCtxSynchronize"}};
  // clang-format on
  const auto& names = is_driver ? driver : runtime;
  if (const auto found = names.find(id); found != names.end()) return found->second;
  return (is_driver ? "(CUDA driver call " : "(CUDA runtime call ") + std::to_string(id) + ")";
}

}  // namespace gpuprof::importing
