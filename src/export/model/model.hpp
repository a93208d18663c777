// What an export shows: each process's chosen events, on one time line.
#pragma once

#include <gpuprof/exports.hpp>

#include "analysis/timeline/processes.hpp"
#include "export/html/explanation.hpp"
#include "export/model/series.hpp"
#include "export/output.hpp"

namespace gpuprof::exporting {

/// A window on the common time line.
struct Placement : Interval {
  std::int64_t moved_by = 0;  // from its time in its process's own reports
  std::int64_t monotonic_ns = 0;
  std::optional<std::int64_t> wall_offset_ns;

  /// An imported trace has none, nor has a window that kept only totals.
  bool has_monotonic_time() const { return monotonic_ns != 0; }
  /// At its start. For an imported trace, that is the trace's own clock.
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
  /// Of two that meet there, the later. There must be one.
  const Placement& window_at(std::int64_t time) const;
  /// The diagnostics which say that events or times are missing.
  std::vector<Diagnostic> losses() const;
};

struct ExportModel {
  ExportOptions options;
  std::vector<Process> processes;  // by rank
  Interval extent;                 // of what was asked for
  std::uint64_t events = 0;
};

/// Whether a span is a pass through a scope, and not a window or the holder of a graph's nodes.
inline bool is_pass(const analysis::Span& span) {
  return span.path != analysis::root_path && !span.graph_only;
}

enum class Depth { events, explained };

/// Throws Error if the options choose a scope or a time that is not there.
ExportModel model_of(const core::Captures& windows, const ExportOptions& options, Depth depth,
                     Progress& progress);

}  // namespace gpuprof::exporting
