// A host that has ThreadSanitizer, with a library that has not. Any report fails the test.
#include <gpuprof/external.hpp>
#include <gpuprof/gpuprof.hpp>

#include <string>
#include <thread>

int main() {
  gpuprof::ExternalDevice gpu({});
  const auto work = [&] {
    for (int step = 0; step < 5'000; ++step) {
      GPUPROF_SCOPE("layer " + std::to_string(step % 7));
      gpu.submit({"a kernel whose name is too long for a small string"}).finish(1, 2);
    }
  };
  gpuprof::Options options;
  options.backends = {"external"};
  for (const bool summary_only : {false, true}) {
    options.summary_only = summary_only;
    gpuprof::profile_start(options);
    for (int round = 0; round < 2; ++round) {
      const std::jthread first(work);
      const std::jthread second(work);
      gpuprof::snapshot().summary();
    }
    if (gpuprof::profile_stop().completeness().kept != 60'000) return 1;
  }
}
