#include "cuda_device.cuh"
#include "measure.hpp"
#include "passes.hpp"

__global__ void empty() {}

namespace {

using example::check;

constexpr int nodes = 100;

cudaStream_t stream = nullptr;
cudaGraphExec_t executable = nullptr;
cudaDeviceProp properties;
long launched = 0;

void launch() {
  check(cudaLaunchKernel(empty, 1, 1, nullptr, 0, stream));
}

}  // namespace

void set_up() {
  or_exit([] {
    example::require_cuda_device();
    check(cudaGetDeviceProperties(&properties, 0));
    check(cudaStreamCreate(&stream));
    return 0;
  });
}

const char* device() {
  return properties.name;
}

long kernels() {
  return launched;
}

double launches(int count) {
  return or_exit([=] {
    const double ns = measure::ns_each(count, launch);
    check(cudaStreamSynchronize(stream));
    launched += count;
    return ns;
  });
}

double graph_nodes(int count) {
  return or_exit([=] {
    if (executable == nullptr) {
      cudaGraph_t graph = nullptr;
      check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
      for (int node = 0; node < nodes; ++node) launch();
      check(cudaStreamEndCapture(stream, &graph));
      check(cudaGraphInstantiate(&executable, graph, 0));
    }
    launched += count;
    // Until they have run, since the device sets their pace.
    return measure::ns_each(1,
                            [=] {
                              for (int graph = 0; graph < count / nodes; ++graph)
                                check(cudaGraphLaunch(executable, stream));
                              check(cudaStreamSynchronize(stream));
                            }) /
           count;
  });
}
