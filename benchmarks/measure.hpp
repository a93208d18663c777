// What the benchmarks share. Variants run in turn within each round, and are compared by round.
#pragma once

#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <fstream>
#include <stdexcept>
#include <string>
#include <vector>

namespace measure {

using Samples = std::vector<double>;

/// Pins this thread, and no thread that exists already, to the last core that it may use.
inline void pin() {
  cpu_set_t cores;
  sched_getaffinity(0, sizeof cores, &cores);
  int last = CPU_SETSIZE - 1;
  while (CPU_ISSET(last, &cores) == 0) --last;
  CPU_ZERO(&cores);
  CPU_SET(last, &cores);
  sched_setaffinity(0, sizeof cores, &cores);
}

template <class Step>
double ns_each(int count, Step step) {
  const auto start = std::chrono::steady_clock::now();
  for (int n = 0; n < count; ++n) step();
  return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start)
             .count() /
         count;
}

inline double quantile(Samples samples, double share) {
  std::sort(samples.begin(), samples.end());
  return samples[static_cast<std::size_t>(share * static_cast<double>(samples.size() - 1))];
}

/// Runs `take` in a process of its own, which CUPTI has never touched, and returns its plain
/// result.
template <class Take>
auto in_child(Take take) {
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) throw std::runtime_error("expected a pipe");
  decltype(take()) result{};
  std::fflush(stdout);
  if (fork() == 0) {
    result = take();
    _exit(write(ends[1], &result, sizeof result) == sizeof result ? 0 : 1);
  }
  close(ends[1]);
  const bool answered = read(ends[0], &result, sizeof result) == sizeof result;
  close(ends[0]);
  wait(nullptr);
  if (!answered) throw std::runtime_error("expected a measurement");
  return result;
}

/// "VmRSS:" or "VmHWM:", in units of 1e6 bytes.
inline double megabytes(const std::string& field) {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != field) {
  }
  double kibibytes = 0;
  status >> kibibytes;
  return kibibytes * 1024 / 1e6;
}

/// The median and the quartiles.
inline void print(const char* what, const Samples& samples, const char* unit) {
  std::printf("%-44s %9.2f %-3s (%.2f to %.2f)\n", what, quantile(samples, 0.5), unit,
              quantile(samples, 0.25), quantile(samples, 0.75));
}

}  // namespace measure
