// A profile's scopes and kernels as rows.
#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <utility>

#include "analysis/aggregate/stats.hpp"
#include "diff/call_times.hpp"
#include "report/profile_data.hpp"

namespace gpuprof::diffing {
namespace {

using namespace analysis;
using Type = DiffRow::Type;

std::optional<double> each(std::optional<std::uint64_t> count, std::uint64_t calls = 1) {
  if (!count) return std::nullopt;
  return static_cast<double>(*count) / static_cast<double>(calls);
}

bool is_brief(double total_ns, const Timeline& timeline) {
  return 100 * total_ns < static_cast<double>(timeline.duration_ns);
}

/// The resolution of the clock, if all durations are multiples of `divisor`. Many traces have whole
/// microseconds, and some GPUs' timers tick every 1024 ns.
double tick_of(std::int64_t divisor, const Timeline& timeline) {
  if (divisor == 0 || !timeline.facts.has(core::Fact::imported)) return divisor == 1024 ? 1024 : 0;
  return divisor % 1000 == 0 ? 1000 : divisor % 1024 == 0 ? 1024 : 0;
}

/// A sample gives the scatter, and the totals give the median and the count.
void correct_sample(Row& row, const std::optional<Durations>& all) {
  if (!all || !row.median_ns || row.samples == all->count) return;
  row.samples = all->count;
  row.median_ns = static_cast<double>(all->median_ns);
  if (row.range)
    row.range = {std::min(row.range->low, *row.median_ns),
                 std::max(row.range->high, *row.median_ns)};
}

void add_scopes(const Timeline& timeline, const CallTimes& times, Run& run) {
  const Passes& windows = times.scopes.front();
  run.rows.front().synchronisations = each(windows.sum.synchronisations);
  std::map<ScopePath, ScopeStats> totals;
  for (ScopeStats& scope :
       times.is_sampled ? scope_stats(timeline.totals, false) : std::vector<ScopeStats>())
    totals.emplace(scope.path, std::move(scope));
  for (const Passes& passes : std::span(times.scopes).subspan(1)) {
    if (passes.calls == 0) continue;
    Row row{.type = Type::scope,
            .path = passes.path,
            .name = joined(passes.path),
            .tally = Tally{static_cast<double>(passes.calls), passes.total_size},
            .needs_cores = 4 * passes.needing_cores > passes.calls,
            .launches = each(passes.sum.launches, passes.calls),
            .bytes = each(passes.sum.copied_bytes, passes.calls),
            .synchronisations = each(passes.sum.synchronisations, passes.calls)};
    row.set_times(passes.times);
    row.gates_on_time = passes.sum.operations != 0;
    Row& host = row.add_host_row();
    host.set_times(passes.host_times);
    host.is_brief =
        is_brief(std::accumulate(passes.host_times.begin(), passes.host_times.end(), 0.0) /
                     std::min(passes.sampled_share, 1.0),
                 timeline);
    if (passes.sampled_share < 1) {
      correct_sample(row, totals[passes.path].gpu_busy_per_call);
      correct_sample(host, totals[passes.path].host_per_call);
    }
    run.rows.push_back(std::move(row));
  }
  // Without any scope, the windows are the only host times there are.
  if (run.rows.size() == 1) run.rows.front().add_host_row().set_times(windows.host_times);
}

void set_times(Row& row, const Durations& time) {
  const bool enough_for_quartiles = time.count >= min_for_quartiles;
  row.samples = time.count;
  row.median_ns = static_cast<double>(time.median_ns);
  row.mean_ns = static_cast<double>(time.total_ns) / static_cast<double>(time.count);
  row.fingerprint = static_cast<std::size_t>(time.total_ns);
  if (time.count < min_samples) return;
  row.range = {static_cast<double>(enough_for_quartiles ? time.p25_ns : time.min_ns),
               static_cast<double>(enough_for_quartiles ? time.p75_ns : time.max_ns)};
}

void add_scopes_from_totals(const Timeline& timeline, Run& run) {
  for (const ScopeStats& scope : scope_stats(timeline.totals, false)) {
    if (scope.path.empty() || scope.calls == 0) continue;
    Row row{.type = Type::scope,
            .path = scope.path,
            .name = joined(scope.path),
            .tally = Tally{static_cast<double>(scope.calls), each(scope.copied_bytes).value_or(0)},
            .gates_on_time = scope.operations != 0 && scope.gpu_busy_per_call,
            .launches = each(scope.kernels, scope.calls),
            .bytes = each(scope.copied_bytes, scope.calls)};
    if (scope.gpu_busy_per_call) set_times(row, *scope.gpu_busy_per_call);
    if (scope.host_per_call) {
      set_times(row.add_host_row(), *scope.host_per_call);
      row.host.back().is_brief =
          is_brief(static_cast<double>(scope.host_per_call->total_ns), timeline);
    }
    run.rows.push_back(std::move(row));
  }
  run.diagnostics.push_back({"summary_only", Severity::info, "core",
                             "Only totals were kept, so synchronisations are not known.",
                             "Record without Options::summary_only."});
}

/// Each activity's device time by its name, and then by the scope that launched it.
std::map<std::string, std::map<ScopePath, double>> times_by_scope(const Totals& totals) {
  std::map<std::string, std::map<ScopePath, double>> times;
  for (const ScopeStats& scope : scope_stats(totals, true)) {
    for (const ActivityStats& own : scope.own_activities)
      times[own.name][scope.path] += static_cast<double>(own.time.value_or(Durations{}).total_ns);
  }
  return times;
}

/// `times` is null if only totals were kept.
void add_activities(CallTimes* times, const Totals& totals, Run& run) {
  std::set<std::vector<std::string>> taken;
  std::vector<Row> sizes;
  auto total_ns = times_by_scope(totals);
  for (const ActivityStats& activity : activity_stats(totals, {})) {
    const bool is_kernel = activity.kind == ActivityKind::kernel;
    Row row{.type = is_kernel ? Type::kernel : Type::transfer,
            .path = {activity.name},
            .name = activity.name,
            .kernel_name = is_kernel ? activity.name : "",
            .tally = Tally{static_cast<double>(activity.calls), each(activity.bytes).value_or(0)},
            .launches = is_kernel ? each(activity.calls) : std::nullopt,
            .bytes = is_copy(activity.kind) ? each(activity.bytes) : std::nullopt};
    row.total_ns = std::exchange(total_ns[activity.name], {});
    // Names alone pair the rows, so that backends can be compared, unless one run has both.
    while (!taken.insert(row.path).second) row.path.push_back(activity.backend);
    if (times != nullptr) {
      const Calls& calls = times->kernels[{activity.name, activity.kind, activity.backend}];
      calls.fill(row);
      row.tally->size = calls.total_size;
      if (calls.sampled_share < 1) correct_sample(row, activity.time);
      calls.add_sizes(row, sizes);
    } else if (activity.time) {
      set_times(row, *activity.time);
    }
    run.rows.push_back(std::move(row));
  }
  std::ranges::move(sizes, std::back_inserter(run.rows));
}

/// Tells each row about the run's step. That is the outermost repeated scope, and of several the
/// one with the most device time.
void mark_step(Run& run) {
  const auto rank = [](const Row& row) {
    const bool repeats = row.type == Type::scope && row.gates_on_time && row.samples >= min_samples;
    return std::tuple(repeats, -std::ssize(row.path),
                      row.mean_ns.value_or(0) * static_cast<double>(row.samples));
  };
  const Row& step = *std::ranges::max_element(run.rows, {}, rank);
  if (!std::get<0>(rank(step))) return;
  const auto is_within = [&](const ScopePath& path) {
    return path.size() >= step.path.size() &&
           std::equal(step.path.begin(), step.path.end(), path.begin());
  };
  for (Row& row : run.rows) {
    if (!row.tally) continue;
    row.tally->step = step.name;
    row.tally->steps = step.tally->calls;
    row.tally->is_within_step =
        row.type == Type::scope
            ? is_within(row.path)
            : std::ranges::all_of(row.total_ns, [&](auto& in) { return is_within(in.first); });
  }
}

void add_devices(const Timeline& timeline, const Totals& totals, Run& run) {
  std::set<std::pair<std::string_view, std::uint64_t>> used;
  for (const Totals::Scope& scope : totals.scopes) {
    for (const auto& [key, row] : scope.own) used.emplace(totals.names[key.backend], key.device);
  }
  for (const Device& device : timeline.devices) {
    if (used.contains({device.backend, device.index})) add_device(run.devices, device);
  }
}

}  // namespace

Run run_of(const Profile& profile) {
  const auto events = detail::ProfileData::of(profile);
  const auto data = events->is_long() ? events->overview() : events;
  const Timeline& timeline = data->timeline();
  const Totals& totals = data->totals();
  CallTimes times = events->is_long() ? CallTimes(totals) : CallTimes();
  bool has_events = events->is_long() || !timeline.lacks_events();
  if (events->is_long()) {
    critical_path::for_each_chosen_part(events->parts(Attribution::thread), {},
                                        [&](const critical_path::ChosenPart& part) {
                                          times.add(part.timeline, &part);
                                          return has_events = !part.timeline.lacks_events();
                                        });
  } else {
    times.add(timeline, nullptr);
  }
  const ScopeStats whole = figures_of(totals, Totals::whole);
  Run run{.complete = timeline.complete()};
  run.rows.push_back({.type = Type::total,
                      .name = "(total)",
                      .gates_on_time = false,
                      .launches = each(whole.kernels),
                      .bytes = each(whole.copied_bytes)});
  if (has_events) {
    add_scopes(timeline, times, run);
  } else {
    add_scopes_from_totals(timeline, run);
    respell_options(run.diagnostics, timeline.origin());
  }
  add_activities(has_events ? &times : nullptr, totals, run);
  mark_step(run);
  add_devices(timeline, totals, run);
  if (const auto& use = times.core_use; use && whole.operations != 0) {
    for (Row& row : run.rows) {
      row.cores = {*each(use->ran_ns, whole.operations), *each(use->waited_ns, whole.operations)};
      for (Row& host : row.host) host.cores = row.cores;
    }
  }
  const bool drops_old_events = timeline.facts.has(core::Fact::start_discarded);
  const bool sees_all_calls = timeline.sees_all_calls();
  const bool tracked_only = timeline.facts.has(core::Fact::tracked_only);
  const double tick_ns = tick_of(times.divisor_ns, timeline);
  for (Row& row : run.rows) {
    row.tick_ns = tick_ns;
    if (drops_old_events && row.type != Type::scope)
      row.launches = row.bytes = row.synchronisations = std::nullopt;
    if (tracked_only) row.bytes = std::nullopt;
    if (!sees_all_calls) row.synchronisations = std::nullopt;
  }
  for (const Diagnostic& diagnostic : timeline.diagnostics) {
    if (diagnostic.severity != Severity::info || diagnostic.code == "flight_recorder")
      run.diagnostics.push_back(diagnostic);
  }
  return run;
}

}  // namespace gpuprof::diffing
