// The work of a summary after each `+=`, measured in allocated bytes so that no clock is involved.
#include <gpuprof/gpuprof.hpp>

#include <cstdlib>
#include <iostream>

namespace {
thread_local std::size_t allocated_bytes = 0;
}

void* operator new(std::size_t size) {
  allocated_bytes += size;
  return std::malloc(size);
}
void operator delete(void* memory) noexcept {
  std::free(memory);
}
void operator delete(void* memory, std::size_t) noexcept {
  std::free(memory);
}

int main() {
  gpuprof::Options options;
  options.backends = {"none"};
  const gpuprof::Profile window = gpuprof::profile(
      [] {
        for (int made = 0; made < 100; ++made) {
          GPUPROF_SCOPE("work");
        }
      },
      options);
  gpuprof::Profile total;
  const auto bytes_to_add = [&](int windows) {
    const std::size_t before = allocated_bytes;
    for (int added = 0; added < windows; ++added) {
      total += window;
      total.summary();
    }
    return allocated_bytes - before;
  };
  bytes_to_add(50);
  const std::size_t early = bytes_to_add(50);
  bytes_to_add(900);
  const std::size_t late = bytes_to_add(50);
  std::cout << "early: " << early << ", late: " << late << '\n';
  return early > 0 && late < 2 * early && total.completeness().kept == 105'000 ? 0 : 1;
}
