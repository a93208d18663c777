#include "analysis/counters/grouping.hpp"

namespace gpuprof::counters {
namespace {

std::vector<Index> depth_first_places(const std::vector<analysis::Path>& paths) {
  std::vector<Index> sizes(paths.size(), 1);
  for (std::size_t path = paths.size() - 1; path > 0; --path)
    sizes[paths[path].parent] += sizes[path];
  std::vector<Index> places(paths.size());
  std::vector<Index> next_child(paths.size(), 1);
  for (std::size_t path = 1; path < paths.size(); ++path) {
    Index& next = next_child[paths[path].parent];
    places[path] = std::exchange(next, next + sizes[path]);
    next_child[path] = places[path] + 1;
  }
  return places;
}

}  // namespace

Launched::Launched(const Timeline& source, const ReportOptions& options)
    : Launched(source, critical_path::select_events(source, options), options.demangle) {}

Launched::Launched(const Timeline& source, critical_path::Selection chosen, bool demangle)
    : timeline(source),
      selection(std::move(chosen)),
      tree_order(depth_first_places(source.paths)),
      demangled_(demangle) {
  if (timeline.facts.has(core::Fact::imported)) join_passes();
  for_each([&](const DeviceOperation& operation) {
    const Index device = device_of(operation);
    ++calls_[{false, name_of(operation), device}];
    for_each_path(operation.span, [&](Index path) { ++calls_[{true, path, device}]; });
  });
}

// rocprofv3 runs the program once for each counter pass, so the nth launch of a kernel in one trace
// is the nth in the next. A trace with the same counters is another rank, and not a pass.
void Launched::join_passes() {
  std::map<std::tuple<Index, Index, std::uint64_t>, const DeviceOperation*> firsts;
  for (std::size_t window = 0; window < timeline.windows.size(); ++window) {
    std::map<std::pair<Index, Index>, std::uint64_t> seen;
    for (Index index = timeline.windows[window].operation; index < timeline.after(window).operation;
         ++index) {
      const DeviceOperation& operation = timeline.operations[index];
      if (operation.counters == no_index || operation.replayed) continue;
      const Index name = name_of(operation);
      const Index device = device_of(operation);
      const DeviceOperation& first =
          *firsts.try_emplace({name, device, seen[{name, device}]++}, &operation).first->second;
      Values added = timeline.counters[operation.counters];
      std::erase_if(added,
                    [&](const auto& value) { return counter(first, value.first).has_value(); });
      if (added.empty()) continue;
      Values& all = joined_.try_emplace(&first, timeline.counters[first.counters]).first->second;
      all.insert(all.end(), added.begin(), added.end());
      later_passes_.insert(&operation);
    }
  }
}

const Launched::Values& Launched::counters_of(const DeviceOperation& operation) const {
  if (operation.counters == no_index) return none_;
  const auto joined = joined_.find(&operation);
  return joined != joined_.end() ? joined->second : timeline.counters[operation.counters];
}

std::optional<double> Launched::counter(const DeviceOperation& operation, Index name) const {
  const Values& values = counters_of(operation);
  const auto found = std::ranges::find(values, name, &std::pair<Index, double>::first);
  return found != values.end() ? std::optional(found->second) : std::nullopt;
}

std::pair<Launched::Time, std::int64_t> Launched::time_of(const DeviceOperation& operation) const {
  if (operation.kept()) return {Time::traced, operation.length()};
  const std::optional<std::int64_t> replayed = analysis::replayed_length(timeline, operation);
  return {replayed ? Time::replayed : Time::none, replayed.value_or(0)};
}

void Launched::describe(Launches& row, bool is_scope, Index subject, Index device) const {
  if (is_scope) {
    row.scope = timeline.path_names(subject);
  } else {
    row.name = timeline.names[subject];
  }
  row.backend = timeline.devices[device].backend;
  row.device = timeline.devices[device].index;
  const auto all = calls_.find({is_scope, subject, device});
  if (all != calls_.end() && all->second > row.calls) row.calls_left_out = all->second - row.calls;
}

}  // namespace gpuprof::counters
