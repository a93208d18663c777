// Views of a profile as text, CSV and JSON. The output depends on no locale.
#pragma once

#include <gpuprof/causes.hpp>
#include <gpuprof/collectives.hpp>
#include <gpuprof/counters.hpp>
#include <gpuprof/diagnostic.hpp>
#include <gpuprof/source_lines.hpp>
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
  estimate,
  steps,
  stacks,
  source,
  collectives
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

/// How text shows kernel names. `automatic` shortens them only to fit a width.
enum class KernelNames { automatic, shortened, full };

/// Which scope gets the work that a thread launches while it is in none of its own.
enum class Attribution {
  thread,  ///< None, unless the thread is a framework's worker, such as PyTorch's autograd thread.
  time,    ///< The latest scope or range to begin among those that are open then, on any thread.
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
  /// Rows of each text table; 0 for all. CSV and JSON have all. The default limits only the
  /// analyses, and leaves the summary, the traces, the scopes and the steps whole.
  std::size_t top = 10;
  std::vector<SuppliedCeiling> ceilings = {};  ///< For the roofline and the advice.
  bool top_is_explicit = false;  ///< A `top` of 10 limits those too, as any other number does.
  /// Only what overlaps this time, which counts from the start of the profile.
  std::optional<std::int64_t> start_ns = std::nullopt;
  std::optional<std::int64_t> end_ns = std::nullopt;
  std::size_t depth = 0;  ///< Levels of scopes to list; 0 for all.
  std::string sort = {};  ///< A key such as "calls"; docs/reports.md lists each view's.
  bool flat = false;      ///< The scopes view adds scopes up by name.
  KernelNames names = KernelNames::automatic;
  /// The columns that text must fit; 0 for any number. By default it is the terminal's width when
  /// writing to a std::cout or std::cerr that is one, and otherwise 0.
  std::optional<std::size_t> width = std::nullopt;
  Attribution attribution = Attribution::thread;
  bool library_frames = false;  ///< The tree of stacks also shows frames that are not the user's.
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
  std::vector<FlatScope> flat = {};  ///< With ReportOptions::flat: the most device time first.
};

/// The passes through the repeating scope, or through ReportOptions::scope.
struct StepReport : Report {
  std::string step_scope;  ///< As ReportOptions::scope takes it. Empty if no scope repeats.
  std::vector<StepStats> rows;
  std::optional<std::int64_t> median_step_ns;  ///< Without the warm-up.
  /// Of the slowest step and, if that is in the warm-up, of the slowest outlier.
  std::vector<StepDifference> differences;
};

/// Device work, waits and allocations by the code that caused them, the most device time first.
struct StackReport : Report {
  std::vector<CallSite> call_sites;
  std::vector<StackTotals> stacks;
};

/// The PC samples of each kernel, by line of source.
struct SourceReport : Report {
  std::vector<SampledKernel> kernels;  ///< The most samples first.
  std::vector<SampledLine> lines;  ///< In the order of their kernels, then the most samples first.
};

/// The profile's processes side by side, also as values.
struct Ranks : Report {
  std::vector<RankStats> rows;  ///< By rank.
  std::vector<Spread> spread;
  /// The position in `rows` of the one that the others wait for in collectives. Without those, it
  /// is the one that kept its device busy longest or ran longest. Empty if none stands out.
  std::optional<std::size_t> straggler;
};

/// What the ranks of a job exchanged, and who waited for whom.
struct CollectiveReport : Report {
  std::vector<CollectiveStats> rows;  ///< The most time first.
  std::vector<RankCommunication> ranks;
  std::optional<Straggler> straggler;
  std::vector<RankSegment> critical_path;  ///< In order of time. Empty for a single rank.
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
  std::optional<SteadyState> steady_state = std::nullopt;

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
  std::optional<SteadyState> steady_state = std::nullopt;  ///< If set, each finding has a phase.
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
