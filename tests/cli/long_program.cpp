// Steps of made-up kernels, at a pace that leaves many completion watermarks in the capture.
// Usage: long_program STEPS [STEPS_PER_MILLISECOND [WARM_UP_MILLISECONDS]]
// With 0 steps, it runs until its input ends. With LEAVE_A_SPAN_OPEN set, one kernel lasts for the
// whole run, which leaves no watermarks.
#include <gpuprof/external.hpp>
#include <gpuprof/gpuprof.hpp>

#include <poll.h>

#include <cstdlib>
#include <optional>
#include <string>
#include <thread>

namespace {

std::int64_t now_ns() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

bool has_input_ended() {
  pollfd input{0, POLLIN, 0};
  return poll(&input, 1, 0) > 0;
}

}  // namespace

int main(int argc, char** argv) {
  const int steps = argc > 1 ? std::stoi(argv[1]) : 0;
  const int pace = argc > 2 ? std::stoi(argv[2]) : 4;
  gpuprof::ExternalDevice gpu({.name = "made up"});
  gpu.calibrate(now_ns(), now_ns());
  const auto launch = [&](const char* name, std::uint64_t queue, int duration_ns) {
    gpuprof::ExternalSpan span = gpu.submit({.name = name, .queue = queue});
    const std::int64_t start = now_ns();
    while (now_ns() < start + duration_ns) {
    }
    span.finish(start, start + duration_ns);
  };
  const std::int64_t first_ns = now_ns();
  std::optional<gpuprof::ExternalSpan> lasting;
  if (std::getenv("LEAVE_A_SPAN_OPEN") != nullptr)
    lasting = gpu.submit({.name = "lasting", .queue = 2});
  {
    GPUPROF_SCOPE("warm-up");
    std::this_thread::sleep_for(std::chrono::milliseconds(argc > 3 ? std::stoi(argv[3]) : 0));
  }
  GPUPROF_SCOPE("run");
  for (int step = 0; steps != 0 ? step < steps : !has_input_ended(); ++step) {
    GPUPROF_SCOPE("step");
    {
      GPUPROF_SCOPE("forward");
      launch("gemm", 0, 300 + step % 7);
      launch("relu", 1, 100);
    }
    launch("update", 0, 200);
    if (step % pace == 0) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  if (lasting) lasting->finish(first_ns, now_ns());
}
