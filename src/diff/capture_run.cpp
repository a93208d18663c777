// A profile's scopes and kernels as rows.
#include <algorithm>
#include <array>
#include <map>
#include <numeric>
#include <set>
#include <utility>

#include "analysis/aggregate/sample_stats.hpp"
#include "analysis/aggregate/stats.hpp"
#include "analysis/timeline/work.hpp"
#include "diff/run.hpp"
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

/// The resolution of the clock, if all durations are multiples of it. Many traces have whole
/// microseconds, and some GPUs' timers tick every 1024 ns.
double tick_of(const Timeline& timeline) {
  std::int64_t divisor = 0;
  for (const DeviceOperation& operation : timeline.operations)
    divisor = std::gcd(divisor, operation.length());
  if (divisor == 0 || !timeline.facts.has(core::Fact::imported)) return divisor == 1024 ? 1024 : 0;
  return divisor % 1000 == 0 ? 1000 : divisor % 1024 == 0 ? 1024 : 0;
}

/// The calls of one scope, or whole windows.
struct Passes {
  std::uint64_t calls = 0;
  Work sum;
  std::vector<double> times;
  std::vector<double> host_times;
  std::uint64_t needing_cores = 0;

  void add(const Work& work) {
    ++calls;
    sum.operations += work.operations;
    sum.launches += work.launches;
    sum.synchronisations += work.synchronisations;
    sum.copied_bytes = add_known(sum.copied_bytes, work.copied_bytes);
    if (work.all_timed) times.push_back(static_cast<double>(work.busy_ns));
    needing_cores += work.needs_cores ? 1 : 0;
  }
};

/// The calls of one kernel, grouped by launching scope and launch configuration.
struct Calls {
  using Launch = std::array<std::uint64_t, 11>;  // scope, bytes, grid, block and global size

  std::vector<double> times;
  std::map<Launch, std::vector<double>> by_launch;
  std::uint64_t needing_cores = 0;

  void add(const Timeline& timeline, const DeviceOperation& operation) {
    const core::LaunchConfigDef& config = timeline.configs[operation.config].def;
    const Dim3 grid = config.grid.value_or(Dim3{});
    const Dim3 block = config.block.value_or(Dim3{});
    const Dim3 global = config.global_size.value_or(Dim3{});
    by_launch[{timeline.spans[operation.span].path, operation.bytes.value_or(0), grid.x, grid.y,
               grid.z, block.x, block.y, block.z, global.x, global.y, global.z}]
        .push_back(times.emplace_back(static_cast<double>(operation.length())));
    Work work;
    work.add(timeline, operation);
    needing_cores += work.needs_cores ? 1 : 0;
  }

  /// A kernel that is launched at several sizes has times far apart, and that is no noise. So each
  /// call is bounded only by the range of the calls with the same scope and configuration.
  Range range_by_launch(double median) const {
    std::vector<double> lows;
    std::vector<double> highs;
    const auto move = [&](const std::vector<double>& group) {
      const auto [least, most] = std::ranges::minmax(group);
      const Range range = range_of(group).value_or(Range{least, most});
      lows.insert(lows.end(), group.size(), range.low);
      highs.insert(highs.end(), group.size(), range.high);
    };
    std::vector<double> rare;
    for (const auto& [launch, group] : by_launch) {
      if (group.size() >= enough_samples) {
        move(group);
      } else {
        rare.insert(rare.end(), group.begin(), group.end());
      }
    }
    if (!rare.empty()) move(rare);
    return {std::min(median, median_of(lows)), std::max(median, median_of(highs))};
  }

  static std::string size_suffix(const Launch& size, Type type) {
    const auto three = [&](std::size_t at) {
      return '(' + std::to_string(size[at]) + " " + std::to_string(size[at + 1]) + " " +
             std::to_string(size[at + 2]) + ")";
    };
    if (type == Type::transfer)
      return std::string(" of ").append(std::to_string(size[1])).append(" bytes");
    const bool driver_chose = three(2) == three(5) && three(2) == "(1 1 1)" && three(8) != three(2);
    return driver_chose ? " over " + three(8) : " with " + three(2) + " by " + three(5);
  }

  /// A slowdown at one size may not move the median of all. So each size that has enough calls,
  /// and a share of the time that matters, also gets a row.
  void add_sizes(const Row& whole, std::vector<Row>& rows) const {
    std::map<Launch, std::vector<double>> by_size;
    for (const auto& [launch, group] : by_launch) {
      Launch size = launch;
      size[0] = 0;
      std::ranges::copy(group, std::back_inserter(by_size[size]));
    }
    const auto sum = [](const std::vector<double>& group) {
      return std::accumulate(group.begin(), group.end(), 0.0);
    };
    const double total = sum(times);
    for (const auto& [size, group] : by_size) {
      if (by_size.size() == 1 || group.size() < enough_samples || 20 * sum(group) < total) continue;
      Row row{.type = whole.type, .path = whole.path, .only_if_paired = true};
      for (const std::uint64_t figure : size)
        row.path.push_back(std::string(1, '\0') + std::to_string(figure));
      row.name = whole.name + size_suffix(size, whole.type);
      row.set_times(group);
      rows.push_back(std::move(row));
    }
  }

