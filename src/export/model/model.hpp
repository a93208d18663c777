// What an export shows: each process's chosen events, on one timeline.
#pragma once

#include <gpuprof/exports.hpp>

#include "analysis/collectives/analyse.hpp"
#include "analysis/critical_path/part_filter.hpp"
#include "analysis/timeline/processes.hpp"
#include "analysis/timeline/timeline.hpp"
#include "export/html/explanation.hpp"
#include "export/output.hpp"

namespace gpuprof::exporting {

using analysis::Index;
using analysis::Interval;
using analysis::no_index;
using analysis::Timeline;

/// The value holds until the next point. NaN is "not known".
struct Point {
  std::int64_t time;
  double value;
};

struct Series {
  std::string name;
  Index device = no_index;  // no_index for memory that belongs to a whole context
  bool in_bytes = false;
  std::vector<Point> points;  // in order of time
};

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

/// For each lane of each track, until when it is taken.
using LaneEnds = std::map<std::string, std::vector<std::int64_t>>;

/// A process's events or, while a long one is written, one part of them.
struct Process {
  analysis::ProcessIdentity identity;
  Timeline timeline;
  std::vector<Placement> windows;  // in order of time
  std::vector<Series> series;
  std::optional<Explanation> explanation;

  /// If this is set, the timeline has only totals, and the events are read in parts from here.
  std::optional<analysis::PartSource> source = std::nullopt;
  // These are set in a part.
  const critical_path::ChosenPart* part = nullptr;
  LaneEnds* lane_ends = nullptr;

  /// The same in each part that has this call of a scope. Empty if no part writes it.
  std::optional<std::uint64_t> id_of(Index span) const;

  /// Such as "rank 2: train on node4 (pid 71)".
  std::string title() const;
  /// The window at this time, or the later of two that meet there. `windows` must not be empty.
  const Placement& window_at(std::int64_t time) const;
  /// The diagnostics which say that events or times are missing.
  std::vector<Diagnostic> losses() const;
};

struct ExportModel {
  explicit ExportModel(ExportOptions chosen) : options(std::move(chosen)) {}

  ExportOptions options;
  std::vector<Process> processes;  // by rank
  Interval extent;                 // the time range that the filter leaves
  std::uint64_t events = 0;
  /// With Depth::explained, if the profile has collectives. It is of the whole profile.
  std::optional<collectives::JobAnalysis> job;

  /// Calls `visit` with the process itself, or with each of its parts. Throws Error.
  void for_each_part(const Process& process,
                     const std::function<void(const Process&)>& visit) const;

 private:
  mutable bool has_given_events_ = false;
};

/// Whether a span is a real call of a scope, not a window or a container for a graph's nodes.
/// Of a call that crosses parts, only the last piece is one, and that has the whole call's times.
inline bool is_scope_call(const analysis::Span& span) {
  return span.path != analysis::root_path && !span.graph_only && !span.continues;
}

enum class Depth { events, explained };

/// Throws Error if the options choose a scope or a time that is not there.
ExportModel model_of(const core::Captures& windows, const ExportOptions& options, Depth depth,
                     Progress& progress);

/// The blocks of device memory that are in use at the end of a part.
struct HeldMemory {
  using DeviceKey = std::pair<std::string, core::MaybeCount>;  // a backend and its device
  std::map<std::pair<std::string, std::uint64_t>, std::pair<DeviceKey, double>>
      blocks;  // by address
  std::map<DeviceKey, double> bytes;
};

/// The memory in use, the operations that wait in queues, and hardware counters; by device.
std::vector<Series> series_of(const Timeline& timeline, HeldMemory& held);

/// From the return of an operation's launch to its start. Empty if it did not wait.
std::optional<Interval> queued_time(const Timeline& timeline,
                                    const analysis::DeviceOperation& operation);

// Steps of model_of.

/// Fills in the model of a long profile, with an excerpt of each process or with its source. False
/// if neither will do, and the whole must be read.
bool model_in_parts(const core::Captures& windows, Depth depth, ExportModel& model);

Process process_of(const analysis::ProcessIdentity& identity, const core::Captures& windows,
                   Timeline events);

/// Places each window at the time when it really ran, leaving out the time in which none ran. A
/// single process keeps the times of its reports. Returns the end of the last window. The job's
/// collectives, which end together, align its hosts far better than their times of day do.
std::int64_t place_side_by_side(std::vector<Process>& processes,
                                const std::optional<collectives::JobAnalysis>& job);

/// Moves the timeline's events to where their windows were placed.
void move_events(Process& process);

/// Filters the timeline, the series and the explanation. Returns the time that is left.
Interval filter_events(Process& process, const critical_path::Selection& selection,
                       Interval wanted);

}  // namespace gpuprof::exporting
