// The list of record kinds, and the traits and macros with which each kind describes itself.
#pragma once

#include <optional>
#include <tuple>

#include "core/capture/ids.hpp"

/// Every kind of record: its number in the file, its enumerator and its struct. The enumeration and
/// the table of records are both generated from this list. A number is never reused.
#define GPUPROF_RECORD_KINDS(X)                    \
  X(1, scope_begin, ScopeBegin)                    \
  X(2, scope_end, ScopeEnd)                        \
  X(3, scope_cut, ScopeCut)                        \
  X(4, named_scope_begin, NamedScopeBegin)         \
  X(5, join_begin, JoinBegin)                      \
  X(6, scope_share, ScopeShare)                    \
  X(7, range_begin, RangeBegin)                    \
  X(8, range_end, RangeEnd)                        \
  X(9, call, Call)                                 \
  X(10, operation, Operation)                      \
  X(11, signal, Signal)                            \
  X(12, wait, Wait)                                \
  X(13, allocation, Allocation)                    \
  X(14, counter, Counter)                          \
  X(15, scope_work, ScopeWork)                     \
  X(16, sample, Sample)                            \
  X(17, call_stack, CallStack)                     \
  X(18, thread_time, ThreadTime)                   \
  X(19, pc_samples, PcSamples)                     \
  X(20, stack_sample, StackSample)                 \
  X(21, measured_cost, MeasuredCost)               \
  X(22, collective, Collective)                    \
  X(23, packet, Packet)                            \
  X(32, window_begin, WindowBegin)                 \
  X(33, window_start, WindowStart)                 \
  X(34, window_stop, WindowStop)                   \
  X(35, window_end, WindowEnd)                     \
  X(36, source_def, SourceDef)                     \
  X(37, string_def, StringDef)                     \
  X(38, thread_def, ThreadDef)                     \
  X(39, device_def, DeviceDef)                     \
  X(40, queue_def, QueueDef)                       \
  X(41, launch_config_def, LaunchConfigDef)        \
  X(42, clock_def, ClockDef)                       \
  X(43, clock_pair, ClockPair)                     \
  X(44, loss, Loss)                                \
  X(45, diagnostic, DiagnosticRecord)              \
  X(46, gap, Gap)                                  \
  X(47, completion_watermark, CompletionWatermark) \
  X(48, continuation, Continuation)                \
  X(49, earlier_calls, EarlierCalls)               \
  X(50, source_hidden, SourceHidden)               \
  X(51, run_mark, RunMark)                         \
  X(52, slice, Slice)                              \
  X(53, core_use, CoreUse)                         \
  X(54, metric_missing, MetricMissing)             \
  X(55, window_fact, WindowFact)                   \
  X(56, api_facts, ApiFacts)                       \
  X(57, call_role, CallRole)                       \
  X(58, driver_cost, DriverCost)                   \
  X(59, partial_calls, PartialCalls)               \
  X(60, module_def, ModuleDef)                     \
  X(61, location_def, LocationDef)                 \
  X(62, stack_def, StackDef)                       \
  X(63, symbol_def, SymbolDef)                     \
  X(64, window_total, WindowTotal)                 \
  X(65, scope_total, ScopeTotal)                   \
  X(66, activity_total, ActivityTotal)             \
  X(67, call_total, CallTotal)                     \
  X(68, projected_run, ProjectedRun)               \
  X(69, projected_row, ProjectedRow)

namespace gpuprof::core {

#define GPUPROF_ENUMERATOR(number, name, Record) name = (number),
enum class RecordKind : std::uint8_t { GPUPROF_RECORD_KINDS(GPUPROF_ENUMERATOR) };
#undef GPUPROF_ENUMERATOR

enum class RecordClass : std::uint8_t {
  unknown,     // a kind from a later version
  scope,       // part of a thread's scopes and ranges
  event,       // something that a backend observed
  definition,  // something that other records refer to
  window,      // a marker in the window, or a statement about all of it
  total,       // a sum of events
};

/// Where a record goes when its window is cut in two: for a snapshot, by the flight recorder, or by
/// the streaming aggregator. Its time is its field `time` or `start`, on its `clock` if it has one.
enum class CutRule : std::uint8_t {
  by_time,
  by_thread,  // by its time, but never to an earlier part than its thread's previous such record
  by_call,    // with the call of its `source` and `correlation`, and without one by its time
  earlier,
  later,
  once,      // to the part that is kept, and to the earlier one if both are
  repeated,  // to both parts, through the later one's preamble if need be
  in_place,  // to both parts, but never through the preamble
};

/// How a record is counted when there is no room for it.
enum class LossRule : std::uint8_t {
  counted,  // in Completeness::dropped
  detail,   // as LossCause::links, in a diagnostic of its own
};

struct RecordTraits {
  RecordClass record_class = RecordClass::unknown;
  CutRule cut{};
  LossRule loss = LossRule::detail;
};

/// A `repeated` record may return this from `retention()`. A preamble then keeps only the `limit`
/// with the highest `order` in each `group`. Of other kinds it keeps every distinct record.
struct Retention {
  std::uint64_t group;
  std::uint64_t order;
  std::size_t limit;
};

using MaybeCount = std::optional<std::uint64_t>;

/// Stored at a fixed width, because the recording path has no time for a varint.
struct FixedStamp {
  Stamp value{};
};
struct FixedStringId {
  std::uint32_t value = 0;
};

}  // namespace gpuprof::core

/// States a record's RecordClass, CutRule and LossRule.
#define GPUPROF_TRAITS(record_class, cut, loss) \
  static constexpr RecordTraits traits{RecordClass::record_class, CutRule::cut, LossRule::loss};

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
