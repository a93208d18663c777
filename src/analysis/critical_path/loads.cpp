#include "analysis/critical_path/loads.hpp"

#include <algorithm>
#include <map>

namespace gpuprof::critical_path {
namespace {

using analysis::DeviceOperation;

/// A union of intervals that come in order of their start.
struct Cover {
  struct Part : Interval {
    Index first;  // the operation that began it
  };
  std::vector<Part> parts;

  void add(Interval time, Index operation) {
    if (parts.empty() || time.start > parts.back().end) {
      parts.push_back({time, operation});
    } else {
      parts.back().end = std::max(parts.back().end, time.end);
    }
  }

  /// The parts that overlap the period, including empty ones that lie in it.
  std::span<const Part> within(Interval period) const {
    const auto first = std::ranges::partition_point(parts, [&](const Part& part) {
      return part.end <= period.start && part.start < period.start;
    });
    return {first, std::ranges::lower_bound(first, parts.end(), period.end, {}, &Part::start)};
  }

  std::int64_t length_within(Interval period) const {
    std::int64_t sum = 0;
    for (const Part& part : within(period))
      sum += std::min(part.end, period.end) - std::max(part.start, period.start);
    return sum;
  }
};

/// When at least one operation runs, and when at least two do.
struct Running {
  Cover once;
  Cover twice;

  void add(Interval time, Index operation) {
    if (!once.parts.empty() && time.start < once.parts.back().end)
      twice.add({time.start, std::min(time.end, once.parts.back().end)}, operation);
    once.add(time, operation);
  }
};

void add_times(const Running& running, const Selection& selection, Load& load,
               std::vector<Idle>* idle) {
  const auto& periods = selection.periods;
  auto period =
      std::ranges::upper_bound(periods, running.once.parts.front().start, {}, &Period::end);
  for (; period != periods.end() && period->start <= running.once.parts.back().end; ++period) {
    const auto parts = running.once.within(*period);
    if (parts.empty()) continue;
    const std::int64_t span =
        std::min(parts.back().end, period->end) - std::max(parts.front().start, period->start);
    const std::int64_t busy = running.once.length_within(*period);
    load.span_ns += span;
    load.busy_ns += busy;
    load.idle_ns += span - busy;
    load.outside_ns += period->length() - span;
    load.overlapped_ns += running.twice.length_within(*period);
    if (idle == nullptr) continue;
    const auto position = static_cast<Index>(period - periods.begin());
    std::int64_t since = period->start;
    for (const Cover::Part& part : parts) {
      if (part.start > since)
        idle->push_back({{since, part.start}, position, part.first, &part == parts.data()});
      since = part.end;
    }
    if (since < period->end) idle->push_back({{since, period->end}, position, no_index, true});
  }
}

void add_queueing(const Timeline& timeline, const Selection& selection,
                  const std::vector<Index>& operations, Load& load) {
  std::vector<std::int64_t> latencies;
  std::vector<std::int64_t> launches;
  std::vector<std::int64_t> ends;
  for (const Index index : operations) {
    const DeviceOperation& operation = timeline.operations[index];
    if (!selection.holds_event(operation)) continue;
    ++load.operations;
    if (operation.call == no_index || !timeline.calls[operation.call].kept()) continue;
    launches.push_back(std::min(timeline.calls[operation.call].start, operation.start));
    latencies.push_back(operation.start - launches.back());
    ends.push_back(operation.end);
  }
  if (latencies.empty()) return;
  load.min_latency_ns = std::ranges::min(latencies);
  load.max_latency_ns = std::ranges::max(latencies);
  load.median_latency_ns = median_of(latencies);

  for (std::vector<std::int64_t>* times : {&launches, &ends}) {
    if (!std::ranges::is_sorted(*times)) std::ranges::sort(*times);
  }
  double held = 0;
  std::int64_t any = 0;
  std::uint64_t deepest = 1;
  std::size_t ended = 0;
  for (std::size_t index = 0; index < launches.size(); ++index) {
    while (ended < index && ends[ended] <= launches[index]) ++ended;
    deepest = std::max<std::uint64_t>(deepest, index + 1 - ended);
    held += static_cast<double>(ends[index] - launches[index]);
    any += ends[index] - (index == 0 ? launches[0] : std::max(launches[index], ends[index - 1]));
  }
  load.max_depth = deepest;
  load.mean_depth = any > 0 ? held / static_cast<double>(any) : 1;
}

Load load_of(const Timeline& timeline, const Selection& selection, Index device,
             const std::vector<Index>& operations, std::vector<Idle>* idle) {
  Running running;
  for (const Index index : operations) running.add(timeline.operations[index], index);
  Load load{timeline.devices[device]};
  add_times(running, selection, load, idle);
  add_queueing(timeline, selection, operations, load);
  return load;
}

}  // namespace

std::vector<DeviceLoad> loads_of(const Graph& graph, const Selection& selection) {
  const Timeline& timeline = graph.timeline;
  struct Work {
    std::vector<Index> all;
    std::map<std::pair<std::uint64_t, std::uint64_t>, std::vector<Index>> by_stream;
  };
  std::vector<Work> devices(timeline.devices.size());
  for (Index index = 0; index < timeline.operations.size(); ++index) {
    if (!timeline.operations[index].kept() || timeline.runs_on_host(timeline.operations[index]))
      continue;
    const analysis::Queue& queue = timeline.queues[timeline.operations[index].queue];
    devices[queue.device].all.push_back(index);
    devices[queue.device].by_stream[{queue.context, queue.stream}].push_back(index);
  }
  std::vector<DeviceLoad> loads;
  for (Index device = 0; device < devices.size(); ++device) {
    if (devices[device].all.empty()) continue;
    DeviceLoad found{device};
    found.whole = load_of(timeline, selection, device, devices[device].all, &found.idle);
    for (const auto& [key, operations] : devices[device].by_stream) {
      Load queue = devices[device].by_stream.size() == 1
                       ? found.whole
                       : load_of(timeline, selection, device, operations, nullptr);
      std::tie(queue.context, queue.stream) = key;
      if (queue.operations != 0 || queue.busy_ns != 0) found.queues.push_back(std::move(queue));
    }
    if (!found.queues.empty()) loads.push_back(std::move(found));
  }
  return loads;
}

std::vector<bool> beside_kernels(const Timeline& timeline) {
  const auto is_kernel = [&](const DeviceOperation& operation) {
    return timeline.kind_of(operation) == ActivityKind::kernel;
  };
  std::vector<Running> kernels(timeline.devices.size());
  for (const DeviceOperation& operation : timeline.operations) {
    if (operation.kept() && is_kernel(operation))
      kernels[timeline.device_of(operation)].add(operation, no_index);
  }
  std::vector<bool> beside(timeline.operations.size());
  for (Index index = 0; index < beside.size(); ++index) {
    const DeviceOperation& operation = timeline.operations[index];
    if (!operation.kept()) continue;
    const Running& running = kernels[timeline.device_of(operation)];
    const Cover& others = is_kernel(operation) ? running.twice : running.once;
    constexpr std::size_t many = 64;  // bounds the search beside a very long operation
    beside[index] = others.within(operation).size() > many ||
                    others.length_within(operation) > operation.length() / 2;
  }
  return beside;
}

}  // namespace gpuprof::critical_path
