#include "analysis/totals.hpp"

#include <algorithm>
#include <map>

#include "analysis/arithmetic.hpp"
#include "analysis/durations.hpp"

namespace gpuprof::analysis {
namespace {

template <class Stats>
struct Group {
  Stats stats;
  std::vector<std::int64_t> samples;

  void add(const Timed& event) {
    ++stats.calls;
    if (event.kept()) samples.push_back(event.length());
  }

  Stats finish() {
    stats.time = describe_durations(std::move(samples));
    return std::move(stats);
  }
};

template <class Stats>
void sort_by_time(std::vector<Stats>& rows) {
  const auto key = [](const Stats& row) {
    return std::tuple<std::int64_t, const std::string&, const std::string&>(
        row.time ? -row.time->total_ns : 1, row.name, row.backend);
  };
  std::ranges::stable_sort(rows, {}, key);
}

/// The totals within each of `parts` parts, into which `part_of` sorts the operations.
template <class PartOf>
std::vector<std::vector<ActivityStats>> split_totals(const Timeline& timeline, bool demangle,
                                                     std::size_t parts, PartOf part_of) {
  std::map<std::tuple<Index, Index, ActivityKind, Index>, Group<ActivityStats>> groups;
  for (const DeviceOperation& operation : timeline.operations) {
    const Shape& shape = timeline.shapes[operation.shape];
    const Index name = demangle ? shape.name : shape.mangled_name;
    auto& group = groups[{part_of(operation), name, shape.def.kind, shape.backend}];
    if (group.stats.calls == 0) {
      group.stats = {timeline.names[name], shape.def.kind, timeline.names[shape.backend], 0, {}, 0};
    }
    group.add(operation);
    add_bytes(group.stats.bytes, timeline, operation);
  }
  std::vector<std::vector<ActivityStats>> result(parts);
  for (auto& [key, group] : groups) result[std::get<0>(key)].push_back(group.finish());
  for (auto& rows : result) sort_by_time(rows);
  return result;
}

}  // namespace

void add_bytes(std::optional<std::uint64_t>& sum, const Timeline& timeline,
               const DeviceOperation& operation) {
  if (sum && operation.bytes) {
    sum = saturating_add(*sum, *operation.bytes);
  } else if (timeline.shapes[operation.shape].def.kind != ActivityKind::kernel) {
    sum.reset();
  }
}

std::vector<ActivityStats> activity_totals(const Timeline& timeline, bool demangle) {
  return std::move(split_totals(timeline, demangle, 1, [](const auto&) { return Index{0}; })[0]);
}

std::vector<std::vector<ActivityStats>> activity_totals_by_path(const Timeline& timeline,
                                                                bool demangle) {
  return split_totals(
      timeline, demangle, timeline.paths.size(),
      [&](const DeviceOperation& operation) { return timeline.spans[operation.span].path; });
}

std::vector<ApiStats> api_totals(const Timeline& timeline) {
  std::map<std::pair<Index, Index>, Group<ApiStats>> groups;
  for (const HostCall& call : timeline.calls) {
    if (call.nested) continue;
    auto& group = groups[{call.name, call.backend}];
    if (group.stats.calls == 0)
      group.stats = {timeline.names[call.name], timeline.names[call.backend], 0, {}};
    group.add(call);
  }
  std::vector<ApiStats> rows;
  rows.reserve(groups.size());
  for (auto& [key, group] : groups) rows.push_back(group.finish());
  sort_by_time(rows);
  return rows;
}

}  // namespace gpuprof::analysis
