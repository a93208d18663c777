#pragma once

#include "analysis/counters/grouping.hpp"

namespace gpuprof::advice {

/// The rules that follow from the roofline and the top-down tree. They need no critical path.
void check_roofs(const counters::Launched& launched, const std::vector<SuppliedCeiling>& supplied,
                 std::vector<Finding>& findings);

}  // namespace gpuprof::advice
