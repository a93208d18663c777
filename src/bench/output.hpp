// Benchmarks' results as text and as JSON.
#pragma once

#include <gpuprof/benchmark_result.hpp>

#include <span>

namespace gpuprof::bench {

std::string text_of(const BenchmarkResult& result);
std::string table_of(std::span<const BenchmarkResult> results);

/// Renames a second result of one name to "name #2", so that it is not read as a repetition.
std::vector<BenchmarkResult> named_apart(std::vector<BenchmarkResult> results);

/// docs/benchmarks.md lists the keys.
std::string json_of(std::span<const BenchmarkResult> results, const char* version);

}  // namespace gpuprof::bench
