// Samples of an empty scope's cost, for compare.py. The floor is two cycle-counter reads and a
// store.
#include <gpuprof/gpuprof.hpp>

#include <array>
#include <thread>

#include "checks.hpp"
#include "measure.hpp"

#ifdef WITH_NVTX
#include <nvtx3/nvToolsExt.h>
#endif
#ifdef WITH_TRACY
#include "tracy_sink.hpp"
#endif

namespace {

constexpr int rounds = 15;
constexpr int burst = 200'000;
constexpr int sustained = 2'000'000;  // more than the buffer's touched part, so the drain must work

std::uint64_t ticks() {
#if defined(__x86_64__)
  return __builtin_ia32_rdtsc();
#else
  std::uint64_t count = 0;
  asm volatile("mrs %0, cntvct_el0" : "=r"(count));
  return count;
#endif
}

std::array<std::array<volatile std::uint64_t, 2>, 4096> ring;
std::size_t position = 0;

// Every variant is one call that is not inlined, around a compiler barrier.
[[gnu::noinline]] void nothing() {
  asm volatile("" ::: "memory");
}

[[gnu::noinline]] void floor_scope() {
  const std::uint64_t begin = ticks();
  asm volatile("" ::: "memory");
  auto& slot = ring[position++ % ring.size()];
  slot[1] = ticks();
  slot[0] = begin;
}

[[gnu::noinline]] std::uint64_t begin_floor() {
  return ticks();
}

[[gnu::noinline]] void end_floor(std::uint64_t begin) {
  auto& slot = ring[position++ % ring.size()];
  slot[1] = ticks();
  slot[0] = begin;
}

// Through pointers, as a program calls a shared library.
std::uint64_t (*volatile begin_call)() = begin_floor;
void (*volatile end_call)(std::uint64_t) = end_floor;

[[gnu::noinline]] void called_floor_scope() {
  const std::uint64_t begin = begin_call();
  asm volatile("" ::: "memory");
  end_call(begin);
}

[[gnu::noinline]] void literal_scope() {
  GPUPROF_SCOPE("literal");
  asm volatile("" ::: "memory");
}

[[gnu::noinline]] void named_scope() {
  GPUPROF_SCOPE(std::string_view("a run-time name"));
  asm volatile("" ::: "memory");
}

#ifdef WITH_NVTX
[[gnu::noinline]] void nvtx_scope() {
  nvtxRangePushA("literal");
  asm volatile("" ::: "memory");
  nvtxRangePop();
}
#endif

#ifdef WITH_TRACY
[[gnu::noinline]] void tracy_scope() {
  ZoneScopedN("literal");
  asm volatile("" ::: "memory");
}
#endif

template <void (*Scope)()>
double timed(int count) {
  return measure::ns_each(count, [] { Scope(); });
}

/// A run that lost a scope would look cheap, so it ends the benchmark.
template <void (*Scope)()>
double recorded(const gpuprof::Options& options, int count) {
  gpuprof::profile_start(options);
  const double ns = timed<Scope>(count);
  if (gpuprof::profile_stop().completeness().kept != static_cast<std::uint64_t>(count)) {
    std::fputs("failed: not every scope was kept\n", stderr);
    std::exit(1);
  }
  return ns;
}

void print(const char* group, const char* variant, double ns) {
  std::printf("%s\t%s\t%g\n", group, variant, ns);
}

void take_turns(const gpuprof::Options& options) {
  print("off", "empty call", timed<nothing>(sustained));
  print("off", "gpuprof", timed<literal_scope>(sustained));
#ifdef WITH_NVTX
  print("off", "NVTX", timed<nvtx_scope>(sustained));
#endif
  print("recorded", "floor", timed<floor_scope>(burst));
  print("recorded", "the floor in two calls", timed<called_floor_scope>(burst));
  print("recorded", "gpuprof", recorded<literal_scope>(options, burst));
  double on_new_thread = 0;
  std::thread([&] { on_new_thread = recorded<literal_scope>(options, burst); }).join();
  print("recorded", "gpuprof, on a new thread", on_new_thread);
  print("recorded", "gpuprof, a run-time name", recorded<named_scope>(options, burst));
#ifdef WITH_TRACY
  print("recorded", "Tracy", timed<tracy_scope>(burst));
  tracy_sink::wait_until_drained();
#endif
  print("recorded", "gpuprof, 2 million in a row", recorded<literal_scope>(options, sustained));
}

}  // namespace

int main() {
  return example::exit_status_of([] {
    gpuprof::Options options;
    options.backends = {"none"};
    gpuprof::prepare(options);
    unsetenv("NVTX_INJECTION64_PATH");  // or gpuprof would be NVTX's tool
#ifdef WITH_TRACY
    tracy_sink::connect_to_client();
#endif
    measure::pin();
    for (int round = 0; round < rounds; ++round) take_turns(options);
    std::fflush(stdout);
    _exit(0);  // Tracy's exit would wait for its server's goodbye
  });
}
