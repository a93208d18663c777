#include "analysis/timeline/window_counters.hpp"

#include <algorithm>
#include <cmath>

#include "core/device/ceilings.hpp"
#include "core/device/metric_names.hpp"

namespace gpuprof::analysis {

using namespace core;

namespace {

bool is_possible(double value) {
  return std::abs(value) <= largest_amount;
}

}  // namespace

void WindowCounters::read(RecordKind kind, std::string_view body) {
  if (kind == RecordKind::sample) return samples_.push_back(decode<Sample>(body));
  const auto record = decode<Counter>(body);
  if (record.correlation != Correlation::none)
    add(launches_[{record.source, raw(record.correlation)}].counters, record);
}

bool WindowCounters::take(SourceId source, DeviceOperation& operation) {
  if (launches_.empty() || timeline_.kind_of(operation) != ActivityKind::kernel) return true;
  const auto found = launches_.find({source, operation.correlation});
  if (found == launches_.end()) return true;
  operation.counters = found->second.counters;
  operation.replayed = true;
  operation.timing = Timing::untimed;
  return !std::exchange(found->second.taken, true);
}

void WindowCounters::add(DeviceOperation& operation, const Counter& record) {
  if (record.correlation == Correlation::none) add(operation.counters, record);
}

void WindowCounters::add(Index& list, const Counter& record) {
  if (!is_possible(record.value)) {
    timeline_.missing_metrics.insert(catalog_.name(record.name));
    return;
  }
  if (list == no_index) list = add_to(timeline_.counters, {});
  timeline_.counters[list].emplace_back(catalog_.name(record.name), record.value);
}

void WindowCounters::add_samples(Interval window, std::int64_t start) {
  const auto first = static_cast<std::ptrdiff_t>(timeline_.samples.size());
  const std::int64_t shift = start - window.start;
  for (const Sample& record : samples_) {
    const auto placed = catalog_.clock(record.clock).place(record.start, record.length, {});
    // Sampling begins before the window, and ends after it.
    if (!placed || placed->end <= window.start || placed->start >= window.end ||
        !is_possible(record.value) || catalog_.source(record.source).hidden)
      continue;
    const Interval inside{std::max(placed->start, window.start), std::min(placed->end, window.end)};
    const Index name = catalog_.name(record.name);
    const double part =
        inside.length() < placed->length() && adds_up(timeline_.names[name])
            ? static_cast<double>(inside.length()) / static_cast<double>(placed->length())
            : 1;
    timeline_.samples.push_back({{inside.start + shift, inside.end + shift},
                                 catalog_.device(record.source, record.device),
                                 name,
                                 part * record.value});
  }
  std::ranges::stable_sort(timeline_.samples.begin() + first, timeline_.samples.end(), {},
                           &SampledCounter::start);
}

}  // namespace gpuprof::analysis
