#include <gpuprof/profile.hpp>

#include "analysis/aggregate/stats.hpp"
#include "analysis/aggregate/streaming_aggregator.hpp"
#include "analysis/timeline/event_values.hpp"
#include "api/event_tables.hpp"
#include "base/escape.hpp"
#include "core/capture/capture_file.hpp"
#include "core/device/frameworks.hpp"
#include "report/profile_data.hpp"

namespace gpuprof {
namespace {

using analysis::Index;
using analysis::root_path;
using analysis::Timeline;
using detail::ProfileData;

/// The values of those events that pass `wanted`, in order of time.
template <class Event, class Wanted>
auto values_of(const Timeline& timeline, const std::vector<Event>& events, Wanted wanted) {
  std::vector<decltype(analysis::value_of(timeline, events[0]))> values;
  for (const Index index : analysis::in_time_order(events)) {
    if (wanted(events[index])) values.push_back(analysis::value_of(timeline, events[index]));
  }
  return values;
}

constexpr auto all = [](const auto&) { return true; };

std::string spelled(const ScopePath& path) {
  std::string text = "{";
  for (const std::string& name : path)
    text.append(text.size() > 1 ? ", " : "").append(json_string(name));
  return text + "}";
}

/// The profile with only those calls of a scope that pass `is_named`. Empty if there are none.
template <class IsNamed>
std::optional<Profile> only_calls(const Profile& profile, IsNamed is_named) {
  const auto data = ProfileData::of(profile);
  const Timeline& timeline = data->timeline();
  std::vector<Index> spans;
  for (Index index = 0; index < timeline.spans.size(); ++index) {
    if (timeline.spans[index].path != root_path && is_named(timeline, index))
      spans.push_back(index);
  }
  if (spans.empty()) return std::nullopt;
  return data->only(critical_path::select_spans(timeline, spans), {0, analysis::time_limit})
      ->profile();
}

/// For a path in which some names have their details.
std::optional<ScopeDetail> scope_with_details(const Profile& profile, const ScopePath& path) {
  ScopePath plain;
  for (const std::string& name : path) plain.emplace_back(core::without_detail(name));
  if (plain == path) return std::nullopt;
  const auto calls = only_calls(profile, [&](const Timeline& timeline, Index index) {
    if (timeline.paths[timeline.spans[index].path].depth != path.size()) return false;
    for (auto name = path.rbegin(); name != path.rend();
         ++name, index = timeline.spans[index].parent) {
      const analysis::Span& span = timeline.spans[index];
      if (*name != timeline.full_name_of(span) &&
          *name != timeline.names[timeline.paths[span.path].name])
        return false;
    }
    return true;
  });
  return calls ? std::optional(calls->scope(plain)) : std::nullopt;
}

}  // namespace

Profile Profile::load(const std::string& path) {
  return ProfileData::make_profile(core::read_capture_file(path));
}

Profile Profile::load_totals(const std::string& path) {
  return ProfileData::make_profile(analysis::read_totals(File::open_to_read(path)));
}

void Profile::save(const std::string& path) const {
  core::write_capture_file(path, ProfileData::of(*this)->windows());
}

Profile& Profile::operator+=(const Profile& other) {
  const auto added = ProfileData::of(other);
  // A sole owner appends in place, so that adding up n windows takes linear time.
  if (data_.use_count() != 1) data_ = ProfileData::of(*this)->copy_to_append();
  data_->append(added->windows());
  return *this;
}

Report Profile::trace(const ReportOptions& options) const {
  return gpu_trace(options);
}

std::vector<Activity> Profile::activities() const {
  const auto data = ProfileData::of(*this);
  return values_of(data->timeline(), data->timeline().operations, all);
}

std::vector<ApiCall> Profile::api_calls() const {
  const auto data = ProfileData::of(*this);
  return values_of(data->timeline(), data->timeline().calls, all);
}

std::vector<ScopeCall> Profile::scope_calls() const {
  const auto data = ProfileData::of(*this);
  return values_of(data->timeline(), data->timeline().spans, [](const analysis::Span& span) {
    return span.path != root_path && !span.graph_only;
  });
}

std::vector<Wait> Profile::waits() const {
  const auto data = ProfileData::of(*this);
  const Timeline& timeline = data->timeline();
  auto dependencies = timeline.dependencies;
  std::ranges::stable_sort(dependencies, {},
                           [&](const auto& wait) { return timeline.calls[wait.call].start; });
  std::vector<Wait> values;
  values.reserve(dependencies.size());
  for (const auto& dependency : dependencies)
    values.push_back(analysis::value_of(timeline, dependency));
  return values;
}

std::vector<Allocation> Profile::allocations() const {
  return analysis::allocations_in(ProfileData::of(*this)->timeline());
}

ScopeDetail Profile::scope(std::string_view name) const {
  auto rows = analysis::scope_stats(ProfileData::of(*this)->totals(), false);
  std::erase_if(rows,
                [&](const ScopeStats& row) { return row.path.empty() || row.path.back() != name; });
  // Prefer a scope that was entered to rows that only hold the nodes of a graph captured in it.
  const auto replayed = [](const ScopeStats& row) { return row.calls == 0; };
  if (!std::ranges::all_of(rows, replayed)) std::erase_if(rows, replayed);
  std::vector<ScopePath> found(rows.size());
  std::ranges::transform(rows, found.begin(), &ScopeStats::path);
  if (const std::string_view plain = core::without_detail(name); found.empty() && plain != name) {
    const auto calls = only_calls(*this, [&](const Timeline& timeline, Index index) {
      return timeline.full_name_of(timeline.spans[index]) == name;
    });
    if (calls) return calls->scope(plain);
  }
  if (found.empty()) throw Error("the profile has no scope named " + json_string(name));
  if (found.size() > 1) {
    throw Error("several scopes are named " + json_string(name) + ": give a path, such as " +
                spelled(found[0]) + " or " + spelled(found[1]));
  }
  return scope(found[0]);
}

ScopeDetail Profile::scope(const ScopePath& path) const {
  const auto data = ProfileData::of(*this);
  const Timeline& timeline = data->timeline();
  auto rows = analysis::scope_stats(data->totals(), true);
  const auto row = std::ranges::find(rows, path, &ScopeStats::path);
  if (row == rows.end() && !path.empty()) {
    if (auto detail = scope_with_details(*this, path)) return std::move(*detail);
    throw Error("the profile has no scope with the path " + spelled(path));
  }

  const std::vector<bool> is_inside = api::paths_inside(timeline, path);
  const auto inside = [&](const auto& event) { return is_inside[timeline.spans[event.span].path]; };
  return {
      row != rows.end() ? *row : analysis::figures_of(data->totals(), analysis::Totals::outside),
      values_of(timeline, timeline.operations, inside), values_of(timeline, timeline.calls, inside),
      data};
}

std::vector<Device> Profile::devices() const {
  return ProfileData::totals_of(*this)->timeline().devices;
}

std::vector<Clock> Profile::clocks() const {
  return ProfileData::totals_of(*this)->timeline().clocks;
}

std::size_t Profile::windows() const noexcept {
  return data_ ? data_->windows().size() : 0;
}

std::int64_t Profile::duration_ns() const {
  return ProfileData::totals_of(*this)->timeline().duration_ns;
}

std::optional<std::int64_t> Profile::own_cost_ns() const {
  const auto cost = analysis::own_cost_of(ProfileData::totals_of(*this)->timeline());
  return cost ? std::optional(cost->ns) : std::nullopt;
}

Completeness Profile::completeness() const {
  return ProfileData::totals_of(*this)->timeline().completeness;
}

std::vector<Diagnostic> Profile::diagnostics() const {
  return ProfileData::totals_of(*this)->timeline().diagnostics;
}

bool Profile::complete() const {
  return ProfileData::totals_of(*this)->timeline().complete();
}

}  // namespace gpuprof
