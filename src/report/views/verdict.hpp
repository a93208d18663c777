#pragma once

#include "analysis/critical_path/path_totals.hpp"

namespace gpuprof::report {

/// What bounds the run, in a sentence.
std::string verdict_on(const critical_path::PathTotals& totals);

}  // namespace gpuprof::report
