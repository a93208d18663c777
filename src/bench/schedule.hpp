// How long a benchmark warms up, and how long it samples.
#pragma once

#include "bench/sample.hpp"

namespace gpuprof::bench {

/// Receives a short status message between batches.
using Progress = std::function<void(const std::string&)>;

/// Why the options cannot be used; empty if they can.
std::string options_error(const BenchmarkOptions& options);

/// Sets the result's figures, and warns if they are unreliable. Throws Failure.
void measure(Source& source, const BenchmarkOptions& options, const Progress& progress,
             BenchmarkResult& result);

}  // namespace gpuprof::bench
