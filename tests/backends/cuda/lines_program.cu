// Kernels whose hot lines are known, for gpu_source_test.py. It knows nothing of gpuprof.
// Each argument is a step: known, gather, divergent, graph (of `known`), reset, start or stop.
#include <cuda_profiler_api.h>
#include <cuda_runtime.h>

#include <cstdio>
#include <string_view>

#define STEP "fma.rn.f32 %0, %0, %0, %0;"
#define PART STEP STEP STEP STEP STEP STEP STEP STEP STEP STEP STEP STEP STEP STEP STEP STEP

// One dependent chain, in which the lines have 2, 4 and 10 parts of 16.
__global__ void known(float* out, int rounds) {
  float x = threadIdx.x * 1e-9f;
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
    asm volatile(PART PART : "+f"(x));                                          // line: eighth
    asm volatile(PART PART PART PART : "+f"(x));                                // line: quarter
    asm volatile(PART PART PART PART PART PART PART PART PART PART : "+f"(x));  // line: rest
  }
  out[blockIdx.x * blockDim.x + threadIdx.x] = x;
}

__global__ void gather(float* data, unsigned mask) {
  unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = 0;
  for (int round = 0; round < 256; ++round) {
    index = index * 1664525U + 1013904223U;
    sum += data[(index >> 4) & mask];  // line: load
  }
  if (sum == 1) data[0] = sum;
}

__global__ void divergent(float* out, int rounds) {
  float x = threadIdx.x;
  if (threadIdx.x % 32 == 0) {
    for (int round = 0; round < 8 * rounds; ++round) x = x * x + 0.25F;  // line: lone lane
  } else {
    for (int round = 0; round < rounds; ++round) x = x * 0.5F + 1;
  }
  out[blockIdx.x * blockDim.x + threadIdx.x] = x;
}

int main(int argc, char** argv) {
  constexpr unsigned floats = 1U << 27;
  constexpr int blocks = 128;
  constexpr int launches = 20;
  for (int index = 1; index < argc; ++index) {
    const std::string_view step = argv[index];
    float* data = nullptr;
    cudaStream_t stream = nullptr;
    cudaMalloc(&data, floats * sizeof *data);
    cudaMemset(data, 0, floats * sizeof *data);
    cudaStreamCreate(&stream);
    if (step == "graph") cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    for (int launch = 0; launch < launches; ++launch) {
      if (step == "known" || step == "graph") known<<<blocks, 128, 0, stream>>>(data, 5000);
      if (step == "gather") gather<<<8 * blocks, 256, 0, stream>>>(data, floats - 1);
      if (step == "divergent") divergent<<<blocks, 128, 0, stream>>>(data, 50'000);
    }
    if (step == "graph") {
      cudaGraph_t graph = nullptr;
      cudaGraphExec_t executable = nullptr;
      cudaStreamEndCapture(stream, &graph);
      cudaGraphInstantiateWithFlags(&executable, graph, 0);
      cudaGraphLaunch(executable, stream);
    }
    if (const cudaError_t error = cudaDeviceSynchronize()) {
      std::fprintf(stderr, "%s\n", cudaGetErrorString(error));
      return 1;
    }
    cudaFree(data);
    if (step == "reset") cudaDeviceReset();
    if (step == "start") cudaProfilerStart();
    if (step == "stop") cudaProfilerStop();
  }
}
