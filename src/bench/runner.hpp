#pragma once

#include "bench/sample.hpp"
#include "core/record/session/session.hpp"

namespace gpuprof::bench {

/// gpuprof::benchmark, on this session.
BenchmarkResult run(session::Session& session, const std::string& name,
                    std::function<void()> callable, const BenchmarkOptions& options);

}  // namespace gpuprof::bench
