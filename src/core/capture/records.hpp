// The records of a window, shared by all backends. docs/file-format.md describes them.
#pragma once

#include <gpuprof/diagnostic.hpp>
#include <gpuprof/kinds.hpp>

#include <string_view>

#include "core/capture/fact_records.hpp"

namespace gpuprof::core {

// Scopes. A scope record belongs to the thread of its block, and uses the host's clock.

/// Scopes that nest deeper than this are dropped and counted.
inline constexpr std::uint32_t max_scope_depth = 1024;

struct ScopeBegin {
  FixedStamp time;
  FixedStringId name;
  GPUPROF_TRAITS(scope, by_thread, counted)
  GPUPROF_RECORD(scope_begin, time, name)
};

/// Ends the thread's innermost scope or join.
struct ScopeEnd {
  FixedStamp time;
  GPUPROF_TRAITS(scope, by_thread, detail)
  GPUPROF_RECORD(scope_end, time)
};

/// Like ScopeEnd, for a scope that was still open when its thread exited.
struct ScopeCut {
  FixedStamp time;
  GPUPROF_TRAITS(scope, by_thread, detail)
  GPUPROF_RECORD(scope_cut, time)
};

struct NamedScopeBegin {
  FixedStamp time;
  std::string_view name;
  GPUPROF_TRAITS(scope, by_thread, counted)
  GPUPROF_RECORD(named_scope_begin, time, name)
};

struct JoinBegin {
  FixedStamp time;
  RangeId range{};
  GPUPROF_TRAITS(scope, by_thread, detail)
  GPUPROF_RECORD(join_begin, time, range)
};

/// Gives the thread's innermost scope an id that others can join.
struct ScopeShare {
  RangeId range{};
  GPUPROF_TRAITS(scope, by_thread, detail)
  GPUPROF_RECORD(scope_share, range)
};

/// The FLOPs and bytes that the user declares for the thread's innermost scope.
struct ScopeWork {
  double flops = 0;
  double bytes = 0;
  Resource precision{};
  Stamp time{};
  GPUPROF_TRAITS(scope, by_thread, detail)
  GPUPROF_RECORD(scope_work, flops, bytes, precision, time)
};

struct RangeBegin {
  Stamp time{};
  RangeId range{};
  std::string_view name;
  GPUPROF_TRAITS(scope, by_thread, counted)
  GPUPROF_RECORD(range_begin, time, range, name)
};

struct RangeEnd {
  Stamp time{};
  RangeId range{};
  GPUPROF_TRAITS(scope, by_time, detail)
  GPUPROF_RECORD(range_end, time, range)
};

// What backends observe. A `length` is in the ticks of the clock that gave `start`.

struct Call {
  SourceId source{};
  StringId name{};
  Correlation correlation{};
  Stamp start{};
  std::int64_t length = 0;
  std::optional<std::int64_t> result;
  ClockId clock{};
  ThreadId thread{};  // none: the block's
  Timing timing{};
  bool is_internal = false;  // made by a vendor's runtime, and so left out of the analyses
  GPUPROF_TRAITS(event, by_call, counted)
  GPUPROF_RECORD(call, source, name, correlation, start, length, result, clock, thread, timing,
                 is_internal)
};

struct Operation {
  LaunchConfigId config{};
  QueueId queue{};
  Correlation correlation{};
  Stamp start{};
  std::int64_t length = 0;
  MaybeCount bytes;
  std::optional<std::int64_t> queued_before;  // ticks from being enqueued to `start`
  Timing timing{};
  bool handed_over = false;  // its call is gpuprof::track, which follows the enqueue
  std::uint64_t graph = 0;
  std::uint64_t graph_node = 0;
  bool ended_before_call = false;  // if handed over: it had finished by then
  GPUPROF_TRAITS(event, by_call, counted)
  GPUPROF_RECORD(operation, config, queue, correlation, start, length, bytes, queued_before, timing,
                 handed_over, graph, graph_node, ended_before_call)
};

/// A packet in one of HSA's hardware queues. Only timelines show it, since the work that it stands
/// for has an Operation too.
struct Packet {
  SourceId source{};
  Correlation correlation{};
  StringId name{};
  std::uint64_t device = 0;
  std::uint64_t queue = 0;
  std::uint64_t index = 0;  // in its queue
  Stamp time{};             // of its doorbell, on the host's clock
  ClockId run_clock{};
  Stamp run_start{};
  std::int64_t run_length = 0;
  Timing timing{};
  GPUPROF_TRAITS(event, by_call, detail)
  GPUPROF_RECORD(packet, source, correlation, name, device, queue, index, time, run_clock,
                 run_start, run_length, timing)
};

/// A hardware counter's value for the kernel that a call launched, read by replaying the kernel.
/// Without a correlation, it belongs to the operation that precedes it in the capture.
struct Counter {
  StringId name{};
  double value = 0;
  SourceId source{};
  Correlation correlation{};
  GPUPROF_TRAITS(event, by_call, detail)
  GPUPROF_RECORD(counter, name, value, source, correlation)
};

/// A hardware counter's value for a whole device over an interval.
struct Sample {
  StringId name{};
  double value = 0;
  Stamp start{};
  std::int64_t length = 0;
  ClockId clock{};
  SourceId source{};
  std::uint64_t device = 0;
  GPUPROF_TRAITS(event, by_time, detail)
  GPUPROF_RECORD(sample, name, value, start, length, clock, source, device)
};

/// A call recorded `event`, which completes with the call's own command or, if it has none, with
/// the stream's earlier work. Vendors reuse event ids, so a wait refers to the latest signal before
/// it, unless `serial` is given.
struct Signal {
  SourceId source{};
  Correlation correlation{};
  std::uint64_t event = 0;
  std::uint64_t context = 0;
  MaybeCount stream;  // empty if the host completes the event
  std::uint64_t serial = 0;
  GPUPROF_TRAITS(event, by_call, detail)
  GPUPROF_RECORD(signal, source, correlation, event, context, stream, serial)
};

struct Wait {
  SourceId source{};
  Correlation correlation{};
  WaitKind kind{};
  std::uint64_t context = 0;
  MaybeCount stream;
  MaybeCount event;
  std::uint64_t serial = 0;
  GPUPROF_TRAITS(event, by_call, detail)
  GPUPROF_RECORD(wait, source, correlation, kind, context, stream, event, serial)
};

/// Memory was allocated or freed. An address means the same block until it is freed.
struct Allocation {
  SourceId source{};
  Correlation correlation{};
  std::uint64_t address = 0;
  Stamp time{};
  ClockId clock{};
  std::uint64_t bytes = 0;
  MemoryKind memory{};
  MaybeCount device;
  bool freed = false;
  GPUPROF_TRAITS(event, by_call, detail)
  GPUPROF_RECORD(allocation, source, correlation, address, time, clock, bytes, memory, device,
                 freed)
};

/// Time that gpuprof took from one of the program's threads, beyond what ApiFacts models.
struct MeasuredCost {
  Stamp time{};
  std::int64_t ns = 0;
  GPUPROF_TRAITS(event, by_time, detail)
  GPUPROF_RECORD(measured_cost, time, ns)
};

// The window.

struct WindowBegin {
  std::uint64_t process = 0;
  std::int64_t monotonic_ns = 0;
  std::int64_t wall_ns = 0;  // at the same moment
  std::string_view host;
  std::string_view program;
  MaybeCount rank;
  MaybeCount ranks;
  GPUPROF_TRAITS(window, repeated, detail)
  GPUPROF_RECORD(window_begin, process, monotonic_ns, wall_ns, host, program, rank, ranks)
};

struct WindowStart {
  Stamp time{};
  GPUPROF_TRAITS(window, earlier, detail)
  GPUPROF_RECORD(window_start, time)
};

struct WindowStop {
  Stamp time{};
  GPUPROF_TRAITS(window, later, detail)
  GPUPROF_RECORD(window_stop, time)
};

/// Nothing of the window follows.
struct WindowEnd {
  GPUPROF_TRAITS(window, later, detail)
  GPUPROF_RECORD(window_end, )
};

/// All that was launched before `time` has finished, and its records came before this one.
struct CompletionWatermark {
  Stamp time{};
  GPUPROF_TRAITS(window, by_time, detail)
  GPUPROF_RECORD(completion_watermark, time)
};

/// The window is the later part of a longer one. Scopes that begin before its start were open then.
struct Continuation {
  GPUPROF_TRAITS(window, earlier, detail)
  GPUPROF_RECORD(continuation, )
};

/// The earlier parts had this source's calls from `first` to `last`.
struct EarlierCalls {
  SourceId source{};
  Correlation first{};
  Correlation last{};
  GPUPROF_TRAITS(window, earlier, detail)
  GPUPROF_RECORD(earlier_calls, source, first, last)
};

/// The window was cut from a longer recording at `start`, and may hold some earlier records.
struct Slice {
  Stamp start{};
  GPUPROF_TRAITS(window, repeated, detail)
  GPUPROF_RECORD(slice, start)
};

/// The longer recording had this source, but this window did not ask for it, so readers skip it.
struct SourceHidden {
  SourceId source{};
  GPUPROF_TRAITS(window, repeated, detail)
  GPUPROF_RECORD(source_hidden, source)
};

// Definitions. They may come after the records that use them.

/// A source stops referring to a launch configuration or a queue once it has defined this many
/// newer ones, so a reader of a long window can forget the oldest. Preambles keep twice as many,
/// because the definitions of different threads do not arrive in order.
inline constexpr std::size_t max_definitions_in_use = std::size_t{1} << 14;

/// A source records this many distinct kernel names in a window, and totals keep as many. Kernels
/// with other names share one.
inline constexpr std::size_t max_kernel_names = std::size_t{1} << 15;
inline constexpr std::string_view other_kernels = "(other kernels)";

struct SourceDef {
  SourceId id{};
  std::string_view name;   // "cuda"
  std::string_view label;  // "CUDA", as in "[CUDA memset]"
  // The source may deliver operations that were launched outside the window. Its correlation ids
  // rise with time, so the ids of the window's calls tell them apart.
  bool leaks_operations = false;
  bool records_allocations = false;
  GPUPROF_TRAITS(definition, repeated, detail)
  GPUPROF_RECORD(source_def, id, name, label, leaks_operations, records_allocations)
};

struct StringDef {
  StringId id{};
  std::string_view text;
  // The first strings are names that stay in use. A source defines a later one again if it has
  // defined 65,536 others since.
  Retention retention() const { return {raw(id) >> 16 != 0 ? 1U : 0U, raw(id), 1 << 17}; }
  GPUPROF_TRAITS(definition, repeated, detail)
  GPUPROF_RECORD(string_def, id, text)
};

struct ThreadDef {
  ThreadId id{};
  std::string_view name;
  bool chosen = false;  // by the user, and so preferred to the system's name
  Retention retention() const { return {chosen ? 1U : 0U, raw(id), 1 << 14}; }
  GPUPROF_TRAITS(definition, repeated, detail)
  GPUPROF_RECORD(thread_def, id, name, chosen)
};

struct DeviceDef {
  SourceId source{};
  std::uint64_t index = 0;
  std::string_view name;
  std::string_view driver;
  MaybeCount compute_units;
  MaybeCount memory_bytes;
  std::optional<bool> is_cpu;
  UnitLimits unit;
  std::vector<Ceiling> ceilings = {};
  GPUPROF_TRAITS(definition, repeated, detail)
  GPUPROF_RECORD(device_def, source, index, name, driver, compute_units, memory_bytes, is_cpu,
                 unit.warp_size, unit.threads, unit.blocks, unit.registers, unit.shared_bytes,
                 unit.reserved_shared_bytes, ceilings)
};

inline DeviceDef record_of(SourceId source, const Device& device) {
  return {source,        device.index,         device.name,
          device.driver, device.compute_units, device.memory_bytes,
          device.is_cpu, device.unit_limits,   device.ceilings};
}

/// For a device that is the host's CPU: how long the threads that may be its workers ran during the
/// window, and how long they were runnable but waited for a core.
struct CoreUse {
  std::uint64_t ran_ns = 0;
  std::uint64_t waited_ns = 0;
  GPUPROF_TRAITS(window, earlier, detail)
  GPUPROF_RECORD(core_use, ran_ns, waited_ns)
};

struct QueueDef {
  QueueId id{};
  SourceId source{};
  std::uint64_t device = 0;
  std::uint64_t context = 0;
  std::uint64_t stream = 0;
  ClockId clock{};
  bool out_of_order = false;
  Retention retention() const { return {raw(source), raw(id), 2 * max_definitions_in_use}; }
  GPUPROF_TRAITS(definition, repeated, detail)
  GPUPROF_RECORD(queue_def, id, source, device, context, stream, clock, out_of_order)
};

/// What repeated operations have in common, stored once.
struct LaunchConfigDef {
  LaunchConfigId id{};
  ActivityKind kind{};
  StringId name{};  // mangled; none: named after the kind
  MemoryKind source_memory{};
  MemoryKind destination_memory{};
  std::optional<Dim3> grid;
  std::optional<Dim3> block;
  MaybeCount registers;
  MaybeCount static_shared_bytes;
  MaybeCount dynamic_shared_bytes;
  std::optional<Dim3> global_size;
  MaybeCount local_memory_bytes;
  MaybeCount source_device;
  MaybeCount destination_device;
  StringId captured_in{};  // a graph node's scope path, with a NUL after each name
  SourceId source{};
  std::uint64_t batched_copies = 0;  // for a batch that is timed as one operation, its size
  bool runs_on_host = false;         // a host function, which holds up its stream but no device
  StackId captured_by{};             // where a graph node was made
  StringId collectives{};            // the Collective records that a graph node serves, encoded
  Retention retention() const { return {raw(source), raw(id), 2 * max_definitions_in_use}; }
  GPUPROF_TRAITS(definition, repeated, detail)
  GPUPROF_RECORD(launch_config_def, id, kind, name, source_memory, destination_memory, grid, block,
                 registers, static_shared_bytes, dynamic_shared_bytes, global_size,
                 local_memory_bytes, source_device, destination_device, captured_in, source,
                 batched_copies, runs_on_host, captured_by, collectives)
};

/// A clock without pairs is mapped through its operations' enqueue stamps, which lie inside their
/// calls.
struct ClockDef {
  ClockId id{};
  SourceId source{};
  std::string_view name;
  std::uint64_t ticks_per_second = 0;  // for a cycle counter, an estimate that pairs refine
  GPUPROF_TRAITS(definition, repeated, detail)
  GPUPROF_RECORD(clock_def, id, source, name, ticks_per_second)
};

struct ClockPair {
  ClockId clock{};
  Stamp stamp{};
  std::int64_t monotonic_ns = 0;
  std::int64_t uncertainty_ns = 0;
  Retention retention() const { return {raw(clock), static_cast<std::uint64_t>(monotonic_ns), 16}; }
  GPUPROF_TRAITS(definition, repeated, detail)
  GPUPROF_RECORD(clock_pair, clock, stamp, monotonic_ns, uncertainty_ns)
};

// Losses and diagnostics.

enum class LossCause : std::uint8_t {
  buffer_full = 0,
  too_deep = 1,
  vendor = 2,         // the vendor's library dropped them
  backlog = 3,        // too many commands awaited collection
  links = 4,          // joins, waits, allocations, counters and so on: not in Completeness
  still_in_call = 5,  // pending: the enqueue had not returned by the deadline
  no_backend = 6,     // events were handed over to a backend that is not recording
  extension = 7,      // enqueued through an extension's function
  unmatched_end = 8,  // scopes ended on another thread or out of order; no record is lost
  not_written = 9,    // the file could take no more
  threads = 10,       // so many threads recorded at once that each chunk of the buffer had an owner
  submit_rate = 11,   // external spans came faster than the drain could take them
  kernel_names = 12,  // operations lost their names; no record is lost
  stacks = 13,        // calls lost their stacks; no record is lost
};

/// Whether Completeness counts what is lost for this cause.
constexpr bool is_counted(LossCause cause) {
  return cause != LossCause::links && cause != LossCause::unmatched_end &&
         cause != LossCause::kernel_names && cause != LossCause::stacks;
}

struct Loss {
  SourceId source{};
  LossCause cause{};
  std::uint64_t count = 0;
  GPUPROF_TRAITS(window, once, detail)
  GPUPROF_RECORD(loss, source, cause, count)
};

struct DiagnosticRecord {
  Severity severity{};
  std::string_view code;
  std::string_view backend;
  std::string_view message;
  std::string_view fix;
  GPUPROF_TRAITS(window, repeated, detail)
  GPUPROF_RECORD(diagnostic, severity, code, backend, message, fix)
};

inline DiagnosticRecord record_of(const Diagnostic& diagnostic) {
  return {diagnostic.severity, diagnostic.code, diagnostic.backend, diagnostic.message,
          diagnostic.fix};
}

/// A metric or set was asked for, and could not be read. A diagnostic says why.
struct MetricMissing {
  std::string_view name;
  GPUPROF_TRAITS(window, repeated, detail)
  GPUPROF_RECORD(metric_missing, name)
};

/// Says which run wrote a file, so that the run's other processes leave the file alone. Without a
/// text, it only says that the file was streamed.
struct RunMark {
  std::string_view text;
  bool linked = false;  // the run began in a linked program, and not in `gpuprof run`
  GPUPROF_TRAITS(window, earlier, detail)
  GPUPROF_RECORD(run_mark, text, linked)
};

/// Blocks are missing here, so begins and ends no longer match across this point.
struct Gap {
  GPUPROF_TRAITS(window, in_place, detail)
  GPUPROF_RECORD(gap, )
};

}  // namespace gpuprof::core
