#pragma once

#include <gpuprof/statistics.hpp>

#include "analysis/timeline.hpp"

namespace gpuprof::analysis {

/// One row for each path, depth first, siblings in order of first use. Work in no scope, if there
/// is any, comes last with the empty path; that row does not include the others.
std::vector<ScopeStats> scope_totals(const Timeline& timeline, bool demangle);

}  // namespace gpuprof::analysis
