#pragma once

#include "analysis/critical_path/selection.hpp"

namespace gpuprof::advice {

/// With the most time at stake first.
std::vector<Finding> findings_in(const causes::Graph& graph, const causes::Selection& selection,
                                 const ReportOptions& options);

}  // namespace gpuprof::advice
