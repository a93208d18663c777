// What follows from totals: the public API's rows, and an estimate of what recording cost.
#pragma once

#include <gpuprof/diagnostic.hpp>
#include <gpuprof/report.hpp>

#include "analysis/aggregate/totals.hpp"
#include "analysis/timeline/timeline.hpp"

namespace gpuprof::analysis {

// These two put the largest total first, and have the rows that the options choose.
std::vector<ActivityStats> activity_stats(const Totals& totals, const ReportOptions& options);
std::vector<ApiStats> api_stats(const Totals& totals, const DeclaredFacts& facts,
                                const ReportOptions& options);

/// One row for each path, depth first, siblings in order of first use. Work in no scope, if there
/// is any, comes last with the empty path; that row does not include the others.
std::vector<ScopeStats> scope_stats(const Totals& totals, bool demangled);

/// One row for each name, with the most device time first.
std::vector<FlatScope> flat_scope_stats(const Totals& totals);

/// The count, total, mean and extremes of both kinds of time. The rest is of the traced ones.
std::optional<Durations> traced_and_replayed(const ActivityStats& row);

/// The names with slashes between them.
std::string joined(const ScopePath& path);

/// One row, without its path and its own activities.
ScopeStats figures_of(const Totals& totals, Index scope);

/// A profile's processes side by side.
struct RankComparison {
  std::vector<RankStats> rows;
  std::vector<Spread> spread;  // the totals first, then by how far the slowest is from the mean
  std::optional<std::size_t> straggler;
  std::size_t deciding = 0;  // the row of `spread` that names the straggler
  std::vector<Diagnostic> diagnostics;
};

/// Builds one process's timeline at a time, to bound the memory.
RankComparison compare_ranks(const core::Captures& windows, bool demangled);

struct OwnCost {
  std::int64_t ns = 0;          // of host time, over all threads
  bool is_lower_bound = false;  // a driver's share is not known
};

OwnCost own_cost_of(const Totals& totals, const DeclaredFacts& facts,
                    const std::vector<Device>& devices);

/// Empty for another tool's trace.
inline std::optional<OwnCost> own_cost_of(const Timeline& timeline) {
  if (timeline.facts.has(Fact::imported)) return std::nullopt;
  return own_cost_of(timeline.totals, timeline.facts, timeline.devices);
}

}  // namespace gpuprof::analysis
