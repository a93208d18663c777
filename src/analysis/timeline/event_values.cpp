#include "analysis/timeline/event_values.hpp"

namespace gpuprof::analysis {

ScopePath launching_scope(const Timeline& timeline, const DeviceOperation& operation) {
  Index span = operation.span;
  while (timeline.spans[span].graph_only) span = timeline.spans[span].parent;
  return timeline.path_names(timeline.spans[span].path);
}

bool has_inferred_scope(const Timeline& timeline, const DeviceOperation& operation) {
  bool inferred = operation.call != no_index && timeline.calls[operation.call].inferred;
  for (Index span = operation.span; !inferred && span != no_index;
       span = timeline.spans[span].parent)
    inferred = timeline.spans[span].inferred;
  return inferred;
}

std::optional<ScopePath> capturing_scope(const Timeline& timeline,
                                         const DeviceOperation& operation) {
  const auto& names = timeline.configs[operation.config].captured_in;
  if (!names) return std::nullopt;
  ScopePath path;
  for (const Index name : *names) path.push_back(timeline.names[name]);
  return path;
}

std::map<std::string, double> counters_of(const Timeline& timeline,
                                          const DeviceOperation& operation) {
  std::map<std::string, double> values;
  if (operation.counters == no_index) return values;
  for (const auto& [name, value] : timeline.counters[operation.counters])
    values[timeline.names[name]] = value;
  return values;
}

std::vector<gpuprof::Allocation> allocations_in(const Timeline& timeline) {
  std::vector<gpuprof::Allocation> values;
  std::map<std::tuple<Index, Index, std::uint64_t>, std::size_t> held;
  for (const MemoryEvent& event : timeline.memory_events) {
    const core::Allocation& record = event.record;
    const std::tuple key(event.window, event.backend, record.address);
    if (const auto known = held.extract(key)) values[known.mapped()].freed_ns = event.time;
    if (record.freed) continue;
    held[key] = values.size();
    values.push_back({timeline.names[event.backend],
                      record.memory <= MemoryKind::host ? record.memory : MemoryKind::unknown,
                      record.device,
                      record.bytes,
                      event.time,
                      {},
                      timeline.path_names(timeline.spans[event.span].path)});
  }
  return values;
}

Activity value_of(const Timeline& timeline, const DeviceOperation& operation) {
  const LaunchConfig& config = timeline.configs[operation.config];
  const Queue& queue = timeline.queues[operation.queue];
  const Device& device = timeline.devices[queue.device];
  return {.name = timeline.names[config.name],
          .kind = config.def.kind,
          .backend = timeline.names[config.backend],
          .timing = operation.timing,
          .start_ns = start_of(operation),
          .duration_ns = length_of(operation),
          .device = device.index,
          .device_name = device.name,
          .context = queue.context,
          .stream = queue.stream,
          .correlation = operation.correlation,
          .scope = launching_scope(timeline, operation),
          .grid = config.def.grid,
          .block = config.def.block,
          .global_size = config.def.global_size,
          .registers = config.def.registers,
          .static_shared_bytes = config.def.static_shared_bytes,
          .dynamic_shared_bytes = config.def.dynamic_shared_bytes,
          .local_memory_bytes = config.def.local_memory_bytes,
          .bytes = operation.bytes,
          .source_memory = config.def.source_memory,
          .destination_memory = config.def.destination_memory,
          .source_device = config.def.source_device,
          .destination_device = config.def.destination_device,
          .captured_in = capturing_scope(timeline, operation),
          .counters = counters_of(timeline, operation),
          .scope_inferred = has_inferred_scope(timeline, operation)};
}

ApiCall value_of(const Timeline& timeline, const HostCall& call) {
  const Thread& thread = timeline.threads[call.thread];
  return {.name = timeline.names[call.name],
          .backend = timeline.names[call.backend],
          .timing = call.timing,
          .start_ns = start_of(call),
          .duration_ns = length_of(call),
          .thread = thread.id,
          .thread_name = timeline.names[thread.name],
          .correlation = call.correlation,
          .result = call.result,
          .scope = timeline.path_names(timeline.spans[call.span].path)};
}

ScopeCall value_of(const Timeline& timeline, const Span& span) {
  const Thread& thread = timeline.threads[span.thread];
  return {.path = timeline.path_names(span.path),
          .start_ns = start_of(span),
          .duration_ns = length_of(span),
          .thread = thread.id,
          .thread_name = timeline.names[thread.name],
          .cut = span.cut || span.carried,
          .detail = timeline.detail_of(span)};
}

gpuprof::Wait value_of(const Timeline& timeline, const Dependency& dependency) {
  const HostCall& call = timeline.calls[dependency.call];
  gpuprof::Wait wait{
      dependency.kind, timeline.names[call.backend], call.correlation, dependency.stream, {}, {}};
  if (dependency.awaited_call != no_index) {
    wait.awaited_correlation = timeline.calls[dependency.awaited_call].correlation;
    wait.awaited_stream = dependency.awaited_stream;
  }
  return wait;
}

}  // namespace gpuprof::analysis
