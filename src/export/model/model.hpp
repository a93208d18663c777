// What an export shows: each process's chosen events, on one timeline.
#pragma once

#include <gpuprof/exports.hpp>

#include "analysis/timeline/processes.hpp"
#include "export/html/explanation.hpp"
#include "export/model/series.hpp"
#include "export/output.hpp"

namespace gpuprof::exporting {

/// A window on the common timeline.
struct Placement : Interval {
  std::int64_t moved_by = 0;  // the offset from its time in its own process's reports
  std::int64_t monotonic_ns = 0;
  std::optional<std::int64_t> wall_offset_ns;

  /// False for an imported trace, and for a window that kept only totals.
  bool has_monotonic_time() const { return monotonic_ns != 0; }
  /// The wall-clock time at the window's start. An imported trace uses its own clock.
  std::optional<std::int64_t> wall_ns() const;
};

struct Process {
  analysis::ProcessIdentity identity;
  Timeline timeline;
  std::vector<Placement> windows;  // in order of time
  std::vector<Series> series;
  std::optional<Explanation> explanation;

  /// Such as "rank 2: train on node4 (pid 71)".
  std::string title() const;
  /// The window at this time, or the later of two that meet there. `windows` must not be empty.
  const Placement& window_at(std::int64_t time) const;
  /// The diagnostics which say that events or times are missing.
  std::vector<Diagnostic> losses() const;
};

struct ExportModel {
  ExportOptions options;
  std::vector<Process> processes;  // by rank
  Interval extent;                 // the time range that the filter leaves
  std::uint64_t events = 0;
};

/// Whether a span is a real call of a scope, not a window or a container for a graph's nodes.
inline bool is_scope_call(const analysis::Span& span) {
  return span.path != analysis::root_path && !span.graph_only;
}

enum class Depth { events, explained };

/// Throws Error if the options choose a scope or a time that is not there.
ExportModel model_of(const core::Captures& windows, const ExportOptions& options, Depth depth,
                     Progress& progress);

}  // namespace gpuprof::exporting
