// A run's steps as the steps view lists them, however many there are.
#pragma once

#include "analysis/aggregate/parts.hpp"
#include "analysis/critical_path/steps.hpp"

namespace gpuprof::critical_path {

struct StepList {
  std::string scope;  // empty if none repeats
  bool scope_ends_step = false;

  /// Passes the marked steps on in order, until `visit` returns false.
  using Visit = std::function<bool(std::vector<StepStats>&)>;
  std::function<void(const Visit&)> for_each_batch = [](const Visit&) {};

  std::uint64_t count = 0;
  std::uint64_t warm_up = 0;
  std::uint64_t outliers = 0;
  std::optional<std::int64_t> median_ns;  // without the warm-up
  std::vector<StepStats> slowest;         // of all and, if that is no outlier, of the outliers
  std::vector<StepDifference> differences;
};

StepList list_steps(const Graph& graph, const ReportOptions& options);
StepList list_steps(const Graph& graph, StepAnalysis found, bool demangled);

/// The same for a long profile. It finds the scope in a sample, and keeps the steps in a temporary
/// file.
StepList list_steps(const analysis::PartSource& source, const ReportOptions& options);

}  // namespace gpuprof::critical_path
