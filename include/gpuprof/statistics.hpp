// Events added up by name and by scope.
#pragma once

#include <gpuprof/events.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace gpuprof {

/// The distribution of a row's durations. Percentiles interpolate linearly between ranks.
struct Durations {
  std::uint64_t count = 0;
  std::int64_t total_ns = 0;
  std::int64_t min_ns = 0;
  std::int64_t max_ns = 0;
  std::int64_t mean_ns = 0;  ///< Truncated, as nvprof's is.
  std::int64_t median_ns = 0;
  std::int64_t p25_ns = 0;
  std::int64_t p75_ns = 0;
  std::int64_t p90_ns = 0;
  std::int64_t p95_ns = 0;
  std::int64_t p99_ns = 0;
  std::optional<std::int64_t> stddev_ns;  ///< Of the sample; needs two durations.
};

struct ActivityStats {
  std::string name;
  ActivityKind kind = ActivityKind::other;
  std::string backend;
  std::uint64_t calls = 0;        ///< With or without times.
  std::optional<Durations> time;  ///< Empty if no call was timed.
  /// The sum: 0 for kernels, and empty if the size of any transfer is not known.
  std::optional<std::uint64_t> bytes;
  bool runs_on_host = false;  ///< A host function, which holds up its stream but uses no device.
  /// The calls that were replayed for counters, which `time` leaves out.
  std::optional<Durations> replayed_time = std::nullopt;
};

struct ApiStats {
  std::string name;
  std::string backend;
  std::uint64_t calls = 0;
  std::optional<Durations> time;
  /// The function is a getter that reached the limit of ApiCalls::adaptive, so the program made at
  /// least these calls.
  bool partial = false;
};

/// Device memory that was allocated inside the windows. Pinned host memory is not counted.
struct MemoryStats {
  std::uint64_t allocations = 0;
  std::uint64_t allocated_bytes = 0;
  std::uint64_t peak_bytes = 0;  ///< The most that those allocations held at one time.
};

/// One scope path over all threads and windows. The figures include those of nested scopes.
/// Device times are 0 without operations, and empty if there are some and none was timed.
struct ScopeStats {
  ScopePath path;
  std::uint64_t calls = 0;
  std::uint64_t cut = 0;  ///< Calls that were still open at profile_stop.
  std::optional<std::int64_t> host_ns;
  std::optional<std::int64_t> gpu_ns;       ///< The operations' sum.
  std::optional<std::int64_t> gpu_busy_ns;  ///< Their union.
  std::optional<std::int64_t> gpu_span_ns;  ///< The union of each call's first start to last end.
  std::uint64_t kernels = 0;
  std::uint64_t copies = 0;
  std::uint64_t operations = 0;
  std::optional<std::uint64_t> copied_bytes;  ///< Empty if the size of any copy is not known.
  std::vector<ActivityStats> own_activities;  ///< Launched here, not in a nested scope.
  std::optional<MemoryStats> memory;          ///< Empty if allocations were not recorded.
  /// The operations that another thread launched, and that are taken to be for this scope.
  std::uint64_t inferred_operations = 0;
  /// The host time and the busy time of single calls. Totals that release 0.4 stored lack them.
  std::optional<Durations> host_per_call = std::nullopt;
  std::optional<Durations> gpu_busy_per_call = std::nullopt;
};

/// The scopes of one name, wherever they are in the tree. A call inside another of the same name
/// adds only to `calls` and `own_gpu_ns`.
struct FlatScope {
  std::string name;
  std::uint64_t calls = 0;
  std::optional<std::int64_t> host_ns;
  std::uint64_t kernels = 0;
  std::optional<std::int64_t> gpu_ns;
  std::optional<std::int64_t> own_gpu_ns;  ///< Without the scopes nested in it.
  std::optional<Durations> host_per_call;
};

/// One pass through a program's repeating scope.
struct StepStats {
  std::uint64_t index = 0;  ///< Counted from 1, as ReportOptions::scope_call is.
  std::int64_t start_ns = 0;
  /// Until its device work ends. If the step before was still running, it counts from that one's
  /// end.
  std::int64_t duration_ns = 0;
  std::int64_t host_ns = 0;
  std::int64_t gpu_busy_ns = 0;
  std::uint64_t kernels = 0;
  bool warm_up = false;  ///< It is unusually slow, and so is each step before it.
  bool outlier = false;  ///< It is unusually slow, and comes after the warm-up.
  std::string detail;    ///< As in ScopeCall.
};

/// One process of a profile, such as an MPI rank.
struct RankStats {
  std::optional<std::uint64_t> rank;
  std::string host;
  std::uint64_t process = 0;
  std::int64_t duration_ns = 0;
  std::optional<std::int64_t> gpu_ns;
  std::optional<std::int64_t> gpu_busy_ns;
  std::int64_t api_ns = 0;
  std::uint64_t kernels = 0;
  std::uint64_t copies = 0;
  bool complete = false;
};

/// How one time differs between ranks. A rank that lacks the activity or scope counts as 0.
struct Spread {
  std::string type;  ///< "total", "activity" for device time, or "scope" for host time.
  std::string name;
  std::int64_t min_ns = 0;
  std::int64_t mean_ns = 0;
  std::int64_t max_ns = 0;
  double imbalance = 0;     ///< max / mean - 1
  std::size_t slowest = 0;  ///< A position in Ranks::rows.
};

/// A figure that was scaled from samples.
struct Approximate {
  double value = 0;
  std::optional<double> error;  ///< To either side, at 95%. It needs two windows.
};

/// An activity or a scope over a whole run, as always-on mode estimates it.
struct Estimated {
  std::string name;  ///< This, `kind` and `backend` are an activity's.
  ActivityKind kind = ActivityKind::other;
  std::string backend;
  ScopePath path;  ///< A scope's. Its figures include those of nested scopes.
  Approximate calls;
  Approximate gpu_ns;
  std::optional<Approximate> share;  ///< Of all device time, from 0 to 1.
};

/// How always-on mode sampled a run.
struct Sampling {
  std::int64_t run_ns = 0;
  std::int64_t covered_ns = 0;  ///< The part that the estimates are for.
  /// From each attach to its detach. The program lost no more than this, and mostly less.
  std::int64_t active_ns = 0;
  double budget = 0;
  std::uint64_t windows = 0;
  std::uint64_t steps = 0;  ///< Between quiet points; 0 if the program marked none.
};

}  // namespace gpuprof
