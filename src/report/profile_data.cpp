#include "report/profile_data.hpp"

#include "analysis/critical_path/filter.hpp"
#include "analysis/timeline/timeline_builder.hpp"

namespace gpuprof::detail {

Profile ProfileData::make_profile(core::Captures windows) {
  Profile profile;
  profile.data_ = std::make_shared<ProfileData>(std::move(windows));
  return profile;
}

std::shared_ptr<const ProfileData> ProfileData::of(const Profile& profile) {
  return profile.data_ ? profile.data_ : std::make_shared<ProfileData>(core::Captures{});
}

std::shared_ptr<const ProfileData> ProfileData::of(const Profile& profile,
                                                   const ReportOptions& options) {
  auto data = of(profile);
  return data->attribution_ == options.attribution
             ? data
             : std::make_shared<ProfileData>(data->windows_, options.attribution);
}

std::shared_ptr<const ProfileData> ProfileData::filtered(const Profile& profile,
                                                         const ReportOptions& options) {
  auto data = of(profile, options);
  const analysis::Timeline& timeline = data->timeline();
  const critical_path::Selection passes = critical_path::select_passes(timeline, options);
  if (passes.is_whole() && !options.start_ns && !options.end_ns) return data;
  if (timeline.lacks_events())
    throw Error(
        "a time or a scope can be chosen only from single events, and the profile kept totals");
  return data->only(
      passes, critical_path::wanted_time(options.start_ns, options.end_ns, timeline.duration_ns));
}

std::shared_ptr<const ProfileData> ProfileData::only(const critical_path::Selection& passes,
                                                     analysis::Interval time) const {
  const auto copy = std::make_shared<ProfileData>(windows_, attribution_);
  analysis::Timeline& part = copy->timeline_.emplace(timeline());
  const analysis::Interval shown = critical_path::filter_timeline(part, passes, time).shown;
  part.duration_ns = std::max<std::int64_t>(shown.length(), 0);
  return copy;
}

Profile ProfileData::profile() const {
  Profile sharing;
  // Profile changes its data only when it is the sole owner, and here it is not.
  sharing.data_ = std::const_pointer_cast<ProfileData>(shared_from_this());
  return sharing;
}

Report ProfileData::report(View view, const ReportOptions& options,
                           std::function<report::Document()> make_document) const {
  Report made(shared_from_this(), view, options);
  made.layout_ = std::make_shared<const Layout>(Layout{std::move(make_document)});
  return made;
}

const analysis::Timeline& ProfileData::timeline() const {
  const std::lock_guard lock(mutex_);
  if (!timeline_) timeline_ = analysis::build_timeline(windows_, attribution_);
  return *timeline_;
}

const critical_path::Graph& ProfileData::graph() const {
  const analysis::Timeline& joined = timeline();
  const std::lock_guard lock(mutex_);
  if (!graph_) graph_.emplace(critical_path::build_graph(joined));
  return *graph_;
}

void ProfileData::append(const core::Captures& more) {
  const std::lock_guard lock(mutex_);
  windows_.insert(windows_.end(), more.begin(), more.end());
  graph_.reset();
  timeline_.reset();
}

}  // namespace gpuprof::detail
