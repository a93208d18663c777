// What all records have in common.
#pragma once

#include <optional>
#include <string_view>
#include <tuple>

#include "core/capture/ids.hpp"

namespace gpuprof::core {

enum class RecordKind : std::uint8_t {
  scope_begin = 1,
  scope_end = 2,
  scope_cut = 3,
  named_scope_begin = 4,
  join_begin = 5,
  scope_share = 6,
  range_begin = 7,
  range_end = 8,
  call = 9,
  operation = 10,
  signal = 11,
  wait = 12,
  allocation = 13,
  counter = 14,
  scope_work = 15,
  sample = 16,
  window_begin = 32,
  window_start = 33,
  window_stop = 34,
  window_end = 35,
  source_def = 36,
  string_def = 37,
  thread_def = 38,
  device_def = 39,
  queue_def = 40,
  launch_config_def = 41,
  clock_def = 42,
  clock_pair = 43,
  loss = 44,
  diagnostic = 45,
  gap = 46,
  completion_watermark = 47,
  continuation = 48,
  earlier_calls = 49,
  source_hidden = 50,
  run_mark = 51,
  slice = 52,
  core_use = 53,
  metric_missing = 54,
  window_fact = 55,
  api_facts = 56,
  call_role = 57,
  driver_cost = 58,
  window_total = 64,
  scope_total = 65,
  activity_total = 66,
  call_total = 67,
  projected_run = 68,
  projected_row = 69,
};

/// Whether Completeness counts records of this kind.
constexpr bool is_counted(RecordKind kind) {
  return kind == RecordKind::scope_begin || kind == RecordKind::named_scope_begin ||
         kind == RecordKind::range_begin || kind == RecordKind::call ||
         kind == RecordKind::operation;
}

using MaybeCount = std::optional<std::uint64_t>;

/// Stored in full, because the recording path has no time to pack it.
struct FixedStamp {
  Stamp value{};
};
struct FixedStringId {
  std::uint32_t value = 0;
};

}  // namespace gpuprof::core

/// Lists a record's stored fields. Append only: a reader takes a missing field as zero and skips
/// one that it does not know. Trailing zeros are not stored, so rare fields go last.
#define GPUPROF_RECORD(name, ...)                             \
  static constexpr RecordKind record_kind = RecordKind::name; \
  auto fields() {                                             \
    return std::tie(__VA_ARGS__);                             \
  }                                                           \
  auto fields() const {                                       \
    return std::tie(__VA_ARGS__);                             \
  }
