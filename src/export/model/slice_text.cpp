#include "export/model/slice_text.hpp"

#include <cmath>

#include "analysis/aggregate/stats.hpp"
#include "analysis/timeline/event_values.hpp"
#include "base/escape.hpp"
#include "report/views/cause_tables.hpp"

namespace gpuprof::exporting {
namespace {

void add(Facts& facts, std::string_view key, report::Cell value) {
  if (value.value.index() != 0) facts.emplace_back(key, std::move(value));
}

void add_operation(Facts& facts, const Timeline& timeline,
                   const analysis::DeviceOperation& operation) {
  const analysis::Queue& queue = timeline.queues[operation.queue];
  add(facts, "device", timeline.devices[queue.device].index);
  add(facts, "context", queue.context);
  add(facts, "stream", queue.stream);
  add(facts, "correlation", operation.correlation);
  add(facts, "bytes", operation.bytes);
  add_facts_of_config(facts, timeline, timeline.configs[operation.config]);
  add(facts, "scope",
      report::unless_empty(analysis::joined(analysis::launching_scope(timeline, operation))));
  if (analysis::has_inferred_scope(timeline, operation))
    add(facts, "scope inferred", std::uint64_t{1});
  std::map<std::string, double> counters = analysis::counters_of(timeline, operation);
  std::erase_if(counters, [](const auto& counter) { return !std::isfinite(counter.second); });
  if (!counters.empty()) add(facts, "counters", std::move(counters));
}

}  // namespace

std::string name_of(const Timeline& timeline, const Slice& slice, bool demangle) {
  const auto scope = [&](Index span) -> std::string {
    const analysis::Span& named = timeline.spans[span];
    return named.path != analysis::root_path ? timeline.full_name_of(named) : "no scope";
  };
  switch (slice.kind) {
    case SliceKind::scope: return scope(slice.item);
    case SliceKind::join: return "joined: " + scope(timeline.joins[slice.item].span);
    case SliceKind::call: return timeline.names[timeline.calls[slice.item].name];
    case SliceKind::operation: return timeline.name_of(timeline.operations[slice.item], demangle);
    case SliceKind::packet: return "packet: " + timeline.names[timeline.packets[slice.item].name];
    case SliceKind::packet_queued:
      return "queued packet: " +
             report::shortened(timeline.names[timeline.packets[slice.item].name]);
    default:
      return "queued: " +
             report::shortened(timeline.name_of(timeline.operations[slice.item], demangle));
  }
}

const char* category_of(const Timeline& timeline, const Slice& slice) {
  switch (slice.kind) {
    case SliceKind::scope: return "user_annotation";
    case SliceKind::join: return "joined_scope";
    case SliceKind::call: return "cuda_runtime";
    case SliceKind::queued:
    case SliceKind::packet_queued: return "queued";
    case SliceKind::packet: return "hsa_packet";
    default: break;
  }
  const ActivityKind kind = timeline.configs[timeline.operations[slice.item].config].def.kind;
  return kind == ActivityKind::kernel ? "kernel"
         : kind == ActivityKind::fill ? "gpu_memset"
                                      : "gpu_memcpy";
}

std::optional<Timing> timing_of(const Timeline& timeline, const Slice& slice) {
  switch (slice.kind) {
    case SliceKind::scope: return timeline.spans[slice.item].timing;
    case SliceKind::call: return timeline.calls[slice.item].timing;
    case SliceKind::operation: return timeline.operations[slice.item].timing;
    case SliceKind::packet: return timeline.packets[slice.item].timing;
    default: return std::nullopt;
  }
}

void add_facts_of_config(Facts& facts, const Timeline& timeline,
                         const analysis::LaunchConfig& config) {
  const core::LaunchConfigDef& def = config.def;
  const auto memory = [](MemoryKind kind) {
    return kind != MemoryKind::unknown ? report::Cell(std::string(to_string(kind)))
                                       : report::Cell();
  };
  add(facts, "kind", std::string(to_string(def.kind)));
  add(facts, "grid", def.grid);
  add(facts, "block", def.block);
  add(facts, "global size", def.global_size);
  add(facts, "registers per thread", def.registers);
  if (def.static_shared_bytes)
    add(facts, "shared memory", *def.static_shared_bytes + def.dynamic_shared_bytes.value_or(0));
  add(facts, "dynamic shared memory", def.dynamic_shared_bytes);
  add(facts, "local memory", def.local_memory_bytes);
  add(facts, "from", memory(def.source_memory));
  add(facts, "to", memory(def.destination_memory));
  add(facts, "fromDevice", def.source_device);
  add(facts, "toDevice", def.destination_device);
  if (config.captured_in && !config.captured_in->empty()) {
    ScopePath path;
    for (const Index name : *config.captured_in) path.push_back(timeline.names[name]);
    add(facts, "captured in", std::move(path));
  }
}

Facts facts_of(const Timeline& timeline, const Slice& slice) {
  Facts facts;
  facts.reserve(16);
  if (slice.kind == SliceKind::scope) {
    const analysis::Span& span = timeline.spans[slice.item];
    if (span.cut || span.carried) add(facts, "cut", std::uint64_t{1});
  } else if (slice.kind == SliceKind::call) {
    const analysis::HostCall& call = timeline.calls[slice.item];
    add(facts, "correlation", call.correlation);
    if (call.result) add(facts, "result", std::int64_t{*call.result});
  } else if (slice.kind == SliceKind::operation) {
    add_operation(facts, timeline, timeline.operations[slice.item]);
  } else if (slice.kind == SliceKind::queued) {
    if (const auto waited = queued_time(timeline, timeline.operations[slice.item]))
      add(facts, "waited ns", waited->length());
  } else if (slice.is_packet()) {
    const analysis::QueuePacket& packet = timeline.packets[slice.item];
    add(facts, "device", timeline.devices[timeline.queues[packet.queue].device].index);
    add(facts, "queue", timeline.queues[packet.queue].stream);
    add(facts, "packet index", packet.index);
    if (const auto waited = queued_time(packet)) add(facts, "waited ns", waited->length());
  }
  if (const Timing timing = timing_of(timeline, slice).value_or(Timing::kept);
      timing != Timing::kept)
    add(facts, "timing", std::string(to_string(timing)));
  return facts;
}

std::string plain_text(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    const std::size_t size = text.front() != 0 ? character_size(text) : 0;
    plain += size != 0 ? text.substr(0, size) : "\xef\xbf\xbd";
    text.remove_prefix(std::max<std::size_t>(size, 1));
  }
  return plain;
}

std::uint32_t ViewerIds::assign(std::uint64_t wanted) {
  if (wanted != 0 && wanted < 0x8000'0000 && taken_.insert(wanted).second)
    return static_cast<std::uint32_t>(wanted);
  while (!taken_.insert(spare_).second) ++spare_;
  return spare_;
}

}  // namespace gpuprof::exporting
