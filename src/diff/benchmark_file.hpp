#pragma once

#include "diff/run.hpp"

namespace gpuprof::diffing {

inline constexpr std::size_t max_benchmark_file_bytes = std::size_t{128} << 20;

/// Reads Google Benchmark's JSON, ours or anyone's. Throws Error, which starts with `name`.
Run parse_benchmarks(std::string text, const std::string& name);

}  // namespace gpuprof::diffing