  void fill(Row& row) const {
    row.set_times(times);
    row.needs_cores = 4 * needing_cores > times.size();
    if (!row.range || by_launch.size() == 1) return;
    const Range other = range_by_launch(*row.median_ns);
    if (other.high - other.low < row.range->high - row.range->low) row.range = other;
  }
};

void add_scopes(const Timeline& timeline, Run& run) {
  const std::vector<Work> work = work_by_span(timeline);
  std::map<Index, Passes> by_path;
  for (Index index = 0; index < work.size(); ++index) {
    const Span& span = timeline.spans[index];
    // A cut scope call has only part of its work, and a graph's scope has that of many launches.
    if (span.path != root_path && (span.cut || span.carried || span.graph_only)) continue;
    by_path[span.path].add(work[index]);
    if (span.kept()) by_path[span.path].host_times.push_back(static_cast<double>(span.length()));
  }
  run.rows.front().synchronisations = each(by_path[root_path].sum.synchronisations);
  // Without any scope, the windows are the only host times there are.
  if (by_path.size() == 1) run.rows.front().add_host_row().set_times(by_path[root_path].host_times);
  for (const auto& [path, passes] : by_path) {
    if (path == root_path) continue;
    const ScopePath names = timeline.path_names(path);
    Row row{.type = Type::scope,
            .path = names,
            .name = joined(names),
            .needs_cores = 4 * passes.needing_cores > passes.calls,
            .launches = each(passes.sum.launches, passes.calls),
            .bytes = each(passes.sum.copied_bytes, passes.calls),
            .synchronisations = each(passes.sum.synchronisations, passes.calls)};
    row.set_times(passes.times);
    row.gates_on_time = passes.sum.operations != 0;
    Row& host = row.add_host_row();
    host.set_times(passes.host_times);
    host.is_brief = is_brief(
        std::accumulate(passes.host_times.begin(), passes.host_times.end(), 0.0), timeline);
    run.rows.push_back(std::move(row));
  }
}

void set_times(Row& row, const Durations& time) {
  const bool enough_for_quartiles = time.count >= min_for_quartiles;
  row.samples = time.count;
  row.median_ns = static_cast<double>(time.median_ns);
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

void add_activities(const Timeline& timeline, const Totals& totals, Run& run) {
  std::map<std::tuple<std::string_view, ActivityKind, std::string_view>, Calls> by_name;
  for (const DeviceOperation& operation : timeline.operations) {
    const LaunchConfig& config = timeline.configs[operation.config];
    if (operation.kept())
      by_name[{timeline.names[config.name], config.def.kind, timeline.names[config.backend]}].add(
          timeline, operation);
  }
  std::set<std::vector<std::string>> taken;
  std::vector<Row> sizes;
  auto total_ns = times_by_scope(totals);
  for (const ActivityStats& activity : activity_stats(totals, {})) {
    const bool is_kernel = activity.kind == ActivityKind::kernel;
    Row row{.type = is_kernel ? Type::kernel : Type::transfer,
            .path = {activity.name},
            .name = activity.name,
            .launches = is_kernel ? each(activity.calls) : std::nullopt,
            .bytes = is_copy(activity.kind) ? each(activity.bytes) : std::nullopt};
    row.total_ns = std::exchange(total_ns[activity.name], {});
    // Names alone pair the rows, so that backends can be compared, unless one run has both.
    while (!taken.insert(row.path).second) row.path.push_back(activity.backend);
    if (!timeline.lacks_events()) {
      const Calls& calls = by_name[{activity.name, activity.kind, activity.backend}];
      calls.fill(row);
      calls.add_sizes(row, sizes);
    } else if (activity.time) {
      set_times(row, *activity.time);
    }
    run.rows.push_back(std::move(row));
  }
  std::ranges::move(sizes, std::back_inserter(run.rows));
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
  const auto data = detail::ProfileData::of(profile);
  const Timeline& timeline = data->timeline();
  const Totals& totals = data->totals();
  const ScopeStats whole = figures_of(totals, Totals::whole);
  Run run{.complete = timeline.complete()};
  run.rows.push_back({.type = Type::total,
                      .name = "(total)",
                      .gates_on_time = false,
                      .launches = each(whole.kernels),
                      .bytes = each(whole.copied_bytes)});
  if (!timeline.lacks_events()) {
    add_scopes(timeline, run);
  } else {
    add_scopes_from_totals(timeline, run);
    respell_options(run.diagnostics, timeline.origin());
  }
  add_activities(timeline, totals, run);
  add_devices(timeline, totals, run);
  if (const auto& use = timeline.core_use; use && whole.operations != 0) {
    for (Row& row : run.rows) {
      row.cores = {*each(use->ran_ns, whole.operations), *each(use->waited_ns, whole.operations)};
      for (Row& host : row.host) host.cores = row.cores;
    }
  }
  const bool drops_old_events = timeline.facts.has(core::Fact::start_discarded);
  const bool sees_all_calls = timeline.sees_all_calls();
  const bool tracked_only = timeline.facts.has(core::Fact::tracked_only);
  const double tick_ns = tick_of(timeline);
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
