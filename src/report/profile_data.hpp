#pragma once

#include <gpuprof/profile.hpp>

#include <mutex>
#include <optional>

#include "analysis/critical_path/selection.hpp"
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
      : windows_(std::move(windows)), attribution_(attribution) {}

  static Profile make_profile(core::Captures windows);

  /// The data of a profile, also of a default-constructed one.
  static std::shared_ptr<const ProfileData> of(const Profile& profile);

  /// The same with the options' attribution.
  static std::shared_ptr<const ProfileData> of(const Profile& profile,
                                               const ReportOptions& options);

  /// The same, cut down to the options' scope and time. Throws Error if those are not there.
  static std::shared_ptr<const ProfileData> filtered(const Profile& profile,
                                                     const ReportOptions& options);

  /// A copy with only these passes and this time, for reports. Its windows() are still whole.
  std::shared_ptr<const ProfileData> only(const critical_path::Selection& passes,
                                          analysis::Interval time) const;

  /// A profile that shares this data.
  Profile profile() const;

  /// `make_document` may refer to the timeline, which the report keeps alive.
  Report report(View view, const ReportOptions& options,
                std::function<report::Document()> make_document) const;

  const core::Captures& windows() const { return windows_; }
  const analysis::Timeline& timeline() const;
  const analysis::Totals& totals() const { return timeline().totals; }
  const critical_path::Graph& graph() const;

  /// Call this only while no other profile or report shares the data.
  void append(const core::Captures& more);

 private:
  core::Captures windows_;
  Attribution attribution_;
  mutable std::mutex mutex_;
  mutable std::optional<analysis::Timeline> timeline_;
  mutable std::optional<critical_path::Graph> graph_;
};

}  // namespace gpuprof::detail
