#pragma once

#include "analysis/critical_path/selection.hpp"

namespace gpuprof::advice {

/// With the most time at stake first.
std::vector<Finding> findings_in(const critical_path::Graph& graph,
                                 const critical_path::Selection& selection,
                                 const ReportOptions& options);

}  // namespace gpuprof::advice
