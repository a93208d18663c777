// The times of single scope calls and launches, which a comparison needs beyond the totals.
#pragma once

#include <algorithm>
#include <array>
#include <map>
#include <numeric>
#include <random>

#include "analysis/aggregate/sample_stats.hpp"
#include "analysis/aggregate/stats.hpp"
#include "analysis/critical_path/part_filter.hpp"
#include "analysis/timeline/event_values.hpp"
#include "analysis/timeline/work.hpp"
#include "diff/run.hpp"

namespace gpuprof::diffing {

using namespace analysis;

/// The bytes that an operation copied or filled, or the threads that it launched. 0 if not known.
inline double size_of(const Timeline& timeline, const DeviceOperation& operation) {
  const auto volume = [](Dim3 size) {
    return static_cast<double>(size.x) * static_cast<double>(size.y) * static_cast<double>(size.z);
  };
  const core::LaunchConfigDef& config = timeline.configs[operation.config].def;
  if (config.kind != ActivityKind::kernel) return static_cast<double>(operation.bytes.value_or(0));
  if (config.global_size) return volume(*config.global_size);
  return config.grid ? volume(*config.grid) * volume(config.block.value_or(Dim3{})) : 0;
}

/// The calls of one scope, or whole windows.
struct Passes {
  ScopePath path;
  double sampled_share = 1;  // of the calls, whose times are kept
  std::uint64_t calls = 0;
  Work sum;
  double total_size = 0;  // of all the operations, also those of nested scopes
  std::vector<double> times;
  std::vector<double> host_times;
  std::uint64_t needing_cores = 0;

  void add(const Work& work, std::optional<std::int64_t> host_ns, bool is_sampled) {
    ++calls;
    sum.operations += work.operations;
    sum.launches += work.launches;
    sum.synchronisations += work.synchronisations;
    sum.copied_bytes = add_known(sum.copied_bytes, work.copied_bytes);
    if (work.all_timed && is_sampled) times.push_back(static_cast<double>(work.busy_ns));
    if (host_ns && is_sampled) host_times.push_back(static_cast<double>(*host_ns));
    needing_cores += work.needs_cores ? 1 : 0;
  }
};

/// The calls of one kernel, grouped by launching scope and launch configuration.
struct Calls {
  using Launch = std::array<std::uint64_t, 11>;  // scope, bytes, grid, block and global size

  double sampled_share = 1;
  double total_size = 0;  // of all the calls, sampled or not
  std::vector<double> times;
  std::map<Launch, std::vector<double>> by_launch;
  std::uint64_t needing_cores = 0;

