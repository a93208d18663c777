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

std::shared_ptr<const ProfileData> ProfileData::of(critical_path::Excerpt excerpt) {
  const auto data = std::make_shared<ProfileData>(std::move(excerpt.stretches));
  data->is_derived_ = true;
  data->timeline_ = std::move(excerpt.timeline);
  return data;
}

std::shared_ptr<const ProfileData> ProfileData::attributed(Attribution attribution) const {
  return is_derived_ || attribution_ == attribution
             ? shared_from_this()
             : std::make_shared<ProfileData>(windows_, attribution);
}

std::shared_ptr<const ProfileData> ProfileData::of(const Profile& profile,
                                                   const ReportOptions& options) {
  const auto data = of(profile);
  if (!data->is_long()) return data->attributed(options.attribution);
  const auto choice = critical_path::Choice::of(options);
  const analysis::PartSource source = data->parts(options.attribution);
  if (!data->fits_whole()) return of(critical_path::excerpt_or_sample_of(source, choice));
  auto excerpt = choice.is_local() ? critical_path::excerpt_of(source, choice, data->bytes_ / 2)
                                   : std::nullopt;
  return excerpt ? of(std::move(*excerpt)) : data->attributed(options.attribution);
}

std::shared_ptr<const ProfileData> ProfileData::totals_of(const Profile& profile,
                                                          const ReportOptions& options) {
  // Many windows come from `+=`, perhaps with a summary after each.
  constexpr std::size_t many_windows = 16;
  const auto data = of(profile);
  const auto choice = critical_path::Choice::of(options);
  if (choice.is_whole() && options.attribution == Attribution::thread)
    return !data->fits_whole() || (data->windows_.size() >= many_windows && !data->is_derived_)
               ? data->overview()
               : data;
  if (!data->is_long()) return data->attributed(options.attribution)->filtered(options);
  const auto part = std::make_shared<ProfileData>(
      core::Captures{critical_path::chosen_totals(data->parts(options.attribution), choice)});
  part->is_part_ = true;
  return part;
}

std::shared_ptr<const ProfileData> ProfileData::events_of(const Profile& profile,
                                                          const ReportOptions& options) {
  const auto data = of(profile);
  if (!data->is_long()) return data->attributed(options.attribution)->filtered(options);
  const auto choice = critical_path::Choice::of(options);
  const bool is_sorted = !options.sort.empty() && options.sort != "start";
  if (choice.is_local() || (is_sorted && !choice.is_whole())) {
    const std::uint64_t max_bytes =
        is_sorted ? analysis::whole_run_bytes() : analysis::long_run_bytes();
    if (auto excerpt =
            critical_path::excerpt_of(data->parts(options.attribution), choice, max_bytes))
      return of(std::move(*excerpt))->filtered(options);
  }
  return is_sorted ? data->attributed(options.attribution)->filtered(options) : nullptr;
}

std::shared_ptr<const ProfileData> ProfileData::filtered(const ReportOptions& options) const {
  const analysis::Timeline& whole = timeline();
  const critical_path::Selection passes = critical_path::select_passes(whole, options);
  if (passes.is_whole() && !options.start_ns && !options.end_ns) return shared_from_this();
  if (whole.lacks_events())
    throw Error(
        "a time or a scope can be chosen only from single events, and the profile kept totals");
  return only(passes,
              critical_path::wanted_time(options.start_ns, options.end_ns, whole.duration_ns));
}

std::shared_ptr<const ProfileData> ProfileData::overview() const {
  const std::lock_guard lock(mutex_);
  if (overview_) return overview_;
  if (!sums_) sums_ = std::make_shared<analysis::ProcessTotals>();
  for (; summed_windows_ < windows_.size(); ++summed_windows_)
    sums_->add(analysis::aggregate_of(*windows_[summed_windows_], true));
  const auto totals = std::make_shared<ProfileData>(sums_->captures());
  totals->is_derived_ = true;
  return overview_ = totals;
}

std::shared_ptr<const ProfileData> ProfileData::only(const critical_path::Selection& passes,
                                                     analysis::Interval time) const {
  const auto copy = std::make_shared<ProfileData>(windows_, attribution_);
  copy->is_derived_ = copy->is_part_ = true;
  analysis::Timeline& part = copy->timeline_.emplace(timeline());
  const analysis::Interval shown = critical_path::filter_timeline(part, passes, time).shown;
  part.duration_ns = std::max<std::int64_t>(shown.length(), 0);
  part.unread_ns = 0;
  return copy;
}

