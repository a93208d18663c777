// Views of a profile as text, CSV and JSON. The output depends on no locale.
#pragma once

#include <gpuprof/causes.hpp>
#include <gpuprof/counters.hpp>
#include <gpuprof/diagnostic.hpp>
#include <gpuprof/statistics.hpp>

#include <iosfwd>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gpuprof {

class GPUPROF_API GPUPROF_ABI Profile;
namespace detail {
class ProfileData;
struct Layout;
}  // namespace detail

enum class View {
  summary,
  gpu_trace,
  api_trace,
  scopes,
  ranks,
  critical_path,
  gaps,
  advice,
  roofline,
  top_down,
  counters,
  samples,
  estimate
};
enum class Format { table, csv, json };

/// The unit of times in tables and CSV; JSON always has nanoseconds.
enum class TimeUnit {
  automatic,  ///< For each value in a table, for each column in CSV.
  column,     ///< Each column's largest value decides.
  s,
  ms,
  us,
  ns,
};

/// A limit of the user's own, which beats a measured one.
struct SuppliedCeiling {
  Resource resource = Resource::fp32;
  double per_second = 0;
  std::string device = {};  ///< As PeakOptions::device.
};

struct ReportOptions {
  TimeUnit time_unit = TimeUnit::automatic;
  bool demangle = true;

  // These choose the rows of the summary.
  bool gpu_activities = true;
  bool api_calls = true;
  std::optional<Device> device;  ///< Only this device's activities, by backend and index.

  // docs/options.md says which views take these. A name that matches nothing is an Error.
  std::string scope =
      {};  ///< Only the passes through this scope: a name or a/b, where * is any text.
  std::size_t scope_call = 0;         ///< Only this one of those passes, counted from 1.
  std::vector<Speedup> what_if = {};  ///< The critical path predicts the time with all of these.
  std::size_t top = 10;  ///< Rows of each text table; 0 for all. CSV and JSON have all.
  std::vector<SuppliedCeiling> ceilings = {};  ///< For the roofline and the advice.
};

/// Read the command line's spellings, such as "gpu-trace", "csv" and "us". They throw Error.
GPUPROF_API View parse_view(std::string_view name);
GPUPROF_API Format parse_format(std::string_view name);
GPUPROF_API TimeUnit parse_time_unit(std::string_view name);

/// One view of a profile. It keeps the profile's data alive.
class GPUPROF_API GPUPROF_ABI Report {
 public:
  std::string text() const;
  std::string csv() const;
  std::string json() const;

  /// Streams the report row by row.
  void write(std::ostream& out, Format format) const;

 protected:
  friend class Profile;
  friend class detail::ProfileData;
  Report(std::shared_ptr<const detail::ProfileData> data, View view, ReportOptions options);

  std::shared_ptr<const detail::ProfileData> data_;
  View view_;
  ReportOptions options_;
  std::shared_ptr<const detail::Layout> layout_;
};

/// Writes text().
GPUPROF_API std::ostream& operator<<(std::ostream& out, const Report& report);

/// nvprof's summary, also as values. Rows are sorted by total time, largest first.
struct Summary : Report {
  std::vector<ActivityStats> gpu_activities;
  std::vector<ApiStats> api_calls;
  std::vector<ScopeStats> scopes;
  Completeness completeness;
  std::vector<Diagnostic> diagnostics;
  std::optional<MemoryStats> memory;               ///< Empty if allocations were not recorded.
  std::vector<ActivityStats> host_functions = {};  ///< Those that streams ran.
};

/// The scope tree, also as values: depth first, siblings in order of first use.
struct ScopeTree : Report {
  std::vector<ScopeStats> rows;
};

/// The profile's processes side by side, also as values.
struct Ranks : Report {
  std::vector<RankStats> rows;  ///< By rank.
  std::vector<Spread> spread;
  /// The position in `rows` of the one that kept its device busy longest or, without device work,
  /// ran longest. Empty if none stands out.
  std::optional<std::size_t> straggler;
};

/// The chain of host and device work that set the run's length. Totals are sorted, largest first.
struct GPUPROF_API GPUPROF_ABI CriticalPath : Report {
  std::int64_t window_ns = 0;
  Bound bound = Bound::unknown;
  std::vector<CauseTime> by_cause;
  std::vector<CauseTime> by_name;
  std::vector<ScopeTime> by_scope;
  std::vector<KernelSlack> kernels;
  std::optional<std::int64_t> predicted_ns;  ///< With ReportOptions::what_if.

  /// In order of time; their durations add up to window_ns. Each call builds a new vector.
  std::vector<Segment> segments() const;
};

/// When and why the devices were idle.
struct GPUPROF_API GPUPROF_ABI Gaps : Report {
  std::vector<Load> devices;
  std::vector<Load> queues;
  std::vector<CauseTime> idle_by_cause;  ///< It adds up to the devices' idle_ns.

  /// By device, then in order of time. Each call builds a new vector.
  std::vector<IdleGap> gaps() const;
};

/// What to change, with the most time at stake first.
struct Advice : Report {
  std::vector<Finding> findings;
};

// In the next three, kernels are sorted by time, the longest first, and scopes as in their tree.

/// How far each kernel and scope is from its device's limits.
struct Roofline : Report {
  std::vector<RooflinePoint> kernels;
  std::vector<RooflinePoint> scopes;
  std::vector<Device> devices;  ///< With the ceilings that were used.
};

struct TopDown : Report {
  std::vector<SlotBreakdown> kernels;
  std::vector<SlotBreakdown> scopes;
};

/// A row for each metric of each kernel and scope.
struct Counters : Report {
  std::vector<CounterStats> kernels;
  std::vector<CounterStats> scopes;
};

/// Counters in order of time.
struct CounterSamples : Report {
  std::vector<CounterSample> rows;
};

/// The whole run's totals, scaled from the windows of always-on mode.
struct Estimate : Report {
  std::optional<Sampling> sampling;       ///< Empty for any other profile.
  std::vector<Estimated> gpu_activities;  ///< The largest first.
  std::vector<Estimated> scopes;          ///< By path.
};

}  // namespace gpuprof