  void add(const Timeline& timeline, const DeviceOperation& operation, std::uint64_t scope) {
    const core::LaunchConfigDef& config = timeline.configs[operation.config].def;
    const Dim3 grid = config.grid.value_or(config.global_size ? Dim3{} : Dim3{0, 0, 0});
    const Dim3 block = config.block.value_or(Dim3{});
    const Dim3 global = config.global_size.value_or(Dim3{});
    by_launch[{scope, operation.bytes.value_or(0), grid.x, grid.y, grid.z, block.x, block.y,
               block.z, global.x, global.y, global.z}]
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

  static std::string size_suffix(const Launch& size, DiffRow::Type type) {
    const auto three = [&](std::size_t at) {
      return '(' + std::to_string(size[at]) + " " + std::to_string(size[at + 1]) + " " +
             std::to_string(size[at + 2]) + ")";
    };
    if (size[type == DiffRow::Type::transfer ? 1 : 2] == 0) return " of unknown size";
    if (type == DiffRow::Type::transfer)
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
      row.kernel_name = whole.kernel_name;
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

/// The times of single calls, from a whole timeline or from one part after another.
class CallTimes {
 public:
  using Kernel = std::tuple<std::string, ActivityKind, std::string>;  // its name, kind and backend

  CallTimes() = default;

  /// For a long run: it keeps a random sample of each row's times, and only rows that `totals` has.
  explicit CallTimes(const Totals& totals) : is_sampled(true) {
    constexpr double kept_calls = 1 << 14;
    for (const ScopeStats& scope : scope_stats(totals, false)) {
      if (!scope.path.empty())
        scopes[add_scope(scope.path)].sampled_share =
            kept_calls / static_cast<double>(scope.calls + 1);
    }
    for (const ActivityStats& row : activity_stats(totals, {}))
      kernels[{row.name, row.kind, row.backend}].sampled_share =
          kept_calls / static_cast<double>(row.calls + 1);
  }

  /// `part` is null for a whole timeline.
  void add(const Timeline& timeline, const critical_path::ChosenPart* part) {
    std::vector<Index> scope_of_path{0};
    for (Index path = root_path + 1; path < timeline.paths.size(); ++path) {
      const ScopePath names = timeline.path_names(path);
      scope_of_path.push_back(is_sampled && !by_path_.contains(names) ? no_index
                                                                      : add_scope(names));
    }
    add_scope_calls(timeline, part, scope_of_path);
    std::vector<Calls*> of_config;
    for (const LaunchConfig& config : timeline.configs) {
      const Kernel key{timeline.names[config.name], config.def.kind,
                       timeline.names[config.backend]};
      of_config.push_back(is_sampled && !kernels.contains(key) ? nullptr : &kernels[key]);
    }
    std::vector<double> size_of_path(timeline.paths.size());
    for (const DeviceOperation& operation : timeline.operations) {
      if (divisor_ns != 1) divisor_ns = std::gcd(divisor_ns, operation.length());
      Calls* calls = of_config[operation.config];
      const Index path = timeline.spans[operation.span].path;
      const double size = size_of(timeline, operation);
      size_of_path[path] += size;
      if (calls == nullptr) continue;
      calls->total_size += size;
      if (operation.kept() && draws(calls->sampled_share))
        calls->add(timeline, operation, scope_of_path[path]);
    }
    // A path comes after its parent.
    for (auto path = static_cast<Index>(timeline.paths.size()); path-- > root_path + 1;) {
      size_of_path[timeline.paths[path].parent] += size_of_path[path];
      if (scope_of_path[path] != no_index)
        scopes[scope_of_path[path]].total_size += size_of_path[path];
    }
    if (const auto& use = timeline.core_use) {
      const core::CoreUse before = core_use.value_or(core::CoreUse{});
      core_use = {saturating_add(before.ran_ns, use->ran_ns),
                  saturating_add(before.waited_ns, use->waited_ns)};
    }
  }

  bool is_sampled = false;
  std::vector<Passes> scopes{1};  // the first is of the windows
  std::map<Kernel, Calls> kernels;
  std::int64_t divisor_ns = 0;  // of all operations' durations
  std::optional<core::CoreUse> core_use;

 private:
  Index add_scope(const ScopePath& path) {
    const auto [entry, added] = by_path_.try_emplace(path);
    return added ? entry->second = add_to(scopes, Passes{path}) : entry->second;
  }

  bool draws(double share) {
    return share >= 1 || std::generate_canonical<float, 24>(random_) < share;
  }

  void add_scope_calls(const Timeline& timeline, const critical_path::ChosenPart* part,
                       const std::vector<Index>& scope_of_path) {
    std::vector<Work> work = work_by_span(timeline);
    auto earlier = std::exchange(open_, {});
    for (Index index = 0; index < work.size(); ++index) {
      Span span = timeline.spans[index];
      const bool is_window = span.path == root_path;
      if (part != nullptr && (is_window || span.resumed || span.continues)) {
        const std::uint64_t id = is_window ? window_id : part->span_ids[index];
        if (const auto piece = earlier.find(id); piece != earlier.end()) {
          work[index].add(piece->second.first);
          std::tie(span.start, span.carried) =
              std::pair(piece->second.second.start, piece->second.second.carried);
        }
        if (is_window ? part->horizon_ns.has_value() : span.continues) {
          open_[id] = {work[index], span};
          continue;
        }
      }
      // A cut scope call has only part of its work, and a graph's scope has that of many launches.
      if (scope_of_path[span.path] == no_index ||
          (!is_window && (span.cut || span.carried || span.graph_only)))
        continue;
      Passes& passes = scopes[scope_of_path[span.path]];
      passes.add(work[index], length_of(span), draws(passes.sampled_share));
    }
  }

  static constexpr std::uint64_t window_id = critical_path::ChosenPart::no_id - 1;
  std::map<ScopePath, Index> by_path_;
  std::map<std::uint64_t, std::pair<Work, Span>> open_;  // the calls that cross a cut, by id
  std::minstd_rand random_;
};

}  // namespace gpuprof::diffing
