// Uses CUDA as Julia does: it loads the driver itself, compiles PTX at run time, and brackets its
// second run with cuProfilerStart and cuProfilerStop. Exits with 77 without a GPU.
#include <cuda.h>
#include <dlfcn.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <string>

namespace {

void* driver = nullptr;

template <class... Args>
void call(const char* name, Args... args) {
  const CUresult result = reinterpret_cast<CUresult (*)(Args...)>(dlsym(driver, name))(args...);
  if (result == CUDA_SUCCESS) return;
  std::printf("%s returned %d\n", name, result);
  std::exit(std::string(name) == "cuInit" ? 77 : 1);
}

CUfunction compile(const std::string& name) {
  const std::string source =
      ".version 7.0\n.target sm_75\n.address_size 64\n.visible .entry " + name +
      "(.param .u64 out) {\n"
      ".reg .u64 %address;\nld.param.u64 %address, [out];\nst.u32 [%address], 42;\nret;\n}\n";
  CUmodule module = nullptr;
  CUfunction function = nullptr;
  call("cuModuleLoadData", &module, source.c_str());
  call("cuModuleGetFunction", &function, module, name.c_str());
  return function;
}

int run(CUfunction function, CUdeviceptr memory) {
  std::array<void*, 1> arguments{&memory};
  int answer = 0;
  call("cuLaunchKernel", function, 1U, 1U, 1U, 1U, 1U, 1U, 0U, CUstream{}, arguments.data(),
       static_cast<void**>(nullptr));
  call("cuMemcpyDtoH_v2", &answer, memory, sizeof answer);
  return answer;
}

}  // namespace

int main() {
  driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (driver == nullptr) return 77;
  CUcontext context = nullptr;
  CUdeviceptr memory = 0;
  call("cuInit", 0U);
  call("cuDevicePrimaryCtxRetain", &context, CUdevice{0});
  call("cuCtxSetCurrent", context);
  call("cuMemAlloc_v2", &memory, sizeof(int));
  CUfunction answer = compile("answer");
  run(compile("warm_up"), memory);
  run(answer, memory);
  call("cuProfilerStart");
  const int result = run(answer, memory);
  call("cuProfilerStop");
  run(answer, memory);
  return result == 42 ? 0 : 1;
}
