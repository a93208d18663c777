// A CUDA program for the fake libraries, which takes its steps from its arguments.
#include <cstdlib>
#include <string>
#include <thread>

#include "backends/cuda/fake_records.hpp"
#ifdef WITH_COUNTERS
#include "backends/cuda/fake_counted.hpp"
#endif

int main(int argc, char** argv) {
  fake_cupti::Settings settings = fake_records::settings();
  if (std::getenv("CUPTI_IS_BUSY") != nullptr)
    settings.subscribe_result = CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
  fake_cupti::reset(settings);
  cuInit(0);
  std::uint32_t id = 0;
  for (int next = 1; next < argc; ++next) {
    const std::string step = argv[next];
    for (int count = std::atoi(step.c_str()); count > 0; --count) fake_records::launch(++id);
    for (int count = step == "getters" ? 1500 : 0; count > 0; --count)
      fake_cupti::make_call(
          {fake_records::runtime, CUPTI_RUNTIME_TRACE_CBID_cudaGetDevice_v3020, ++id});
    if (step == "cuda-start") fake_cupti::driver_call(CUPTI_DRIVER_TRACE_CBID_cuProfilerStart);
    if (step == "cuda-stop") fake_cupti::driver_call(CUPTI_DRIVER_TRACE_CBID_cuProfilerStop);
#ifdef WITH_COUNTERS
    if (step.starts_with("kernel=")) fake_records::counted_launch(++id, argv[next] + 7);
#endif
    if (step == "slow-kernel") {
      fake_records::call(++id);
      void* record = fake_records::emit(fake_records::kernel(id, 0, 0), false);
      std::thread([record, start = fake_cupti::now()] {
        std::this_thread::sleep_for(
            std::chrono::seconds(3));  // longer than an exit waits by default
        fake_cupti::finish_kernel(record, start, fake_cupti::now());
      }).detach();
    }
    if (step == "exit-locked") fake_cupti::exit_holding_lock(3);
  }
  // A real library outlives the exit handlers, and the fake's objects would not.
  std::quick_exit(0);
}
