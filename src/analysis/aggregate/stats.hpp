// Totals as the public API's rows.
#pragma once

#include <gpuprof/report.hpp>

#include "analysis/aggregate/totals.hpp"

namespace gpuprof::analysis {

// These two put the largest total first, and have the rows that the options choose.
std::vector<ActivityStats> activity_stats(const Totals& totals, const ReportOptions& options);
std::vector<ApiStats> api_stats(const Totals& totals, const ReportOptions& options);

/// One row for each path, depth first, siblings in order of first use. Work in no scope, if there
/// is any, comes last with the empty path; that row does not include the others.
std::vector<ScopeStats> scope_stats(const Totals& totals, bool demangled);

/// The names with slashes between them.
std::string joined(const ScopePath& path);

/// One row, without its path and its own activities.
ScopeStats figures_of(const Totals& totals, Index scope);

}  // namespace gpuprof::analysis
