#include "bench/window_samples.hpp"

#include <algorithm>
#include <set>

#include "analysis/timeline/work.hpp"
#include "bench/caller.hpp"

namespace gpuprof::bench {
namespace {

using analysis::Index;

struct Phase {
  analysis::Interval scope;
  bool timed;
  analysis::Work work = {};
  Sample sample = {};
};

class Phases {
 public:
  explicit Phases(const analysis::Timeline& timeline) {
    for (const analysis::Span& span : timeline.spans) {
      const analysis::Path& path = timeline.paths[span.path];
      if (path.depth != 1 || span.graph_only) continue;
      const std::string& name = timeline.names[path.name];
      if (name == sample_scope || name == untimed_scope)
        all.push_back({span, name == sample_scope});
    }
    std::ranges::sort(all, {}, start_of);
  }

  /// Null outside the samples.
  Phase* at(std::int64_t time) {
    const auto later = std::ranges::upper_bound(all, time, {}, start_of);
    return later != all.begin() && (later - 1)->timed ? &*(later - 1) : nullptr;
  }
  /// Looks a call up by its midpoint, which clock error cannot move out of its scope.
  Phase* at(const analysis::HostCall& call) { return at(call.start + call.length() / 2); }

  std::vector<Phase> all;

 private:
  static std::int64_t start_of(const Phase& phase) { return phase.scope.start; }
};

}  // namespace

WindowSamples samples_in(const analysis::Timeline& timeline, std::uint64_t evaluations,
                         const std::optional<DeviceId>& only) {
  WindowSamples found;
  Phases phases(timeline);
  std::set<Index> devices;
  for (const analysis::DeviceOperation& operation : timeline.operations) {
    Phase* phase = operation.call != analysis::no_index ? phases.at(timeline.calls[operation.call])
                                                        : phases.at(operation.start);
    if (phase == nullptr) continue;
    const Index device = timeline.queues[operation.queue].device;
    if (only && !only->is(timeline.devices[device])) {
      found.left_out_work = true;
      continue;
    }
    devices.insert(device);
    phase->work.add(timeline, operation);
    Sample::Kernel& kernel =
        phase->sample
            .kernels[{timeline.name_of(operation), timeline.configs[operation.config].def.kind}];
    ++kernel.calls;
    kernel.total_ns += static_cast<double>(operation.length());
  }
  for (const Index device : devices) found.devices.push_back(timeline.devices[device]);

  for (const Index call : analysis::synchronising_calls(timeline)) {
    if (Phase* phase = phases.at(timeline.calls[call])) ++*phase->sample.synchronisations;
  }
  for (const analysis::MemoryEvent& event : timeline.memory_events) {
    Phase* phase = phases.at(event.time);
    if (phase == nullptr || !analysis::allocates_on_device(event.record)) continue;
    phase->sample.allocations = phase->sample.allocations.value_or(0) + 1;
    phase->sample.allocated_bytes += event.record.bytes;
  }

  const auto count = static_cast<double>(std::ranges::count(phases.all, true, &Phase::timed));
  for (auto& [scope, timed, work, sample] : phases.all) {
    if (!timed) continue;
    const std::int64_t wall = std::max({scope.length(), work.end_ns - scope.start, work.busy_ns});
    sample.device_ns = mean_ns(static_cast<double>(work.busy_ns), evaluations);
    sample.wall_ns = mean_ns(static_cast<double>(wall), evaluations);
    sample.host_ns = mean_ns(static_cast<double>(scope.length()), evaluations);
    sample.copied_bytes = work.copied_bytes;
    if (timeline.knows_allocations.value_or(false))
      sample.allocations = sample.allocations.value_or(0);
    if (!timeline.sees_all_calls()) sample.synchronisations = sample.allocations = std::nullopt;
    if (timeline.facts.has(core::Fact::tracked_only)) sample.copied_bytes = std::nullopt;
    if (const auto& use = timeline.core_use;
        use && std::ranges::count(found.devices, true, &Device::is_cpu) != 0) {
      sample.core_time = {static_cast<double>(use->ran_ns) / count,
                          static_cast<double>(use->waited_ns) / count, work.needs_cores};
    }
    found.samples.push_back(std::move(sample));
  }
  return found;
}

}  // namespace gpuprof::bench
