#pragma once

#include "analysis/critical_path/graph.hpp"

namespace gpuprof::critical_path {

/// With fewer passes, there is no telling what is usual.
inline constexpr std::size_t min_steps = 3;

struct StepScope {
  std::string name;          // as --scope takes it
  std::vector<Index> spans;  // sorted; empty if no scope repeats
  bool ends_step = false;    // it comes at the end of a step, and does not span it
};

/// The repeating scope that holds most of the program's work.
StepScope find_step_scope(const Timeline& timeline);

/// When the operation's launch began or, if that was not recorded, the operation.
std::int64_t launch_time_of(const Timeline& timeline, const analysis::DeviceOperation& operation);

}  // namespace gpuprof::critical_path
