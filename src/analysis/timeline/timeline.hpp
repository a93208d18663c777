// A profile's records, joined and mapped to one clock. All analyses start from here.
#pragma once

#include <gpuprof/diagnostic.hpp>
#include <gpuprof/events.hpp>

#include <set>
#include <string>
#include <vector>

#include "analysis/aggregate/totals.hpp"
#include "analysis/timeline/facts.hpp"
#include "analysis/timeline/recorded_stacks.hpp"
#include "core/capture/collective_records.hpp"

namespace gpuprof::analysis {

using core::Interval;

/// An event's times. They are valid only if `timing` is `kept`.
struct Timed : Interval {
  Timing timing = Timing::kept;

  bool kept() const { return timing == Timing::kept; }
};

struct Thread {
  std::uint64_t id;
  Index name;
};

struct Queue {
  Index device;
  std::uint64_t context;
  std::uint64_t stream;
  bool out_of_order;
};

struct LaunchConfig {
  core::LaunchConfigDef def;
  Index name;
  Index mangled_name;
  Index backend;                                  // a name
  std::optional<std::vector<Index>> captured_in;  // names
  Index captured_by = no_index;                   // a stack
  Index collectives = no_index;  // a name that holds the records which a graph node serves

  Index shown_name(bool demangled) const { return demangled ? name : mangled_name; }
};

/// A node of the scope tree. Parents come before their children.
struct Path {
  Index parent;
  Index name;
  Index depth;
};
inline constexpr Index root_path = 0;

/// One call of a scope. Parents come before their children. Each window has a top span, whose path
/// is the root.
struct Span : Timed {
  bool cut = false;
  bool carried = false;     // it began before its window, which was cut from a longer one
  bool range = false;       // on no thread's stack: it owns only the work of threads that join it
  bool graph_only = false;  // not a real call: it holds graph nodes captured in this scope
  bool inferred = false;    // its parent is on another thread, for which it is taken to work
  // For a window that is read in parts: it is also in the part before, or in the next.
  bool resumed = false;
  bool continues = false;
  Index path = root_path;
  Index parent = no_index;
  Index thread = no_index;
  Index full_name = no_index;  // with its detail, if it has one; the path's name lacks that
};

/// An interval in which a thread worked for another thread's scope, or for a range.
struct Join : Interval {
  Index thread = 0;
  Index span = 0;
};

struct HostCall : Timed {
  // Inside another call with the same correlation, which covers its time, or a runtime's own.
  bool nested = false;
  bool inferred = false;      // its span is on another thread, or is a range
  bool beside_scope = false;  // it is in no scope, although one was open
  Index name = 0;
  Index backend = 0;
  Index thread = 0;
  Index span = 0;
  Index stack = no_index;
  std::uint64_t correlation = 0;
  std::optional<std::int32_t> result;
};

struct DeviceOperation : Timed {
  bool replayed = false;  // for its counters, so it has no times
  Index config = 0;
  Index queue = 0;
  Index call = no_index;
  Index span = 0;
  Index counters = no_index;
  std::uint64_t correlation = 0;
  std::optional<std::uint64_t> bytes;
};

/// A packet in an HSA queue. No analysis counts it. Without times, it stands at its doorbell.
struct QueuePacket : Timed {
  std::int64_t doorbell = 0;
  Index name = 0;
  Index queue = 0;  // one that has no operations
  Index span = 0;
  std::uint64_t index = 0;
  std::uint64_t correlation = 0;
};

/// The FLOPs and bytes that the user declared for one call of a scope.
struct DeclaredWork {
  Index span = 0;
  core::ScopeWork record;
};

struct SampledCounter : Interval {
  Index device = 0;
  Index name = 0;
  double value = 0;
};

/// An allocation or its release.
struct MemoryEvent {
  std::int64_t time = 0;
  Index window = 0;  // its top span
  Index span = 0;
  Index backend = 0;
  core::Allocation record;
  Index stack = no_index;
  Index call_name = no_index;
};

struct Dependency {
  WaitKind kind;
  Index call;
  Index awaited_call;  // or no_index
  std::optional<std::uint64_t> stream;
  std::optional<std::uint64_t> awaited_stream;
  std::uint64_t context = 0;
  std::uint64_t awaited_context = 0;
};

/// Where a window's events begin in the timeline's vectors. They end where the next one's begin.
struct WindowStarts {
  Index span = 0;  // its top span
  Index join = 0;
  Index call = 0;
  Index operation = 0;
  Index dependency = 0;
  Index packet = 0;
  std::optional<std::int64_t> stop_ns;
  std::int64_t monotonic_ns = 0;  // at the start of its top span
};

/// Times are nanoseconds from the first window's start. Later windows follow without a gap.
struct Timeline {
  Names names;
  std::vector<Device> devices;
  std::vector<Clock> clocks;
  std::vector<Thread> threads;
  std::vector<Queue> queues;
  std::vector<LaunchConfig> configs;
  std::vector<Path> paths{{no_index, no_index, 0}};