std::shared_ptr<const ProfileData> ProfileData::chosen_part(const ReportOptions& options) const {
  if (is_part_ || critical_path::Choice::of(options).is_whole()) return shared_from_this();
  return is_derived_ || is_long() || timeline().lacks_events() ? nullptr : filtered(options);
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

std::shared_ptr<const collectives::JobAnalysis> ProfileData::job() const {
  const std::lock_guard lock(mutex_);
  if (!job_) job_ = std::make_shared<collectives::JobAnalysis>(collectives::analyse(windows_));
  return job_;
}

std::shared_ptr<const collectives::JobAnalysis> ProfileData::job_for(
    const ReportOptions& options) const {
  return critical_path::Choice::of(options).is_whole() && collectives::has_communication(windows_)
             ? job()
             : nullptr;
}

std::shared_ptr<const ProfileData> ProfileData::along_path(const collectives::JobAnalysis& job,
                                                           const ReportOptions& options) {
  core::Captures windows;
  using PathPart = collectives::JobAnalysis::PathPart;
  std::vector<const std::vector<PathPart>*> parts_of_window;
  std::vector<std::optional<std::uint64_t>> ranks;
  for (std::size_t process = 0; process < job.processes.size(); ++process) {
    const auto& [own, on_path] = job.processes[process];
    if (on_path.empty()) continue;
    windows.insert(windows.end(), own.begin(), own.end());
    parts_of_window.resize(windows.size(), &on_path);
    ranks.resize(windows.size(), job.ranks[process].rank);
  }
  const auto data = std::make_shared<ProfileData>(std::move(windows), options.attribution);
  if (!data->fits_whole()) return of({}, &job, options);
  const analysis::Timeline& timeline = data->timeline();
  for (std::size_t window = 0; window < timeline.windows.size(); ++window) {
    const analysis::Interval whole = timeline.spans[timeline.windows[window].span];
    const std::int64_t shift = whole.start - timeline.windows[window].monotonic_ns;
    for (const PathPart& part : *parts_of_window[window]) {
      const analysis::Interval time{std::max(part.start + shift, whole.start),
                                    std::min(part.end + shift, whole.end)};
      if (time.start < time.end)
        data->path_times_.push_back({time, part.job_start_ns + time.start - (part.start + shift)});
    }
  }
  data->ranks_of_windows_ = std::move(ranks);
  std::ranges::sort(data->path_times_, {}, &PathPart::start);
  return data;
}

std::shared_ptr<const ProfileData> ProfileData::of(const Profile& profile,
                                                   const collectives::JobAnalysis* job,
                                                   const ReportOptions& options) {
  return of(job != nullptr && job->has_matches
                ? make_profile(job->processes[job->deciding_rank].windows)
                : profile,
            options);
}

void ProfileData::to_job_times(std::vector<critical_path::Step>& steps) const {
  if (!follows_job()) return;
  for (critical_path::Step& step : steps) {
    const auto next =
        std::ranges::upper_bound(path_times_, step.start, {}, &analysis::Interval::start);
    const auto& part = next != path_times_.begin() ? *(next - 1) : *next;
    step.start += part.job_start_ns - part.start;
    step.end += part.job_start_ns - part.start;
  }
  std::ranges::stable_sort(steps, {}, &critical_path::Step::start);
  // The errors of the ranks' clocks would leave small gaps and overlaps.
  std::int64_t time = 0;
  for (critical_path::Step& step : steps) {
    const std::int64_t length = step.length();
    step.start = time;
    step.end = time += length;
  }
}

std::optional<std::uint64_t> ProfileData::rank_of(const critical_path::Step& step) const {
  const auto& windows = timeline().windows;
  const auto next = std::ranges::upper_bound(windows, step.span, {}, &analysis::WindowStarts::span);
  return step.span != analysis::no_index && next != windows.begin()
             ? ranks_of_windows_[next - windows.begin() - 1]
             : std::nullopt;
}

critical_path::Selection ProfileData::selection(const ReportOptions& options) const {
  return follows_job()
             ? critical_path::select_times(graph(), {path_times_.begin(), path_times_.end()})
             : critical_path::select(graph(), options);
}

void ProfileData::append(const core::Captures& more) {
  const std::lock_guard lock(mutex_);
  bytes_ += core::size_of(more);
  windows_.insert(windows_.end(), more.begin(), more.end());
  overview_.reset();
  job_.reset();
  graph_.reset();
  timeline_.reset();
}

std::shared_ptr<ProfileData> ProfileData::copy_to_append() const {
  const std::lock_guard lock(mutex_);
  auto copy = std::make_shared<ProfileData>(windows_);
  if (sums_) copy->sums_ = std::make_shared<analysis::ProcessTotals>(*sums_);
  copy->summed_windows_ = summed_windows_;
  return copy;
}

}  // namespace gpuprof::detail
