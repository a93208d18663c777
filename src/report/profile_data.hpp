#pragma once

#include <gpuprof/profile.hpp>

#include <mutex>
#include <optional>

#include "analysis/critical_path/graph.hpp"
#include "analysis/timeline/timeline.hpp"
#include "core/capture/capture.hpp"

namespace gpuprof::detail {

/// What copies of a Profile share: the captures, and the timeline once someone has asked for it.
class GPUPROF_API ProfileData {
 public:
  explicit ProfileData(core::Captures windows) : windows_(std::move(windows)) {}

  static Profile make_profile(core::Captures windows);

  /// The data of a profile, also of a default-constructed one.
  static std::shared_ptr<const ProfileData> of(const Profile& profile);

  const core::Captures& windows() const { return windows_; }
  const analysis::Timeline& timeline() const;
  const analysis::Totals& totals() const { return timeline().totals; }
  const critical_path::Graph& graph() const;

  /// Only for a sole owner.
  void append(const core::Captures& more);

 private:
  core::Captures windows_;
  mutable std::mutex mutex_;
  mutable std::optional<analysis::Timeline> timeline_;
  mutable std::optional<critical_path::Graph> graph_;
};

}  // namespace gpuprof::detail
