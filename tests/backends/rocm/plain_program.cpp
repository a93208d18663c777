// A HIP program that knows nothing of gpuprof. It waits for nothing at its end. Without a device it
// says so, and goes on.
#include <cstdio>
#include <string>
#include <vector>

#include "backends/rocm/kernels.hpp"

#pragma GCC diagnostic ignored \
    "-Wdeprecated-declarations"  // hipProfilerStart, which programs still call

int main(int argc, char** argv) {
  const std::string mode = argc > 1 ? argv[1] : "";
  void* memory = nullptr;
  if (hipMalloc(&memory, 4096) != hipSuccess) return std::puts("no device") < 0 ? 1 : 0;
  const std::vector<char> bytes(1000);
  bool fine = hipMemcpy(memory, bytes.data(), bytes.size(), hipMemcpyHostToDevice) == hipSuccess;
  hipStream_t stream = nullptr;
  if (mode == "non-blocking")
    fine = fine && hipStreamCreateWithFlags(&stream, hipStreamNonBlocking) == hipSuccess;
  for (int tag = 0; tag < 5; ++tag) {
    if (mode == "marked" && tag % 3 == 1) {
      static_cast<void>(tag == 1 ? hipProfilerStart() : hipProfilerStop());
      static_cast<void>(hipGetLastError());  // both say that they are not supported
    }
    kernels::tagged(stream, tag);
    fine = fine && hipGetLastError() == hipSuccess;
  }
  return fine ? 0 : 1;
}