  std::vector<WindowStarts> windows;
  std::vector<Span> spans;
  std::map<Index, std::int64_t> earlier_ns;  // how long each carried, open span had lasted already
  std::vector<Join> joins;
  std::vector<HostCall> calls;              // by window, then source and correlation
  std::vector<DeviceOperation> operations;  // by start; those without times by their launch
  std::vector<Dependency> dependencies;
  std::vector<QueuePacket> packets;
  std::vector<std::vector<std::pair<Index, double>>> counters;  // names and values
  std::vector<MemoryEvent> memory_events;                       // by time
  std::vector<std::pair<Index, core::Collective>> collectives;  // each with its window
  std::vector<DeclaredWork> work;
  std::vector<SampledCounter> samples;  // by start
  std::set<Index> missing_metrics;      // names
  RecordedStacks stacks;

  /// The totals of all windows. Aggregate views, completeness and own cost read only these.
  Totals totals;
  /// The part of `totals` that comes from windows which stored no events.
  Totals totals_only;
  DeclaredFacts facts;
  /// Whether the windows with events recorded allocations; empty if none had a backend.
  std::optional<bool> knows_allocations;
  bool has_window_without_backend = false;
  std::uint64_t launches_without_work = 0;
  std::int64_t measured_cost_ns = 0;
  std::optional<core::CoreUse> core_use;  // summed over the windows that have it
  std::int64_t origin_ns = 0;             // time 0 in CLOCK_MONOTONIC

  /// An excerpt has only some stretches of a long profile, at their own times.
  bool is_excerpt = false;
  std::int64_t unread_ns = 0;  // before and between those
  /// The number that the chosen pass has here, or 0 if the stretches are samples of that one pass.
  std::optional<std::size_t> pass_in_excerpt;

  std::int64_t duration_ns = 0;
  Completeness completeness;
  bool has_dropped_details = false;  // records that Completeness does not count, such as joins
  std::vector<Diagnostic> diagnostics;

  /// Where the events of the window with this index end.
  WindowStarts after(std::size_t window) const;
  bool complete() const;
  /// Whether some windows stored only totals, and so are missing from the vectors of events.
  bool lacks_events() const { return !totals_only.empty(); }
  Origin origin() const { return facts.origin(); }
  /// False if the profile may lack some API calls, such as synchronisations.
  bool sees_all_calls() const;
  ScopePath path_names(Index path) const;

  /// The name that the program gave this call of a scope.
  const std::string& full_name_of(const Span& span) const {
    return names[span.full_name != no_index ? span.full_name : paths[span.path].name];
  }
  /// What follows the scope's name in that, without a separator in front.
  std::string detail_of(const Span& span) const;
  const std::string& name_of(const DeviceOperation& operation, bool demangled = true) const {
    return names[configs[operation.config].shown_name(demangled)];
  }
  ActivityKind kind_of(const DeviceOperation& one) const { return configs[one.config].def.kind; }
  bool runs_on_host(const DeviceOperation& one) const {
    return configs[one.config].def.runs_on_host;
  }
  Index device_of(const DeviceOperation& one) const { return queues[one.queue].device; }
};

/// Adds a clock or, if it is listed, keeps the wider uncertainty.
void add_clock(std::vector<Clock>& clocks, const Clock& clock);

}  // namespace gpuprof::analysis
