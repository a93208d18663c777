// Finds the critical path by walking backwards along each node's deciding input.
#pragma once

#include "analysis/critical_path/selection.hpp"

namespace gpuprof::critical_path {

struct Step : Interval {
  Cause cause = Cause::untraced;
  bool inferred = false;
  Index span = no_index;
  Index call = no_index;  // of an API call, or that launched a host function which has no record
  Index operation = no_index;  // that runs, is about to, or was launched or awaited by the call
};

class Walker {
 public:
  explicit Walker(const Graph& graph);

  /// Appends steps that cover the period exactly, the latest first. Each is clamped to the next
  /// one, so clocks that disagree reduce accuracy but never cause a gap or an overlap.
  void walk(const Period& period, std::vector<Step>& steps);

 private:
  /// Adds the step that ends at the node, and returns the node before it.
  Index step_back(Index node);
  Index step_to_start(Index node, const Edge& edge);
  /// Adds a step from `ready` to the node, if work that the profile lacks must have run then.
  void emit_unrecorded_work(Index node, std::int64_t ready);
  Index operation_behind(Index node) const;
  void emit(std::int64_t start, Step step);

  const Graph& graph_;
  std::uint64_t budget_;  // of steps, so that many walks over corrupt times stay linear
  Interval left_;
  std::vector<Step>* steps_ = nullptr;
};

/// Whether the operation is CUDA's or HIP's.
bool has_streams(const Timeline& timeline, const analysis::DeviceOperation& operation);

/// The critical path of the selection, in order of time.
std::vector<Step> critical_path(const Graph& graph, const Selection& selection);

/// The name that reports give a step, as an index of the timeline's names; no_index if it has none.
Index name_of(const Timeline& timeline, const Step& step, bool demangled);
std::string text_of(const Timeline& timeline, Cause cause, Index name);
ScopePath scope_of(const Timeline& timeline, Index span);

}  // namespace gpuprof::critical_path
