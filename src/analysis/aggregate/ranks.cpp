#include <algorithm>
#include <cmath>

#include "analysis/aggregate/stats.hpp"
#include "analysis/timeline/processes.hpp"
#include "analysis/timeline/timeline_builder.hpp"

namespace gpuprof::analysis {
namespace {

/// The statistics of one duration across the ranks.
struct Times {
  std::size_t ranks = 0;
  double sum = 0;
  std::int64_t min = time_limit;
  std::int64_t max = 0;
  std::size_t slowest = 0;

  void add(std::size_t rank, std::int64_t time) {
    ++ranks;
    sum += static_cast<double>(time);
    min = std::min(min, time);
    if (time > max) std::tie(max, slowest) = std::pair(time, rank);
  }

  Spread over(std::size_t all, std::string type, std::string name) const {
    const double mean = std::min(sum / static_cast<double>(all), static_cast<double>(time_limit));
    return {std::move(type),
            std::move(name),
            ranks < all ? 0 : min,
            std::llround(mean),
            max,
            mean > 0 ? static_cast<double>(max) / mean - 1 : 0,
            slowest};
  }
};

using NamedTimes = std::map<std::pair<std::string, std::string>, std::int64_t>;

NamedTimes times_in(const Totals& totals, bool demangled) {
  NamedTimes times;
  const auto add = [&](const char* type, const std::string& name, std::int64_t time) {
    std::int64_t& sum = times[{type, name}];
    sum = saturating_add(sum, time);
  };
  for (const ActivityStats& row : activity_stats(totals, {.demangle = demangled})) {
    if (row.time) add("activity", row.name, row.time->total_ns);
  }
  for (const ScopeStats& row : scope_stats(totals, false)) {
    if (row.host_ns) add("scope", joined(row.path), *row.host_ns);
  }
  return times;
}

RankStats stats_of(const ProcessIdentity& process, const Timeline& timeline) {
  const Totals& totals = timeline.totals;
  const ScopeStats all = figures_of(totals, Totals::whole);
  std::int64_t api_ns = 0;
  for (const ApiStats& row : api_stats(totals, timeline.facts, {}))
    api_ns = saturating_add(api_ns, row.time.value_or(Durations{}).total_ns);
  return {process.rank, process.host,       process.process, timeline.duration_ns,
          all.gpu_ns,   all.gpu_busy_ns,    api_ns,          all.kernels,
          all.copies,   timeline.complete()};
}

}  // namespace

RankComparison compare_ranks(const core::Captures& windows, bool demangled) {
  RankComparison result;
  const Processes processes = by_process(windows);
  if (processes.empty()) return result;
  Times duration;
  Times busy;
  Times api;
  std::map<std::pair<std::string, std::string>, Times> named;
  for (const auto& [process, own] : processes) {
    const Timeline timeline = build_timeline(own);
    const std::size_t position = result.rows.size();
    const RankStats& row = result.rows.emplace_back(stats_of(process, timeline));
    duration.add(position, row.duration_ns);
    busy.add(position, row.gpu_busy_ns.value_or(0));
    api.add(position, row.api_ns);
    for (const auto& [key, time] : times_in(timeline.totals, demangled))
      named[key].add(position, time);
  }

  const std::size_t count = result.rows.size();
  for (const auto& [key, times] : named)
    result.spread.push_back(times.over(count, key.first, key.second));
  std::ranges::stable_sort(result.spread, {},
                           [](const Spread& row) { return row.mean_ns - row.max_ns; });
  result.spread.insert(result.spread.begin(), {duration.over(count, "total", "Duration"),
                                               busy.over(count, "total", "GPU busy"),
                                               api.over(count, "total", "API calls")});
  result.deciding = busy.max > 0 ? 1 : 0;
  if (const Spread& deciding = result.spread[result.deciding]; deciding.max_ns > deciding.min_ns)
    result.straggler = deciding.slowest;
  if (auto missing = missing_ranks(processes)) result.diagnostics.push_back(std::move(*missing));
  return result;
}

}  // namespace gpuprof::analysis
