// The cost of an empty launch after a window, against its cost in the same process before gpuprof
// ever attached. All options are the defaults.
#include <gpuprof/gpuprof.hpp>

#include <atomic>
#include <thread>

#include "cuda_device.cuh"
#include "measure.hpp"

__global__ void empty() {}

namespace {

using example::check;
using example::expect;
using namespace std::chrono_literals;

constexpr int rounds = 9;

void launch(cudaStream_t stream) {
  check(cudaLaunchKernel(empty, 1, 1, nullptr, 0, stream));
}

double launch_ns(cudaStream_t stream) {
  measure::Samples samples;
  for (int pass = 0; pass < 41; ++pass) {
    samples.push_back(measure::ns_each(1000, [&] { launch(stream); }));
    check(cudaStreamSynchronize(stream));
  }
  return measure::quantile(samples, 0.5);
}

/// Threads that launch kernels and graphs, and can be made to rest outside CUDA.
class Launchers {
 public:
  explicit Launchers(int count) : count_(count) {
    for (int n = 0; n < count; ++n) threads_.emplace_back([this] { run(); });
    set_working(false);
  }
  Launchers(const Launchers&) = delete;
  Launchers& operator=(const Launchers&) = delete;
  ~Launchers() {
    done_ = true;
    for (std::thread& thread : threads_) thread.join();
  }

  void set_working(bool working) {
    working_ = working;
    while (resting_ != (working ? 0 : count_)) std::this_thread::sleep_for(1ms);
  }

 private:
  void run() {
    const example::Stream stream = example::make_stream();
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t executable = nullptr;
    check(cudaStreamBeginCapture(stream.get(), cudaStreamCaptureModeThreadLocal));
    for (int n = 0; n < 10; ++n) launch(stream.get());
    check(cudaStreamEndCapture(stream.get(), &graph));
    check(cudaGraphInstantiate(&executable, graph, 0));
    while (!done_) {
      launch(stream.get());
      check(cudaGraphLaunch(executable, stream.get()));
      check(cudaStreamSynchronize(stream.get()));
      if (working_) continue;
      for (++resting_; !working_ && !done_;) std::this_thread::sleep_for(20ms);
      --resting_;
    }
  }

  int count_;
  std::atomic<int> resting_{0};
  std::atomic<bool> working_{false};
  std::atomic<bool> done_{false};
  std::vector<std::thread> threads_;
};

enum Mode { never_profiled, one_thread, eight_threads };

struct Ratios {
  double attached;
  double detached;
};

Ratios measure_ratios(Mode mode) {
  example::require_cuda_device();
  const example::Stream stream = example::make_stream();
  Launchers launchers(mode == eight_threads ? 8 : 0);
  measure::pin();
  launch_ns(stream.get());
  const double before = launch_ns(stream.get());

  if (mode != never_profiled) gpuprof::profile_start();
  launchers.set_working(true);
  launch(stream.get());
  std::this_thread::sleep_for(20ms);
  if (mode != never_profiled) expect(gpuprof::profile_stop().complete(), "a complete profile");
  launchers.set_working(false);
  const double attached = launch_ns(stream.get());

  if (mode == eight_threads) expect(static_cast<bool>(gpuprof::detach()), "detach to succeed");
  if (mode != eight_threads) std::this_thread::sleep_for(1s);
  launchers.set_working(true);
  launchers.set_working(false);
  launch_ns(stream.get());
  return {attached / before, launch_ns(stream.get()) / before};
}

}  // namespace

int main() try {
  std::array<measure::Samples, 3> attached;
  std::array<measure::Samples, 3> detached;
  for (int round = 0; round < rounds; ++round) {
    for (const Mode mode : {never_profiled, one_thread, eight_threads}) {
      const Ratios ratios = measure::in_child([mode] { return measure_ratios(mode); });
      attached[mode].push_back(ratios.attached);
      detached[mode].push_back(ratios.detached);
    }
  }
  measure::print("never profiled: the drift", detached[never_profiled], "x");
  measure::print("1 thread, in the grace period", attached[one_thread], "x");
  measure::print("1 thread, detached unasked (target: 1.03)", detached[one_thread], "x");
  measure::print("8 threads with graphs, attached", attached[eight_threads], "x");
  measure::print("8 threads, after detach() (target: 1.03)", detached[eight_threads], "x");
} catch (const std::exception& error) {
  std::printf("failed: %s\n", error.what());
  return 1;
}
