#include "analysis/event_values.hpp"

namespace gpuprof::analysis {

Activity value_of(const Timeline& timeline, const DeviceOperation& operation) {
  const Shape& shape = timeline.shapes[operation.shape];
  const Queue& queue = timeline.queues[operation.queue];
  const Device& device = timeline.devices[queue.device];
  return {.name = timeline.names[shape.name],
          .kind = shape.def.kind,
          .backend = timeline.names[shape.backend],
          .timing = operation.timing,
          .start_ns = start_of(operation),
          .duration_ns = length_of(operation),
          .device = device.index,
          .device_name = device.name,
          .context = queue.context,
          .stream = queue.stream,
          .correlation = operation.correlation,
          .scope = timeline.path_names(timeline.spans[operation.span].path),
          .grid = shape.def.grid,
          .block = shape.def.block,
          .global_size = shape.def.global_size,
          .registers = shape.def.registers,
          .static_shared_bytes = shape.def.static_shared_bytes,
          .dynamic_shared_bytes = shape.def.dynamic_shared_bytes,
          .local_memory_bytes = shape.def.local_memory_bytes,
          .bytes = operation.bytes,
          .source_memory = shape.def.source_memory,
          .destination_memory = shape.def.destination_memory,
          .source_device = shape.def.source_device,
          .destination_device = shape.def.destination_device};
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
          .cut = span.cut};
}

Wait value_of(const Timeline& timeline, const Dependency& dependency) {
  const HostCall& call = timeline.calls[dependency.call];
  Wait wait{
      dependency.kind, timeline.names[call.backend], call.correlation, dependency.stream, {}, {}};
  if (dependency.awaited_call != no_index) {
    wait.awaited_correlation = timeline.calls[dependency.awaited_call].correlation;
    wait.awaited_stream = dependency.awaited_stream;
  }
  return wait;
}

}  // namespace gpuprof::analysis
