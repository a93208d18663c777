#include "analysis/counters/analyses.hpp"
#include "core/device/metric_names.hpp"

namespace gpuprof::counters {
namespace {

struct Values {
  void add(double value, std::int64_t time_ns) {
    min = std::min(min.value_or(value), value);
    max = std::max(max.value_or(value), value);
    total += value;
    weighted += value * static_cast<double>(time_ns);
    weights += static_cast<double>(time_ns);
  }

  std::optional<double> min;
  std::optional<double> max;
  double total = 0;
  double weighted = 0;
  double weights = 0;
};

}  // namespace

KernelsAndScopes<CounterStats> counter_stats(const Launched& launched) {
  const Timeline& timeline = launched.timeline;
  // One window may have had a metric that another lacked. The second variant keeps those rows
  // apart.
  const auto variant_of = [](Index name, bool missing) {
    return 2 * std::uint64_t{name} + (missing ? 1 : 0);
  };
  Grouping<Values> grouping(launched);
  launched.for_each([&](const DeviceOperation& operation) {
    const std::int64_t time_ns = launched.time_of(operation).second;
    for (const auto& counter : launched.counters_of(operation)) {
      grouping.add_to_both(operation, variant_of(counter.first, false),
                           [&](Values& values) { values.add(counter.second, time_ns); });
    }
    for (const Index name : timeline.missing_metrics) {
      if (!launched.counter(operation, name))
        grouping.add_to_both(operation, variant_of(name, true), [](Values&) {});
    }
  });
  return grouping.rows<CounterStats>(
      [&](CounterStats& row, const Values& values, std::uint64_t variant, Index) {
        row.metric = timeline.names[static_cast<Index>(variant / 2)];
        if (!values.min) return;
        row.min = values.min;
        row.max = values.max;
        if (core::adds_up(row.metric)) row.total = values.total;
        row.mean = row.total || values.weights <= 0 ? values.total / static_cast<double>(row.calls)
                                                    : values.weighted / values.weights;
      });
}

std::vector<CounterSample> samples_of(const Launched& launched) {
  const Timeline& timeline = launched.timeline;
  std::vector<CounterSample> rows;
  const auto add = [&](Index name, double value, const analysis::Timed& time, Index device,
                       const std::string& kernel) {
    rows.push_back({timeline.names[name], value,
                    time.kept() ? std::optional(time.start) : std::nullopt,
                    time.kept() ? std::optional(time.length()) : std::nullopt,
                    timeline.devices[device].backend, timeline.devices[device].index, kernel});
  };
  auto next = timeline.samples.begin();
  const auto add_sampled_until = [&](std::int64_t time) {
    for (; next != timeline.samples.end() && next->start <= time; ++next)
      add(next->name, next->value, {*next}, next->device, {});
  };
  launched.for_each([&](const DeviceOperation& operation) {
    add_sampled_until(operation.start);
    for (const auto& [name, value] : launched.counters_of(operation)) {
      add(name, value, operation, launched.device_of(operation),
          timeline.names[launched.name_of(operation)]);
    }
  });
  add_sampled_until(analysis::time_limit);
  return rows;
}

}  // namespace gpuprof::counters
