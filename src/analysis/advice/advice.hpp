#pragma once

#include "analysis/critical_path/steps.hpp"

namespace gpuprof::advice {

/// With the most time at stake first. If there are phases, each is examined by itself.
std::vector<Finding> findings_in(const critical_path::Graph& graph,
                                 const critical_path::Selection& selection,
                                 const std::optional<critical_path::Phases>& phases,
                                 const ReportOptions& options);

}  // namespace gpuprof::advice
