#pragma once

#include "analysis/collectives/analyse.hpp"
#include "analysis/critical_path/steps.hpp"

namespace gpuprof::advice {

/// With the most time at stake first. If there are phases, each is examined by itself.
std::vector<Finding> findings_in(const critical_path::Graph& graph,
                                 const critical_path::Selection& selection,
                                 const std::optional<critical_path::Phases>& phases,
                                 const ReportOptions& options);

/// Adds those about its collectives, in their places.
void add_findings_of_job(const collectives::JobAnalysis& job, const analysis::Timeline& timeline,
                         std::vector<Finding>& findings);

}  // namespace gpuprof::advice
