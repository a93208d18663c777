// Replays 30 million graph nodes in one summary-only window, and watches for decay.
#include <gpuprof/gpuprof.hpp>

#include "cuda_device.cuh"
#include "measure.hpp"

__global__ void empty() {}

int main(int argc, char** argv) try {
  using example::check;
  constexpr int nodes = 1000;
  const int replays = argc > 1 ? std::stoi(argv[1]) : 30'000;
  example::require_cuda_device();
  gpuprof::prepare();
  const example::Stream stream = example::make_stream();
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  check(cudaStreamBeginCapture(stream.get(), cudaStreamCaptureModeGlobal));
  for (int n = 0; n < nodes; ++n) check(cudaLaunchKernel(empty, 1, 1, nullptr, 0, stream.get()));
  check(cudaStreamEndCapture(stream.get(), &graph));
  check(cudaGraphInstantiate(&executable, graph, 0));

  const auto device_megabytes = [] {
    std::size_t free = 0;
    std::size_t total = 0;
    check(cudaMemGetInfo(&free, &total));
    return static_cast<double>(total - free) / 1e6;
  };
  gpuprof::Options options;
  options.summary_only = true;
  gpuprof::profile_start(options);
  for (int replay = 1; replay <= replays; ++replay) {
    GPUPROF_SCOPE("replay");
    check(cudaGraphLaunch(executable, stream.get()));
    if (replay % 10 == 0) check(cudaStreamSynchronize(stream.get()));
    if (replay % std::max(1, replays / 6) != 0) continue;
    std::printf("%9d nodes: host %.0f MB, device %.0f MB\n", replay * nodes,
                measure::megabytes("VmRSS:"), device_megabytes());
  }
  const gpuprof::Profile profile = gpuprof::profile_stop();
  std::printf("%s", profile.scopes().text().c_str());
  example::expect(
      profile.complete() && profile.scope("replay").kernels == std::uint64_t{nodes} * replays,
      "every node");
} catch (const std::exception& error) {
  std::printf("failed: %s\n", error.what());
  return 1;
}
