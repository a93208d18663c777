// gpuprof::benchmark beside CUDA's events, on a short kernel, a matrix product and a cold cache.
#include <cublas_v2.h>

#include <vector>

#include "cuda_device.cuh"

namespace {

using example::check;

__device__ std::int64_t timer() {
  std::int64_t now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

__global__ void spin(std::int64_t ns) {
  for (const std::int64_t start = timer(); timer() - start < ns;) {
  }
}

__global__ void rotate(float4* data) {
  float4& four = data[blockIdx.x * blockDim.x + threadIdx.x];
  four = {four.w, four.x, four.y, four.z};
}

/// Half-precision values of either sign. Zeros would draw less power, and so run faster.
__global__ void scramble(std::uint16_t* data) {
  const unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
  const unsigned mixed = (index * 2654435761U ^ index >> 7) * 2246822519U;
  data[index] = static_cast<std::uint16_t>((mixed >> 16 & 0x87ff) | 0x3800);
}

void check(cublasStatus_t status) {
  example::expect(status == CUBLAS_STATUS_SUCCESS, "cuBLAS to succeed");
}

/// The usual way: a pair of events around each call, with gpuprof detached.
template <class Callable>
double median_between_events_ns(Callable&& callable) {
  example::expect(static_cast<bool>(gpuprof::detach()), "gpuprof to detach");
  cudaEvent_t start = nullptr;
  cudaEvent_t stop = nullptr;
  check(cudaEventCreate(&start));
  check(cudaEventCreate(&stop));
  std::vector<double> times;
  for (int call = 0; call < 300; ++call) {
    check(cudaEventRecord(start));
    callable();
    check(cudaEventRecord(stop));
    check(cudaEventSynchronize(stop));
    float ms = 0;
    check(cudaEventElapsedTime(&ms, start, stop));
    times.push_back(1e6 * ms);
  }
  check(cudaEventDestroy(start));
  check(cudaEventDestroy(stop));
  return gpuprof::timings_of(times)->median_ns;
}

template <class Callable>
void show(const std::string& name, Callable&& callable,
          const gpuprof::BenchmarkOptions& options = {}) {
  const gpuprof::BenchmarkResult result = gpuprof::benchmark(name, callable, options);
  std::cout << result;
  example::expect(static_cast<bool>(result), "a result");
  if (!options.cold_cache)
    std::cout << "  Between two events: " << median_between_events_ns(callable) / 1000 << " us.\n";
  std::cout << '\n';
}

void matrix_product() {
  constexpr int side = 4096;
  constexpr std::size_t count = std::size_t{side} * side;
  const auto memory = example::device_array<std::uint16_t>(3 * count);
  scramble<<<2 * count / 256, 256>>>(memory.get());
  cublasHandle_t handle = nullptr;
  check(cublasCreate(&handle));
  const float one = 1;
  const float zero = 0;
  gpuprof::BenchmarkOptions options;
  options.flops = 2.0 * side * side * side;
  options.precision = gpuprof::Resource::tensor;
  const auto multiply = [&] {
    check(cublasGemmEx(handle, CUBLAS_OP_T, CUBLAS_OP_N, side, side, side, &one, memory.get(),
                       CUDA_R_16F, side, memory.get() + count, CUDA_R_16F, side, &zero,
                       memory.get() + 2 * count, CUDA_R_16F, side, CUBLAS_COMPUTE_32F,
                       CUBLAS_GEMM_DEFAULT));
  };
  show("cuBLAS product, FP16, 4096 cubed", multiply, options);
  // Long enough for the power cap to bite.
  options.evaluations_per_sample = 200;
  options.min_warmup = options.max_warmup = std::chrono::seconds(2);
  show("the same, sustained", multiply, options);
  check(cublasDestroy(handle));
}

void warm_and_cold() {
  constexpr std::size_t count = std::size_t{1} << 20;
  const auto data = example::device_array<float4>(count);
  gpuprof::BenchmarkOptions options;
  options.bytes = 2.0 * count * sizeof(float4);
  for (const bool cold : {false, true}) {
    options.cold_cache = cold;
    show(
        "update 16 MiB", [&] { rotate<<<count / 256, 256>>>(data.get()); }, options);
  }
}

}  // namespace

int main() {
  return example::exit_status_of([] {
    example::require_cuda_device();
    show("spin for 10 us", [] { spin<<<1, 1>>>(10'000); });
    warm_and_cold();
    matrix_product();
  });
}
