#pragma once

#include <gpuprof/profile.hpp>

#include <mutex>
#include <optional>

#include "analysis/critical_path/graph.hpp"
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
  explicit ProfileData(core::Captures windows) : windows_(std::move(windows)) {}

  static Profile make_profile(core::Captures windows);

  /// The data of a profile, also of a default-constructed one.
  static std::shared_ptr<const ProfileData> of(const Profile& profile);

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
  mutable std::mutex mutex_;
  mutable std::optional<analysis::Timeline> timeline_;
  mutable std::optional<critical_path::Graph> graph_;
};

}  // namespace gpuprof::detail
