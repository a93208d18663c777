#include "api/profile_data.hpp"

#include "analysis/timeline_builder.hpp"

namespace gpuprof::detail {

Profile ProfileData::make_profile(core::Captures windows) {
  Profile profile;
  profile.data_ = std::make_shared<ProfileData>(std::move(windows));
  return profile;
}

std::shared_ptr<const ProfileData> ProfileData::of(const Profile& profile) {
  return profile.data_ ? profile.data_ : std::make_shared<ProfileData>(core::Captures{});
}

const analysis::Timeline& ProfileData::timeline() const {
  const std::lock_guard lock(mutex_);
  if (!timeline_) timeline_ = analysis::build_timeline(windows_);
  return *timeline_;
}

void ProfileData::append(const core::Captures& more) {
  const std::lock_guard lock(mutex_);
  windows_.insert(windows_.end(), more.begin(), more.end());
  timeline_.reset();
}

}  // namespace gpuprof::detail
