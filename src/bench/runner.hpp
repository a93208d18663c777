#pragma once

#include <span>

#include <gpuprof/benchmark_result.hpp>

#include "bench/sample.hpp"
#include "core/record/session/recorder.hpp"

namespace gpuprof::bench {

/// gpuprof::benchmark, on this recorder.
BenchmarkResult run(session::Recorder& recorder, const std::string& name,
                    std::function<void()> callable, const BenchmarkOptions& options);

std::string text_of(const BenchmarkResult& result);
std::string table_of(std::span<const BenchmarkResult> results);

/// Renames a second result of one name to "name #2", so that it is not read as a repetition.
std::vector<BenchmarkResult> named_apart(std::vector<BenchmarkResult> results);

/// docs/benchmarks.md lists the keys.
std::string json_of(std::span<const BenchmarkResult> results, const char* version);

}  // namespace gpuprof::bench
