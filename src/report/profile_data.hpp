#pragma once

#include <gpuprof/profile.hpp>

#include <mutex>
#include <optional>

#include "analysis/aggregate/streaming_aggregator.hpp"
#include "analysis/collectives/analyse.hpp"
#include "analysis/critical_path/excerpts.hpp"
#include "analysis/critical_path/walk.hpp"
#include "analysis/timeline/memory_budget.hpp"
#include "report/render/table.hpp"

namespace gpuprof::detail {

/// Holds the results of a view's analysis, so that writing the view does not repeat it. A document
/// caches rows as it is read, so each write makes its own.
struct Layout {
  std::function<report::Document()> make_document;
};

/// What copies of a Profile share: the captures, and the timeline once someone has asked for it.
class GPUPROF_API ProfileData : public std::enable_shared_from_this<ProfileData> {
 public:
  explicit ProfileData(core::Captures windows, Attribution attribution = Attribution::thread)
      : windows_(std::move(windows)), bytes_(core::size_of(windows_)), attribution_(attribution) {}

  static Profile make_profile(core::Captures windows);

  /// The data of a profile, also of a default-constructed one.
  static std::shared_ptr<const ProfileData> of(const Profile& profile);

  /// What an analysis of events needs: the same with the options' attribution or, of a long
  /// profile, an excerpt or a sample.
  static std::shared_ptr<const ProfileData> of(const Profile& profile,
                                               const ReportOptions& options);

  /// What a view of totals needs, cut down to the options' scope and time. It may lack events.
  /// Throws Error if the scope or the time is not there, as the next does.
  static std::shared_ptr<const ProfileData> totals_of(const Profile& profile,
                                                      const ReportOptions& options = {});

  /// The chosen events. Null if they are so many that they should be read in parts.
  static std::shared_ptr<const ProfileData> events_of(const Profile& profile,
                                                      const ReportOptions& options);

  static std::shared_ptr<const ProfileData> of(critical_path::Excerpt excerpt);

  /// Whether to read it in parts where that is possible.
  bool is_long() const { return !is_derived_ && bytes_ > analysis::long_run_bytes(); }
  analysis::PartSource parts(Attribution attribution) const { return {windows_, attribution}; }

  /// The same profile with only totals. After `append`, it reads only the new windows.
  std::shared_ptr<const ProfileData> overview() const;

  /// A copy with only these passes and this time, for reports. Its windows() are still whole.
  std::shared_ptr<const ProfileData> only(const critical_path::Selection& passes,
                                          analysis::Interval time) const;

  /// The same for what the options choose, unless this already is such a part. Null if the events
  /// for that are not at hand.
  std::shared_ptr<const ProfileData> chosen_part(const ReportOptions& options) const;

  /// A profile that shares this data.
  Profile profile() const;

  /// `make_document` may refer to the timeline, which the report keeps alive.
  Report report(View view, const ReportOptions& options,
                std::function<report::Document()> make_document) const;

  const core::Captures& windows() const { return windows_; }
  const analysis::Timeline& timeline() const;
  const analysis::Totals& totals() const { return timeline().totals; }
  const critical_path::Graph& graph() const;
  /// The collectives of all its processes.
  std::shared_ptr<const collectives::JobAnalysis> job() const;
  /// The same if they have any and the options choose no part of the profile, and otherwise null.
  std::shared_ptr<const collectives::JobAnalysis> job_for(const ReportOptions& options) const;

  /// What `of` gives for the deciding rank alone if the job's ranks wait for each other.
  static std::shared_ptr<const ProfileData> of(const Profile& profile,
                                               const collectives::JobAnalysis* job,
                                               const ReportOptions& options);
  /// The ranks on a job's critical path or, if they are too large, only the deciding one.
  static std::shared_ptr<const ProfileData> along_path(const collectives::JobAnalysis& job,
                                                       const ReportOptions& options);
  /// What the options choose or, of those ranks, their parts of that path.
  critical_path::Selection selection(const ReportOptions& options) const;
  /// Moves the steps of such a path to the times of the job, and sorts them.
  void to_job_times(std::vector<critical_path::Step>& steps) const;
  /// The rank in which a step of that path lies.
  std::optional<std::uint64_t> rank_of(const critical_path::Step& step) const;
  bool follows_job() const { return !path_times_.empty(); }

  /// Call this only while no other profile or report shares the data.
  void append(const core::Captures& more);
  /// The same data, without the timeline.
  std::shared_ptr<ProfileData> copy_to_append() const;

 private:
  std::shared_ptr<const ProfileData> attributed(Attribution attribution) const;
  std::shared_ptr<const ProfileData> filtered(const ReportOptions& options) const;
  bool fits_whole() const { return is_derived_ || bytes_ <= analysis::whole_run_bytes(); }

  core::Captures windows_;
  std::uint64_t bytes_;
  Attribution attribution_;
  bool is_derived_ = false;  // its timeline is not simply that of its windows
  bool is_part_ = false;     // a scope or a time has been chosen from it
  std::vector<collectives::JobAnalysis::PathPart> path_times_;  // sorted, on the timeline
  std::vector<std::optional<std::uint64_t>> ranks_of_windows_;
  mutable std::mutex mutex_;
  mutable std::optional<analysis::Timeline> timeline_;
  mutable std::optional<critical_path::Graph> graph_;
  mutable std::shared_ptr<analysis::ProcessTotals> sums_;
  mutable std::shared_ptr<const collectives::JobAnalysis> job_;
  mutable std::size_t summed_windows_ = 0;
  mutable std::shared_ptr<const ProfileData> overview_;
};

}  // namespace gpuprof::detail
