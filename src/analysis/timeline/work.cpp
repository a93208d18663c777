#include "analysis/timeline/work.hpp"

#include <algorithm>
#include <cmath>

#include "core/device/metric_names.hpp"

namespace gpuprof::analysis {
namespace {

/// One work-group needs one core, and a short one is seldom interrupted.
bool fits_one_time_slice(const core::LaunchConfigDef& config, const Timed& time) {
  constexpr std::int64_t slice_ns = 1'000'000;
  return config.kind == ActivityKind::kernel && time.length() < slice_ns &&
         (config.grid == Dim3{} || config.global_size == Dim3{});
}

}  // namespace

void Work::add(const Timeline& timeline, const DeviceOperation& operation) {
  const core::LaunchConfigDef& config = timeline.configs[operation.config].def;
  ++operations;
  launches += config.kind == ActivityKind::kernel ? 1 : 0;
  if (is_copy(config.kind)) copied_bytes = add_known(copied_bytes, operation.bytes);
  all_timed = all_timed && operation.kept();
  if (!operation.kept() || config.runs_on_host) return;
  needs_cores = needs_cores || !fits_one_time_slice(config, operation);
  busy_ns += std::max<std::int64_t>(operation.end - std::max(operation.start, end_ns), 0);
  end_ns = std::max(end_ns, operation.end);
}

bool copy_waits(const core::CallRole& call, const core::LaunchConfigDef& copy) {
  if (!call.copies) return false;
  if (copy.destination_memory == MemoryKind::pageable) return true;
  return !call.asynchronous &&
         (copy.kind == ActivityKind::copy_htod || copy.kind == ActivityKind::copy_htoa ||
          copy.kind == ActivityKind::copy_dtoh || copy.kind == ActivityKind::copy_atoh ||
          copy.kind == ActivityKind::copy_htoh || copy.kind == ActivityKind::copy_unknown);
}

CallRoles::CallRoles(const Timeline& timeline) : timeline_(timeline) {
  for (const HostCall& call : timeline.calls) {
    if (call.name >= by_name_.size()) by_name_.resize(std::size_t{call.name} + 1);
    if (!by_name_[call.name]) by_name_[call.name] = timeline.facts.role(timeline.names[call.name]);
  }
}

void Work::add(const Work& earlier) {
  operations += earlier.operations;
  launches += earlier.launches;
  synchronisations += earlier.synchronisations;
  copied_bytes = add_known(copied_bytes, earlier.copied_bytes);
  all_timed = all_timed && earlier.all_timed;
  needs_cores = needs_cores || earlier.needs_cores;
  busy_ns = saturating_add(busy_ns, earlier.busy_ns);
  end_ns = std::max(end_ns, earlier.end_ns);
}

std::vector<Work> work_by_span(const Timeline& timeline) {
  std::vector<Work> work(timeline.spans.size());
  for (const DeviceOperation& operation : timeline.operations) {
    for (Index span = operation.span; span != no_index; span = timeline.spans[span].parent)
      work[span].add(timeline, operation);
  }
  for (const Index call : synchronising_calls(timeline)) {
    for (Index span = timeline.calls[call].span; span != no_index;
         span = timeline.spans[span].parent)
      ++work[span].synchronisations;
  }
  return work;
}

std::vector<Index> synchronising_calls(const Timeline& timeline) {
  std::vector<bool> waited(timeline.calls.size());
  const CallRoles roles(timeline);
  for (const Dependency& wait : timeline.dependencies) {
    const bool on_host =
        wait.kind >= WaitKind::host_for_event && wait.kind <= WaitKind::host_for_operation;
    // CUPTI also records a wait for polls such as cudaEventQuery, which do not block.
    if (on_host && !roles[wait.call].polls) waited[wait.call] = true;
  }
  for (const DeviceOperation& operation : timeline.operations) {
    if (operation.call != no_index &&
        copy_waits(roles[operation.call], timeline.configs[operation.config].def))
      waited[operation.call] = true;
  }
  std::vector<Index> calls;
  for (Index call = 0; call < waited.size(); ++call) {
    if (waited[call] || (roles[call].synchronises && !timeline.calls[call].nested))
      calls.push_back(call);
  }
  return calls;
}

std::optional<std::int64_t> replayed_length(const Timeline& timeline,
                                            const DeviceOperation& operation) {
  if (operation.kept() || operation.counters == no_index) return std::nullopt;
  for (const auto& [name, ns] : timeline.counters[operation.counters]) {
    if (timeline.names[name] == core::metric::duration && ns >= 1 &&
        ns <= static_cast<double>(time_limit))
      return std::llround(ns);
  }
  return std::nullopt;
}

bool allocates_on_device(const core::Allocation& record) {
  return !record.freed && record.memory != MemoryKind::pinned &&
         record.memory != MemoryKind::pageable && record.memory != MemoryKind::host;
}

}  // namespace gpuprof::analysis
