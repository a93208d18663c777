// Where in the user's code the host's stretches of the critical path lie, and whether they ran.
#pragma once

#include "analysis/critical_path/walk.hpp"
#include "analysis/stacks/stack_resolver.hpp"

namespace gpuprof::critical_path {

/// The host code between the calls of two lines.
struct HostStretch {
  std::optional<StackFrame> from;  // empty at a thread's start
  std::optional<StackFrame> to;    // empty at its end
  std::int64_t total_ns = 0;
  Interval longest;
  /// The share in which the thread was not on a CPU. Empty for stretches too short to measure.
  std::optional<double> blocked_share;
  /// The line at which samples found the thread for most of the time, and their share. Only Python
  /// is sampled.
  std::optional<StackFrame> at = std::nullopt;
  double at_share = 0;
};

/// The pairs of lines with host code on the path between them, the most first. Empty without
/// stacks. `counts` chooses among the path's steps of host code.
std::vector<HostStretch> host_stretches(const Timeline& timeline, const std::vector<Step>& path,
                                        analysis::StackResolver& stacks,
                                        const std::function<bool(const Step&)>& counts);

}  // namespace gpuprof::critical_path
