// Values over time, for counter tracks.
#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "analysis/timeline/work.hpp"
#include "export/model/model.hpp"

namespace gpuprof::exporting {
namespace {

void set(std::vector<Point>& points, std::int64_t time, double value) {
  if (!points.empty() && points.back().time >= time) {
    points.back().value = value;
  } else {
    points.push_back({time, value});
  }
}

Index device_of(const Timeline& timeline, const HeldMemory::DeviceKey& key) {
  const auto found = std::ranges::find_if(timeline.devices, [&](const Device& device) {
    return device.index == key.second && device.backend == key.first;
  });
  return found != timeline.devices.end() ? static_cast<Index>(found - timeline.devices.begin())
                                         : no_index;
}

void add_memory(const Timeline& timeline, HeldMemory& held, std::vector<Series>& all) {
  std::map<Index, std::vector<Point>> levels;
  const auto change = [&](HeldMemory::DeviceKey key, std::int64_t time, double bytes) {
    const Index device = device_of(timeline, key);
    if (device == no_index) key = {};
    set(levels[device], time, held.bytes[key] += bytes);
  };
  const std::vector<analysis::MemoryEvent>& events = timeline.memory_events;
  for (std::size_t index = 0; index < events.size(); ++index) {
    const analysis::MemoryEvent& event = events[index];
    const std::pair key(timeline.names[event.backend], event.record.address);
    if (const auto block = held.blocks.extract(key))
      change(block.mapped().first, event.time, -block.mapped().second);
    if (analysis::allocates_on_device(event.record)) {
      const auto& [device, bytes] = held.blocks[key] = {{key.first, event.record.device},
                                                        static_cast<double>(event.record.bytes)};
      change(device, event.time, bytes);
    }
    // What happens between two windows is not known, so each starts with nothing held.
    const std::int64_t end = timeline.spans[event.window].end;
    if ((index + 1 == events.size() || events[index + 1].window != event.window) &&
        event.window != timeline.windows.back().span) {
      held = {};
      for (auto& level : levels) set(level.second, end, 0);
    }
  }
  for (auto& [device, points] : levels)
    all.push_back({"Allocated memory", device, true, std::move(points)});
}

void add_queue_depths(const Timeline& timeline, std::vector<Series>& all) {
  std::map<Index, std::vector<Point>> changes;
  for (const analysis::DeviceOperation& operation : timeline.operations) {
    if (const auto waited = queued_time(timeline, operation)) {
      std::vector<Point>& own = changes[timeline.queues[operation.queue].device];
      own.insert(own.end(), {{waited->start, 1}, {waited->end, -1}});
    }
  }
  for (auto& [device, own] : changes) {
    std::ranges::sort(own, {}, &Point::time);
    std::vector<Point> points;
    double depth = 0;
    for (const Point& change : own) set(points, change.time, depth += change.value);
    // Up to a depth of three, the queued spans already show it.
    if (std::ranges::max(points, {}, &Point::value).value > 3)
      all.push_back({"Queued operations", device, false, std::move(points)});
  }
}

void add_counters(const Timeline& timeline, std::vector<Series>& all) {
  constexpr double unknown = std::numeric_limits<double>::quiet_NaN();
  std::map<std::pair<Index, std::string>, std::vector<Point>> values;
  const auto add = [&](Index device, std::string name, Interval over, double value, double after) {
    if (!std::isfinite(value)) return;
    std::vector<Point>& points = values[{device, std::move(name)}];
    if (!points.empty() && points.back().time >= over.start) points.pop_back();
    set(points, over.start, value);
    points.push_back({std::max(over.end, points.back().time + 1), after});
  };
  for (const analysis::SampledCounter& sample : timeline.samples)
    add(sample.device, timeline.names[sample.name], sample, sample.value, unknown);
  for (const analysis::DeviceOperation& operation : timeline.operations) {
    if (operation.counters == no_index || !operation.kept()) continue;
    for (const auto& [name, value] : timeline.counters[operation.counters]) {
      add(timeline.queues[operation.queue].device, timeline.names[name] + " of the kernel",
          operation, value, 0);
    }
  }
  for (auto& [key, points] : values)
    all.push_back({key.second, key.first, false, std::move(points)});
}

}  // namespace

std::optional<Interval> queued_time(const Timeline& timeline,
                                    const analysis::DeviceOperation& operation) {
  if (!operation.kept() || operation.call == no_index) return std::nullopt;
  const analysis::HostCall& launch = timeline.calls[operation.call];
  if (!launch.kept() || launch.end >= operation.start) return std::nullopt;
  return Interval{launch.end, operation.start};
}

std::vector<Series> series_of(const Timeline& timeline, HeldMemory& held) {
  std::vector<Series> all;
  add_queue_depths(timeline, all);
  add_memory(timeline, held, all);
  add_counters(timeline, all);
  std::ranges::stable_sort(all, {}, &Series::device);
  return all;
}

}  // namespace gpuprof::exporting
