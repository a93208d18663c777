// One process of gate_error_rates.py: a step of three kernels and a copy, recorded to a file.
#pragma once

#include <array>

#include <functional>

#include "checks.hpp"

namespace diffing {

constexpr int calls = 30;

struct Request {
  std::string file;
  /// The work of the three kernels, in per cent of the usual.
  std::array<int, 3> percent{100, 100, 100};
};

inline Request parse(int argc, char** argv) {
  if (argc != 2 && argc != 5) throw std::runtime_error("arguments: FILE [PERCENT PERCENT PERCENT]");
  Request request{argv[1]};
  for (int kernel = 0; kernel + 2 < argc; ++kernel)
    request.percent.at(kernel) = std::stoi(argv[kernel + 2]);
  return request;
}

/// A benchmark if the file's name ends in .json, and otherwise a capture.
inline void record(const Request& request, const std::function<void()>& step) {
  if (request.file.substr(request.file.rfind('.') + 1) == "json") {
    gpuprof::BenchmarkOptions options;
    options.max_warmup = options.max_time = std::chrono::milliseconds(300);
    const gpuprof::BenchmarkResult result = gpuprof::benchmark("step", step, options);
    example::expect(static_cast<bool>(result), "a result, not " + result.text());
    return result.save(request.file);
  }
  const gpuprof::Profile profile = gpuprof::profile([&] {
    for (int call = 0; call < calls; ++call) {
      GPUPROF_SCOPE("step");
      step();
    }
  });
  example::expect(profile.complete(), "a complete profile");
  profile.save(request.file);
}

}  // namespace diffing
