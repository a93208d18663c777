// What the exports for flame graphs share.
#pragma once

#include <gpuprof/stacks.hpp>

#include "export/model/model.hpp"

namespace gpuprof::exporting {

/// The totals of all processes by stack. Where there is no stack, the scopes are its frames.
std::vector<StackTotals> stacks_of(const ExportModel& model);

/// The name of a frame that is the end of a stack.
std::string leaf_name_of(const StackTotals& stack);

}  // namespace gpuprof::exporting
