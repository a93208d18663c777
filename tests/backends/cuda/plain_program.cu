// A CUDA program that takes its steps from its arguments. Only with WITH_GPUPROF does it know
// gpuprof.
#include <cuda_profiler_api.h>
#include <nvtx3/nvToolsExt.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <cstdlib>
#include <iostream>
#include <string>

#ifdef WITH_GPUPROF
#include <gpuprof/gpuprof.hpp>
#else
#define GPUPROF_SCOPE(name) static_cast<void>(0)
#endif

__global__ void tick(long long cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) {
  }
}

__global__ void crash(int* address) {
  *address = 1;
}

namespace {

void launch(int count, long long cycles = 0) {
  GPUPROF_SCOPE("launching");
  for (int n = 0; n < count; ++n) tick<<<1, 1>>>(cycles);
}

/// Keeps the queue from running empty, and says when each kernel was seen to have finished.
[[noreturn]] void launch_for_ever() {
  cudaEvent_t previous = nullptr;
  cudaEvent_t latest = nullptr;
  cudaEventCreate(&previous);
  cudaEventCreate(&latest);
  for (;; std::swap(previous, latest)) {
    launch(1, 5'000'000);
    cudaEventRecord(latest);
    cudaEventSynchronize(previous);
    std::cout << std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch())
                     .count()
              << std::endl;
  }
}

void take(const std::string& step) {
  if (std::isdigit(step[0]) != 0) launch(std::stoi(step));
  if (step == "slow") launch(1, 200'000'000);
  if (step == "for-ever") launch_for_ever();
  if (step == "wait") std::cout << "waited: " << cudaDeviceSynchronize() << std::endl;
  if (step == "crash") crash<<<1, 1>>>(nullptr);
  if (step == "reset") cudaDeviceReset();
  if (step == "cuda-start") cudaProfilerStart();
  if (step == "cuda-stop") cudaProfilerStop();
  if (step == "push") nvtxRangePushA("range");
  if (step == "pop") nvtxRangePop();
  if (step == "_exit") _exit(0);
  if (step == "fork" && fork() != 0) wait(nullptr);
#ifdef WITH_GPUPROF
  if (step == "start") std::cout << "started: " << gpuprof::profile_start().message << std::endl;
  if (step == "stop") {
    const gpuprof::Profile profile = gpuprof::profile_stop();
    std::cout << "window: " << profile.activities().size() << " " << profile.complete()
              << std::endl;
  }
#endif
}

}  // namespace

int main(int argc, char** argv) {
  std::cout << std::fixed;
  for (int next = 1; next < argc; ++next) take(argv[next]);
}
