// Each record is read through the oldest struct that has the fields: later versions append to it,
// and a struct newer than the loaded library would run into the next record.
#include "backends/cuda/activity_decoder.hpp"

#include <cstdlib>
#include <utility>

#include "backends/cuda/host_functions.hpp"
#include "core/device/kernel_names.hpp"

namespace gpuprof::cuda {
namespace {

using namespace core;

/// CUpti_ActivityGraphHostNode, in the headers since 13.2.
struct GraphHostNodeRecord {
  CUpti_ActivityKind kind;
  std::uint32_t streamId, contextId, deviceId, correlationId, graphId;
  std::uint64_t graphNodeId;
  std::uint32_t processId, threadId;
  std::uint64_t start, end;
};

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

}  // namespace

ActivityDecoder::ActivityDecoder(const Setting& setting, CorrelationWidener& widener,
                                 const GraphNodes& graph_nodes,
                                 const DeviceLaunchers& device_launchers)
    : setting_(setting),
      widener_(widener),
      graph_nodes_(graph_nodes),
      device_launchers_(device_launchers),
      definitions_(setting.sink) {}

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

void ActivityDecoder::set_node_origin(LaunchConfigDef& config, std::uint64_t node) {
  if (node == 0) return;
  const std::optional<GraphNodes::Origin> origin = graph_nodes_.find(node);
  if (!origin && !std::exchange(saw_old_graph_, true)) {
    setting_.sink.diagnose(
        {"graph_predates_attach", Severity::info, "cuda",
         "A graph was instantiated before gpuprof attached. CUPTI may list its copies as "
         "kernels, and only one round of a conditional node's loop.",
         "Call gpuprof::prepare() before instantiating graphs, with Options::auto_detach off."});
  }
  if (origin && origin->path) config.captured_in = definitions_.string(*origin->path);
  if (origin && origin->collectives) config.collectives = definitions_.string(*origin->collectives);
  if (origin && origin->window == setting_.sink.window) config.captured_by = origin->stack;
}

template <class Record>
void ActivityDecoder::write_operation(const Record& record, std::uint32_t correlation,
                                      std::string_view name, LaunchConfigDef config,
                                      MaybeCount bytes) {
  saw_operation_ = true;
  Operation operation{.correlation = widener_.widen(correlation), .bytes = bytes};
  if constexpr (requires { record.graphNodeId; }) {
    set_node_origin(config, record.graphNodeId);
    operation.graph = record.graphId;
    operation.graph_node = record.graphNodeId;
  }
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
  const std::string_view name = record.name != nullptr ? record.name : "";
  if (!saw_device_launcher_ && device_launchers_.contains(name)) {
    saw_device_launcher_ = true;
    setting_.sink.diagnose(
        {"device_launches", Severity::info, "cuda",
         "The module of " + demangle(std::string(name)) +
             " launches kernels or graphs from the device. CUPTI does not report those, so their "
             "time looks like idleness.",
         "To measure such work, time the launching kernel's stream with CUDA events."});
  }
  write_operation(record, record.correlationId, name,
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

void ActivityDecoder::write_copy(const CUpti_Activity& activity) {
  const auto& copy = as<CUpti_ActivityMemcpy4>(activity);
  LaunchConfigDef config = config_of_copy(copy);
#if CUPTI_API_VERSION >= 26
  if (setting_.cupti_version >= cupti_version::v12_8) {
    if (const std::uint64_t copies = as<CUpti_ActivityMemcpy6>(activity).copyCount; copies > 1)
      config.batched_copies = copies;
  }
#endif
  const std::uint32_t call =
      copy.runtimeCorrelationId != 0 ? copy.runtimeCorrelationId : copy.correlationId;
  write_operation(copy, call, {}, config, std::uint64_t{copy.bytes});
}

void ActivityDecoder::write_call(std::string_view name, Call call) {
  // One that was under way when an earlier window closed is delivered when it ends.
  if (raw(call.start) < 0) return;
  call.source = setting_.sink.source;
  call.clock = setting_.clock;
  call.name = definitions_.call_name(name);
  if (call.name == StringId::none) return setting_.sink.drop();
  setting_.sink.write(call);
}

void ActivityDecoder::write_internal_launch(const CUpti_ActivityAPI& record) {
  Call call{.correlation = widener_.widen(record.correlationId),
            .result = std::int64_t{record.returnValue},
            .thread = ThreadId{record.threadId}};
  set_times(call, record.start, record.end);
  write_call("[CUDA internal launch]", call);
}

/// Lazy loading becomes a call inside the one that set it off, usually a kernel's first launch.
void ActivityDecoder::write_overhead([[maybe_unused]] const CUpti_Activity& activity) {
#if CUPTI_API_VERSION >= 24
  const auto& record = as<CUpti_ActivityOverhead3>(activity);
  if (record.overheadKind != CUPTI_ACTIVITY_OVERHEAD_LAZY_FUNCTION_LOADING ||
      record.objectKind != CUPTI_ACTIVITY_OBJECT_THREAD || record.correlationId == 0)
    return;
  Call call{.correlation = widener_.widen(record.correlationId),
            .thread = ThreadId{record.objectId.pt.threadId}};
  set_times(call, record.start, record.end);
  if (call.timing == Timing::kept) write_call("[CUDA lazy loading]", call);
#endif
}

void release_record([[maybe_unused]] const CUpti_Activity& record,
                    [[maybe_unused]] std::uint32_t cupti_version) {
#if CUPTI_API_VERSION >= 24
  if (record.kind == CUPTI_ACTIVITY_KIND_OVERHEAD && cupti_version >= cupti_version::v12_6)
    std::free(as<CUpti_ActivityOverhead3>(record).overheadData);
#endif
}

void ActivityDecoder::decode(const CUpti_Activity& record) {
  if (record.kind == graph_host_node_kind) {
    const auto& node = as<GraphHostNodeRecord>(record);
    return write_operation(node, node.correlationId, host_function_name, host_function_config, {});
  }
  switch (record.kind) {
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
      return write_kernel(as<CUpti_ActivityKernel5>(record));
    case CUPTI_ACTIVITY_KIND_MEMCPY: return write_copy(record);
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
#if CUPTI_API_VERSION >= 26
    case CUPTI_ACTIVITY_KIND_MEM_DECOMPRESS: {
      const auto& batch = as<CUpti_ActivityMemDecompress>(record);
      return write_operation(batch, batch.correlationId, "[CUDA decompression]", {},
                             std::uint64_t{batch.sourceBytes});
    }
#endif
    case CUPTI_ACTIVITY_KIND_INTERNAL_LAUNCH_API:
      return write_internal_launch(as<CUpti_ActivityAPI>(record));
    case CUPTI_ACTIVITY_KIND_OVERHEAD: return write_overhead(record);
    case CUPTI_ACTIVITY_KIND_MEMORY2: return write_allocation(as<CUpti_ActivityMemory3>(record));
    case CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER:
      return write_migration(as<CUpti_ActivityUnifiedMemoryCounter2>(record));
    default: return;
  }
}

}  // namespace gpuprof::cuda
