#include "import/sqlite/cupti_rows.hpp"

namespace gpuprof::importing {
namespace {

// In the order of CUPTI's enumerations.
constexpr std::array copy_kinds{
    ActivityKind::copy_unknown, ActivityKind::copy_htod, ActivityKind::copy_dtoh,
    ActivityKind::copy_htoa,    ActivityKind::copy_atoh, ActivityKind::copy_atoa,
    ActivityKind::copy_atod,    ActivityKind::copy_dtoa, ActivityKind::copy_dtod,
    ActivityKind::copy_htoh,    ActivityKind::copy_ptop};
constexpr std::array memory_kinds{MemoryKind::pageable, MemoryKind::pinned,  MemoryKind::device,
                                  MemoryKind::array,    MemoryKind::managed, MemoryKind::device,
                                  MemoryKind::managed};
constexpr std::array wait_kinds{WaitKind::other, WaitKind::host_for_event,
                                WaitKind::stream_for_event, WaitKind::host_for_stream,
                                WaitKind::host_for_context};

core::MaybeCount applicable(const Database::Row& row, std::string_view column) {
  constexpr std::uint64_t not_applicable = 0xffff'ffff;
  const core::MaybeCount id = row.count(column);
  return id != not_applicable ? id : std::nullopt;
}

}  // namespace

MemoryKind cupti_memory_kind(core::MaybeCount number, std::uint64_t pageable) {
  return number && *number - pageable < memory_kinds.size() ? memory_kinds[*number - pageable]
                                                            : MemoryKind::unknown;
}

core::LaunchConfigDef cupti_kernel_config(const Database::Row& row) {
  return {.kind = ActivityKind::kernel,
          .grid = row.dimensions("gridX", "gridY", "gridZ"),
          .block = row.dimensions("blockX", "blockY", "blockZ"),
          .registers = row.count("registersPerThread"),
          .static_shared_bytes = row.count("staticSharedMemory"),
          .dynamic_shared_bytes = row.count("dynamicSharedMemory")};
}

core::LaunchConfigDef cupti_copy_config(const Database::Row& row, std::uint64_t pageable) {
  const std::uint64_t kind = row.number("copyKind");
  core::LaunchConfigDef config{
      .kind = kind < copy_kinds.size() ? copy_kinds[kind] : ActivityKind::copy_unknown,
      .source_memory = cupti_memory_kind(row.count("srcKind"), pageable),
      .destination_memory = cupti_memory_kind(row.count("dstKind"), pageable)};
  if (config.kind == ActivityKind::copy_ptop) {
    config.source_device = row.count("srcDeviceId");
    config.destination_device = row.count("dstDeviceId");
  }
  return config;
}

core::Signal cupti_signal(const Database::Row& row) {
  return {{},
          core::Correlation{row.number("correlationId")},
          row.number("eventId"),
          row.number("contextId"),
          row.number("streamId"),
          applicable(row, "eventSyncId").value_or(0)};
}

core::Wait cupti_wait(const Database::Row& row, std::string_view type_column,
                      std::string_view event_column) {
  const std::uint64_t type = row.number(type_column);
  return {{},
          core::Correlation{row.number("correlationId")},
          type < wait_kinds.size() ? wait_kinds[type] : WaitKind::other,
          row.number("contextId"),
          applicable(row, "streamId"),
          applicable(row, event_column),
          applicable(row, "eventSyncId").value_or(0)};
}

}  // namespace gpuprof::importing
