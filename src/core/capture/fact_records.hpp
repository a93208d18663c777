// What backends and importers declare, so that the analyses need not know vendors or parse
// diagnostics. These name a backend or a call as text, as totals do, so they apply to totals too.
#pragma once

#include "core/capture/record_kind.hpp"

namespace gpuprof::core {

enum class Fact : std::uint8_t {
  none = 0,
  imported = 1,            // from another tool's trace
  run_by_command = 2,      // recorded by `gpuprof run`
  run_by_environment = 3,  // recorded by a linked program that was given the GPUPROF_* variables
  no_start_times = 4,      // operations have only durations, and are laid end to end
  kernels_replayed = 5,    // to read their counters, which distorts every host time
  tracked_only = 6,        // only the events passed to gpuprof::track were recorded
  no_calls = 7,            // a backend recorded device work, but no API calls
  start_discarded = 8,     // the flight recorder dropped older records, as it was asked to
  start_overwritten = 9,   // it ran out of memory, and dropped more than that
  end_missing = 10,        // an unknown number of the latest records never arrived
};

struct WindowFact {
  Fact fact{};
  GPUPROF_TRAITS(window, repeated, detail)
  GPUPROF_RECORD(window_fact, fact)
};

/// How a backend's API behaves, and what tracing it costs the host.
struct ApiFacts {
  std::string_view backend;
  std::uint64_t call_ns = 0;
  std::uint64_t launch_ns = 0;  // extra for a call that launches work
  std::uint64_t operation_ns = 0;
  bool includes_driver_cost = false;  // if not, a DriverCost gives the rest for each device
  MaybeCount default_stream;          // the id of the legacy default stream
  bool blocking_copies_use_default_stream = false;
  bool streams_span_contexts = false;  // stream ids are global, and waits name no context
  bool has_unseen_calls = false;       // only the calls that hand work over are recorded
  std::uint64_t cold_launch_ns = 0;    // the most that a launch costs extra with cold caches
  GPUPROF_TRAITS(definition, repeated, detail)
  GPUPROF_RECORD(api_facts, backend, call_ns, launch_ns, operation_ns, includes_driver_cost,
                 default_stream, blocking_copies_use_default_stream, streams_span_contexts,
                 has_unseen_calls, cold_launch_ns)
};

/// What a device's driver spends on timing each operation.
struct DriverCost {
  std::string_view backend;
  std::uint64_t device = 0;
  std::uint64_t operation_ns = 0;
  GPUPROF_TRAITS(definition, repeated, detail)
  GPUPROF_RECORD(driver_cost, backend, device, operation_ns)
};

/// What the API function of this name does.
struct CallRole {
  std::string_view name;
  bool launches = false;  // a kernel, a graph, a copy or a fill
  bool launches_graph = false;
  bool copies = false;
  bool asynchronous = false;
  bool synchronises = false;      // it waits, whether or not a Wait record says so
  bool only_waits = false;        // waiting is its whole purpose
  bool waits_for_device = false;  // for all of its streams
  bool polls = false;
  bool allocates = false;  // not from a stream's pool, which is cheap
  bool frees = false;
  bool compiles = false;         // or loads a module
  bool completes_event = false;  // one that earlier calls may be waiting for
  std::int64_t not_ready = 0;    // what a poll returns while the work is unfinished
  GPUPROF_TRAITS(definition, repeated, detail)
  GPUPROF_RECORD(call_role, name, launches, launches_graph, copies, asynchronous, synchronises,
                 only_waits, waits_for_device, polls, allocates, frees, compiles, completes_event,
                 not_ready)
};

/// Only the window's first calls of this API function were recorded.
struct PartialCalls {
  std::string_view name;
  GPUPROF_TRAITS(window, repeated, detail)
  GPUPROF_RECORD(partial_calls, name)
};

}  // namespace gpuprof::core
