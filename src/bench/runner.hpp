#pragma once

#include "bench/sample.hpp"
#include "core/record/session/recorder.hpp"

namespace gpuprof::bench {

/// gpuprof::benchmark, on this recorder.
BenchmarkResult run(session::Recorder& recorder, const std::string& name,
                    std::function<void()> callable, const BenchmarkOptions& options);

}  // namespace gpuprof::bench
