// The timeline's compact events as the public API's self-contained values.
#pragma once

#include <algorithm>
#include <numeric>

#include "analysis/timeline/timeline.hpp"

namespace gpuprof::analysis {

Activity value_of(const Timeline& timeline, const DeviceOperation& operation);
ApiCall value_of(const Timeline& timeline, const HostCall& call);
ScopeCall value_of(const Timeline& timeline, const Span& span);
gpuprof::Wait value_of(const Timeline& timeline, const Dependency& dependency);

ScopePath launching_scope(const Timeline& timeline, const DeviceOperation& operation);
bool has_inferred_scope(const Timeline& timeline, const DeviceOperation& operation);
std::optional<ScopePath> capturing_scope(const Timeline& timeline,
                                         const DeviceOperation& operation);
std::map<std::string, double> counters_of(const Timeline& timeline,
                                          const DeviceOperation& operation);
std::vector<gpuprof::Allocation> allocations_in(const Timeline& timeline);

inline std::optional<std::int64_t> start_of(const Timed& event) {
  return event.kept() ? std::optional(event.start) : std::nullopt;
}

inline std::optional<std::int64_t> length_of(const Timed& event) {
  return event.kept() ? std::optional(event.length()) : std::nullopt;
}

/// The events' indexes by start; of two that start together, the longer comes first.
template <class Event>
std::vector<Index> in_time_order(const std::vector<Event>& events) {
  std::vector<Index> order(events.size());
  std::iota(order.begin(), order.end(), Index{0});
  std::ranges::stable_sort(
      order, {}, [&](Index index) { return std::pair(events[index].start, -events[index].end); });
  return order;
}

}  // namespace gpuprof::analysis
