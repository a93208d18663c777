// Each record is read through the oldest struct that has the fields: later versions append to it,
// and a struct newer than the loaded library would run into the next record.
#include "backends/cuda/activity_decoder.hpp"

#include <utility>

#include "backends/cuda/driver.hpp"
#include "base/threads.hpp"
#include "core/record/host_clock.hpp"

namespace gpuprof::cuda {
namespace {

using namespace core;

constexpr auto not_applicable = static_cast<std::uint32_t>(CUPTI_SYNCHRONIZATION_INVALID_VALUE);

ActivityKind kind_of_copy(std::uint8_t direction) {
  switch (direction) {
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOD: return ActivityKind::copy_htod;
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOH: return ActivityKind::copy_dtoh;
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOA: return ActivityKind::copy_htoa;
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOH: return ActivityKind::copy_atoh;
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOA: return ActivityKind::copy_atoa;
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOD: return ActivityKind::copy_atod;
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOA: return ActivityKind::copy_dtoa;
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOD: return ActivityKind::copy_dtod;
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOH: return ActivityKind::copy_htoh;
    case CUPTI_ACTIVITY_MEMCPY_KIND_PTOP: return ActivityKind::copy_ptop;
    default: return ActivityKind::copy_unknown;
  }
}

MemoryKind kind_of_memory(unsigned memory) {
  switch (memory) {
    case CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE: return MemoryKind::pageable;
    case CUPTI_ACTIVITY_MEMORY_KIND_PINNED: return MemoryKind::pinned;
    case CUPTI_ACTIVITY_MEMORY_KIND_DEVICE:
    case CUPTI_ACTIVITY_MEMORY_KIND_DEVICE_STATIC: return MemoryKind::device;
    case CUPTI_ACTIVITY_MEMORY_KIND_ARRAY: return MemoryKind::array;
    case CUPTI_ACTIVITY_MEMORY_KIND_MANAGED:
    case CUPTI_ACTIVITY_MEMORY_KIND_MANAGED_STATIC: return MemoryKind::managed;
    default: return MemoryKind::unknown;
  }
}

template <class Record>
LaunchConfigDef config_of_copy(const Record& record) {
  return {.kind = kind_of_copy(record.copyKind),
          .source_memory = kind_of_memory(record.srcKind),
          .destination_memory = kind_of_memory(record.dstKind)};
}

template <class Record>
const Record& as(const CUpti_Activity& activity) {
  return reinterpret_cast<const Record&>(activity);
}

std::uint64_t count(std::int32_t value) {
  return static_cast<std::uint32_t>(value);
}

MaybeCount unless_invalid(std::uint32_t id) {
  return id != not_applicable ? MaybeCount(id) : std::nullopt;
}

WaitKind kind_of_wait(CUpti_ActivitySynchronizationType type) {
  switch (type) {
    case CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_EVENT_SYNCHRONIZE: return WaitKind::host_for_event;
    case CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_STREAM_WAIT_EVENT: return WaitKind::stream_for_event;
    case CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_STREAM_SYNCHRONIZE: return WaitKind::host_for_stream;
    case CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_CONTEXT_SYNCHRONIZE: return WaitKind::host_for_context;
    default: return WaitKind::other;
  }
}

std::int64_t wall_offset_ns() {
  return read_clock_ns(CLOCK_REALTIME) - monotonic_ns();
}

}  // namespace

Correlation CorrelationWidener::widen(std::uint32_t id) {
  if (id == 0) return Correlation::none;
  latest_ += static_cast<std::int32_t>(id - static_cast<std::uint32_t>(latest_));
  if (latest_ < 0) latest_ += std::int64_t{1} << 32;
  return static_cast<Correlation>(latest_);
}

ActivityDecoder::ActivityDecoder(const Setting& setting, const CallNames& names,
                                 CorrelationWidener& widener, const GraphNodes& graph_nodes)
    : setting_(setting),
      names_(names),
      widener_(widener),
      graph_nodes_(graph_nodes),
      definitions_(setting.sink),
      wall_offset_ns_(wall_offset_ns()) {}

template <class Ours>
void ActivityDecoder::set_times(Ours& ours, std::uint64_t start, std::uint64_t end) const {
  if (end == 0) {
    ours.timing = unfinished_;
  } else if (start == 0 || end < start) {
    ours.timing = Timing::invalid;
  } else {
    ours.start = stamp_since(setting_.origin, start);
    ours.length = static_cast<std::int64_t>(end - start);
  }
}

StringId ActivityDecoder::capturing_scope(std::uint64_t node) {
  if (node == 0) return StringId::none;
  const std::optional<GraphNodes::Path> path = graph_nodes_.find(node);
  if (!path && !std::exchange(saw_old_graph_, true)) {
    setting_.sink.diagnose(
        {"graph_predates_attach", Severity::info, "cuda",
         "A graph was instantiated before gpuprof attached. CUPTI may list its copies as "
         "kernels, and only one round of a conditional node's loop.",
         "Call gpuprof::prepare() before instantiating graphs, with Options::auto_detach off."});
  }
  return path && *path ? definitions_.string(**path) : StringId::none;
}

template <class Record>
void ActivityDecoder::write_operation(const Record& record, std::uint32_t correlation,
                                      std::string_view name, LaunchConfigDef config,
                                      MaybeCount bytes) {
  saw_operation_ = true;
  config.captured_in = capturing_scope(record.graphNodeId);
  Operation operation{.correlation = widener_.widen(correlation),
                      .bytes = bytes,
                      .graph = record.graphId,
                      .graph_node = record.graphNodeId};
  set_times(operation, record.start, record.end);
  definitions_.write_operation(name, config,
                               {.device = record.deviceId,
                                .context = record.contextId,
                                .stream = record.streamId,
                                .clock = setting_.clock},
                               operation);
}

void ActivityDecoder::write_kernel(const CUpti_ActivityKernel5& record) {
  // Names are looked up by content: after a module is unloaded, its addresses are reused.
  write_operation(record, record.correlationId, record.name != nullptr ? record.name : "",
                  {.kind = ActivityKind::kernel,
                   .grid = Dim3{count(record.gridX), count(record.gridY), count(record.gridZ)},
                   .block = Dim3{count(record.blockX), count(record.blockY), count(record.blockZ)},
                   .registers = std::uint64_t{record.registersPerThread},
                   .static_shared_bytes = count(record.staticSharedMemory),
                   .dynamic_shared_bytes = count(record.dynamicSharedMemory)},
                  std::nullopt);
}

void ActivityDecoder::write_migration(const CUpti_ActivityUnifiedMemoryCounter2& record) {
  const bool from_host =
      record.counterKind == CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD;
  const bool to_host =
      record.counterKind == CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOH;
  const bool between_devices =
      record.counterKind == CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOD;
  if (!from_host && !to_host && !between_devices) return;
  LaunchConfigDef config{.kind = ActivityKind::migrate,
                         .source_memory = MemoryKind::managed,
                         .destination_memory = MemoryKind::managed};
  if (between_devices) {
    config.source_device = std::uint64_t{record.srcId};
    config.destination_device = std::uint64_t{record.dstId};
  }
  Operation operation{.bytes = std::uint64_t{record.value}};
  set_times(operation, record.start, record.end);
  saw_operation_ = true;
  definitions_.write_operation(
      from_host ? "[Unified Memory Memcpy HtoD]"
      : to_host ? "[Unified Memory Memcpy DtoH]"
                : "[Unified Memory Memcpy DtoD]",
      config, {.device = to_host ? record.srcId : record.dstId, .clock = setting_.clock},
      operation);
}

void ActivityDecoder::write_allocation(const CUpti_ActivityMemory3& record) {
  const MemoryKind memory = kind_of_memory(record.memoryKind);
  const bool on_host = memory == MemoryKind::pinned || memory == MemoryKind::pageable;
  saw_managed_memory_ = saw_managed_memory_ || memory == MemoryKind::managed;
  setting_.sink.write(
      core::Allocation{setting_.sink.source, widener_.widen(record.correlationId), record.address,
                       stamp_since(setting_.origin, record.timestamp), setting_.clock, record.bytes,
                       memory, on_host ? std::nullopt : MaybeCount(std::uint64_t{record.deviceId}),
                       record.memoryOperationType == CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_RELEASE});
}

void ActivityDecoder::write_mapping(const Mapping& mapping) {
  core::Allocation record{setting_.sink.source, widener_.widen(mapping.correlation),
                          mapping.address,      HostClock::now(),
                          ClockId::host,        mapping.bytes,
                          MemoryKind::device,   {},
                          mapping.unmapped};
  if (!mapping.unmapped) {
    mapped_[mapping.address] = mapping.bytes;
    setting_.sink.write(record);
    return;
  }
  // One call may unmap what several mapped.
  for (auto part = mapped_.lower_bound(mapping.address);
       part != mapped_.end() && part->first - mapping.address < mapping.bytes;
       part = mapped_.erase(part)) {
    std::tie(record.address, record.bytes) = *part;
    setting_.sink.write(record);
  }
}

void ActivityDecoder::note_fault(int result) {
  unfinished_ = Timing::invalid;
  if (std::exchange(faulted_, true)) return;
  setting_.sink.diagnose(
      {"kernel_fault", Severity::error, "cuda",
       "A kernel faulted with CUDA error " + std::to_string(result) +
           ". It is among the operations without times, as is all that CUPTI had not yet "
           "collected.",
       "Run the program under compute-sanitizer, which names the kernel and the line."});
}

bool ActivityDecoder::is_our_thread(ThreadId thread) {
  constexpr std::size_t max_remembered = std::size_t{1} << 14;
  if (ours_.size() == max_remembered) ours_.clear();
  const auto [entry, added] = ours_.try_emplace(thread);
  if (!added) return entry->second;
  const SystemThread system{thread, system_thread_name(thread)};
  if (!system.name.empty() && !system.is_ours())
    setting_.sink.write(ThreadDef{thread, system.name});
  return entry->second = system.is_ours();
}

// A call that was under way when an earlier window closed is delivered when it returns. But an
// early stamp can also mean that the wall clock, which CUPTI uses, was set back.
bool ActivityDecoder::left_from_earlier_window(const CUpti_ActivityAPI& record) const {
  constexpr std::int64_t step_ns = 1'000'000;
  return record.start != 0 && record.start < setting_.origin &&
         wall_offset_ns() > wall_offset_ns_ - step_ns;
}

void ActivityDecoder::write_call(const CUpti_ActivityAPI& record) {
  const bool driver = record.kind == CUPTI_ACTIVITY_KIND_DRIVER;
  if ((driver && record.cbid == names_.kernel_name_query()) || left_from_earlier_window(record) ||
      is_our_thread(ThreadId{record.threadId}))
    return;
  if (is_kernel_fault(static_cast<int>(record.returnValue)))
    note_fault(static_cast<int>(record.returnValue));

  const std::string_view name = names_.of(record.kind, record.cbid);
  Call call{.source = setting_.sink.source,
            .name = name.empty() ? definitions_.string(std::string(driver ? "[CUDA driver call "
                                                                          : "[CUDA runtime call ") +
                                                       std::to_string(record.cbid) + "]")
                                 : definitions_.call_name(name),
            .correlation = widener_.widen(record.correlationId),
            .result = std::int64_t{record.returnValue},
            .clock = setting_.clock,
            .thread = ThreadId{record.threadId}};
  set_times(call, record.start, record.end);
  if (call.name == StringId::none) return setting_.sink.drop();
  setting_.sink.write(call);
}

void ActivityDecoder::write_signal(const CUpti_Activity& activity) {
  const auto& record = as<CUpti_ActivityCudaEvent>(activity);
  Signal signal{setting_.sink.source, widener_.widen(record.correlationId), record.eventId,
                record.contextId, std::uint64_t{record.streamId}};
#if CUPTI_API_VERSION >= 26
  if (setting_.cupti_version >= cupti_version::v12_8) {
    signal.serial = as<CUpti_ActivityCudaEvent2>(activity).cudaEventSyncId;
  }
#endif
  setting_.sink.write(signal);
}

void ActivityDecoder::write_wait(const CUpti_Activity& activity) {
  const auto& record = as<CUpti_ActivitySynchronization>(activity);
  core::Wait wait{setting_.sink.source,
                  widener_.widen(record.correlationId),
                  kind_of_wait(record.type),
                  record.contextId,
                  unless_invalid(record.streamId),
                  unless_invalid(record.cudaEventId)};
#if CUPTI_API_VERSION >= 26
  if (setting_.cupti_version >= cupti_version::v12_8 && wait.event) {
    const std::uint64_t serial = as<CUpti_ActivitySynchronization2>(activity).cudaEventSyncId;
    if (serial != not_applicable) wait.serial = serial;
  }
#endif
  setting_.sink.write(wait);
}

void ActivityDecoder::decode(const CUpti_Activity& record) {
  switch (record.kind) {
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
      return write_kernel(as<CUpti_ActivityKernel5>(record));
    case CUPTI_ACTIVITY_KIND_MEMCPY: {
      const auto& copy = as<CUpti_ActivityMemcpy4>(record);
      const std::uint32_t call =
          copy.runtimeCorrelationId != 0 ? copy.runtimeCorrelationId : copy.correlationId;
      return write_operation(copy, call, {}, config_of_copy(copy), std::uint64_t{copy.bytes});
    }
    case CUPTI_ACTIVITY_KIND_MEMCPY2: {
      const auto& copy = as<CUpti_ActivityMemcpyPtoP3>(record);
      LaunchConfigDef config = config_of_copy(copy);
      config.source_device = std::uint64_t{copy.srcDeviceId};
      config.destination_device = std::uint64_t{copy.dstDeviceId};
      return write_operation(copy, copy.correlationId, {}, config, std::uint64_t{copy.bytes});
    }
    case CUPTI_ACTIVITY_KIND_MEMSET: {
      const auto& fill = as<CUpti_ActivityMemset3>(record);
      return write_operation(
          fill, fill.correlationId, {},
          {.kind = ActivityKind::fill, .destination_memory = kind_of_memory(fill.memoryKind)},
          std::uint64_t{fill.bytes});
    }
    case CUPTI_ACTIVITY_KIND_RUNTIME:
    case CUPTI_ACTIVITY_KIND_DRIVER:
    case CUPTI_ACTIVITY_KIND_INTERNAL_LAUNCH_API: return write_call(as<CUpti_ActivityAPI>(record));
    case CUPTI_ACTIVITY_KIND_CUDA_EVENT: return write_signal(record);
    case CUPTI_ACTIVITY_KIND_SYNCHRONIZATION: return write_wait(record);
    case CUPTI_ACTIVITY_KIND_MEMORY2: return write_allocation(as<CUpti_ActivityMemory3>(record));
    case CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER:
      return write_migration(as<CUpti_ActivityUnifiedMemoryCounter2>(record));
    default: return;
  }
}

}  // namespace gpuprof::cuda
