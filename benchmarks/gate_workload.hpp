// One process of gate_error_rates.py: a step of three kernels and a copy, recorded to a file.
#pragma once

#include <array>

#include <functional>

#include "checks.hpp"

namespace diffing {

struct Request {
  std::string file;
  int calls;
  /// The work of the three kernels, in per cent of the usual.
  std::array<int, 3> percent{100, 100, 100};
};

inline Request parse(int argc, char** argv) {
  if (argc != 3 && argc != 6)
    throw std::runtime_error("arguments: FILE CALLS [PERCENT PERCENT PERCENT]");
  Request request{argv[1], std::stoi(argv[2])};
  for (int kernel = 0; kernel + 3 < argc; ++kernel)
    request.percent.at(kernel) = std::stoi(argv[kernel + 3]);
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
    for (int call = 0; call < request.calls; ++call) {
      GPUPROF_SCOPE("step");
      step();
    }
  });
  example::expect(profile.complete(), "a complete profile");
  profile.save(request.file);
}

}  // namespace diffing
