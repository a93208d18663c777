#pragma once

#include <gpuprof/error.hpp>
#include <gpuprof/exports.hpp>
#include <gpuprof/report.hpp>

#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace gpuprof {

/// A scope's figures, and all that was launched in it or in the scopes nested in it.
struct ScopeDetail : ScopeStats {
  std::vector<Activity> activities;
  std::vector<ApiCall> api_calls;
  /// The profile that it came from, for the predicates of expect.hpp.
  std::shared_ptr<const detail::ProfileData> source = nullptr;
};

/// What one or more windows recorded. Copies are cheap, and const calls are safe from any thread.
class GPUPROF_API GPUPROF_ABI Profile {
 public:
  /// A profile of no windows, to add others to.
  Profile() noexcept = default;

  /// Reads a capture file. Damage becomes a diagnostic; Error is thrown if nothing is readable.
  static Profile load(const std::string& path);

  /// The same, but keeps only totals, as Options::summary_only does. It reads a recorded file in
  /// parts, in bounded memory if that was streamed. The windows of one process become one.
  static Profile load_totals(const std::string& path);

  /// Writes a capture file. If it throws Error, an existing file is as it was.
  void save(const std::string& path) const;

  /// Writes the profile for a viewer. If it throws Error, an existing file is as it was.
  void export_to(const std::string& path, ExportFormat format,
                 const ExportOptions& options = {}) const;
  void export_to(std::ostream& out, ExportFormat format, const ExportOptions& options = {}) const;

  /// Appends the other profile's windows, without the gap between them.
  Profile& operator+=(const Profile& other);

  Summary summary(const ReportOptions& options = {}) const;
  /// nvprof's GPU trace; gpu_trace is the same view.
  Report trace(const ReportOptions& options = {}) const;
  Report gpu_trace(const ReportOptions& options = {}) const;
  Report api_trace(const ReportOptions& options = {}) const;
  ScopeTree scopes(const ReportOptions& options = {}) const;
  StepReport steps(const ReportOptions& options = {}) const;
  StackReport stacks(const ReportOptions& options = {}) const;
  SourceReport source(const ReportOptions& options = {}) const;
  Ranks ranks(const ReportOptions& options = {}) const;
  CollectiveReport collectives(const ReportOptions& options = {}) const;
  CriticalPath critical_path(const ReportOptions& options = {}) const;
  Gaps gaps(const ReportOptions& options = {}) const;
  Advice advice(const ReportOptions& options = {}) const;
  Roofline roofline(const ReportOptions& options = {}) const;
  TopDown top_down(const ReportOptions& options = {}) const;
  Counters counters(const ReportOptions& options = {}) const;
  CounterSamples samples(const ReportOptions& options = {}) const;
  Estimate estimate(const ReportOptions& options = {}) const;
  Report report(View view, const ReportOptions& options = {}) const;

  /// Replays the dependencies with all the speed-ups at once. Throws Error for an unknown name.
  Prediction what_if(const std::vector<Speedup>& speedups, const ReportOptions& options = {}) const;

  /// Every event of one sort, in order of time. Each call builds a new vector.
  std::vector<Activity> activities() const;
  std::vector<ApiCall> api_calls() const;
  std::vector<ScopeCall> scope_calls() const;
  std::vector<Wait> waits() const;
  std::vector<Allocation> allocations() const;

  /// The scope of this name, at any depth. Throws Error if no path, or more than one, ends in it.
  /// A name with its detail, such as "ProfilerStep#5", gives only the calls that have that detail.
  ScopeDetail scope(std::string_view name) const;
  /// The scope with exactly this path; the empty path is the work in no scope. Throws Error.
  ScopeDetail scope(const ScopePath& path) const;
  ScopeDetail scope(std::initializer_list<std::string> path) const {
    return scope(ScopePath(path));
  }

  std::vector<Device> devices() const;
  std::vector<Clock> clocks() const;
  std::size_t windows() const noexcept;
  /// The windows' summed length.
  std::int64_t duration_ns() const;
  /// About how much host time recording added inside the windows, from the number of events. Empty
  /// for another tool's trace.
  std::optional<std::int64_t> own_cost_ns() const;

  Completeness completeness() const;
  std::vector<Diagnostic> diagnostics() const;
  /// True if every event was kept, and no diagnostic is a warning or an error.
  bool complete() const;

 private:
  friend class detail::ProfileData;
  std::shared_ptr<detail::ProfileData> data_;
};

inline Profile operator+(Profile a, const Profile& b) {
  a += b;
  return a;
}

}  // namespace gpuprof
