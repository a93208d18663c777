// The cost of an empty scope, against the floor: two cycle-counter reads and a store.
#include <gpuprof/gpuprof.hpp>

#include <array>
#include <functional>

#include "measure.hpp"

namespace {

constexpr int rounds = 31;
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

[[gnu::noinline]] void literal_scope() {
  GPUPROF_SCOPE("literal");
  asm volatile("" ::: "memory");
}

[[gnu::noinline]] void named_scope() {
  GPUPROF_SCOPE(std::string_view("a run-time name"));
  asm volatile("" ::: "memory");
}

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
    std::puts("failed: not every scope was kept");
    std::exit(1);
  }
  return ns;
}

}  // namespace

int main() {
  gpuprof::Options options;
  options.backends = {"none"};
  gpuprof::prepare(options);
  measure::pin();

  std::array<measure::Samples, 6> samples;
  auto& [call, off, floor, literal, long_run, named] = samples;
  for (int round = 0; round < rounds; ++round) {
    call.push_back(timed<nothing>(sustained));
    off.push_back(timed<literal_scope>(sustained));
    floor.push_back(timed<floor_scope>(burst));
    literal.push_back(recorded<literal_scope>(options, burst));
    named.push_back(recorded<named_scope>(options, burst));
    long_run.push_back(recorded<literal_scope>(options, sustained));
  }
  using measure::by_round;
  using measure::print;
  print("empty call", call, "ns");
  print("floor", floor, "ns");
  print("recorded scope", literal, "ns");
  print("switched-off scope, added (target: under 1)", by_round(off, call, std::minus{}), "ns");
  print("recorded scope / floor (target: 1.25)", by_round(literal, floor, std::divides{}), "x");
  print("  2 million in a row / floor", by_round(long_run, floor, std::divides{}), "x");
  print("  with a run-time name / floor", by_round(named, floor, std::divides{}), "x");
}
