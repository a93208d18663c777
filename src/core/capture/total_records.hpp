// Records that sum up events which the capture does not store one by one.
#pragma once

#include <gpuprof/kinds.hpp>

#include <string_view>

#include "core/capture/record_kind.hpp"

namespace gpuprof::core {

struct WindowTotal {
  std::int64_t duration_ns = 0;
  std::uint64_t kept = 0;
  std::uint64_t invalid = 0;
  std::uint64_t untimed = 0;
  std::uint64_t pending = 0;
  std::optional<bool> knows_allocations;
  std::int64_t measured_cost_ns = 0;  // MeasuredCost, and the calls whose kernels were replayed
  std::uint64_t cut_at_start = 0;     // how many of the scopes' `cut` calls were cut at the start
  std::int64_t beside_scopes_ns = 0;  // device time in no scope, launched while one was open
  std::uint64_t launches_without_work = 0;
  GPUPROF_TRAITS(total, earlier, detail)
  GPUPROF_RECORD(window_total, duration_ns, kept, invalid, untimed, pending, knows_allocations,
                 measured_cost_ns, cut_at_start, beside_scopes_ns, launches_without_work)
};

/// Number 0 is the whole window, and 1 the work in no scope. A parent comes before its children.
struct ScopeTotal {
  std::uint64_t number = 0;
  std::uint64_t parent = 0;
  std::string_view name;
  std::int64_t first_use_ns = 0;
  std::uint64_t calls = 0;
  std::uint64_t cut = 0;
  std::optional<std::int64_t> host_ns;
  std::optional<std::int64_t> gpu_ns;
  std::int64_t busy_ns = 0;
  std::int64_t span_ns = 0;
  std::uint64_t kernels = 0;
  std::uint64_t copies = 0;
  std::uint64_t operations = 0;
  MaybeCount copied_bytes;
  std::uint64_t allocations = 0;
  std::uint64_t allocated_bytes = 0;
  std::uint64_t peak_bytes = 0;
  std::uint64_t inferred_operations = 0;
  std::string_view host_durations;  // of single calls
  std::string_view busy_durations;
  GPUPROF_TRAITS(total, earlier, detail)
  GPUPROF_RECORD(scope_total, number, parent, name, first_use_ns, calls, cut, host_ns, gpu_ns,
                 busy_ns, span_ns, kernels, copies, operations, copied_bytes, allocations,
                 allocated_bytes, peak_bytes, inferred_operations, host_durations, busy_durations)
};

struct ActivityTotal {
  std::uint64_t scope = 0;
  std::string_view name;  // mangled
  ActivityKind kind{};
  std::string_view backend;
  std::uint64_t device = 0;
  std::uint64_t calls = 0;
  MaybeCount bytes;
  std::string_view durations;
  bool runs_on_host = false;
  std::string_view replayed_durations;
  GPUPROF_TRAITS(total, earlier, detail)
  GPUPROF_RECORD(activity_total, scope, name, kind, backend, device, calls, bytes, durations,
                 runs_on_host, replayed_durations)
};

struct CallTotal {
  std::string_view name;
  std::string_view backend;
  std::uint64_t calls = 0;
  std::string_view durations;
  GPUPROF_TRAITS(total, earlier, detail)
  GPUPROF_RECORD(call_total, name, backend, calls, durations)
};

/// A run of which always-on mode recorded short windows.
struct ProjectedRun {
  double run_ns = 0;
  double covered_ns = 0;  // the part of the run that the estimates cover
  double active_ns = 0;   // from each attach to its detach
  double allowed_ns = 0;  // by the budget
  double windows = 0;
  double steps = 0;          // between quiet points; 0 if windows were timed
  double bias_bound_ns = 0;  // covered_ns times the share by which scaling by time may be off
  double gpu_ns = 0;
  double gpu_variance = 0;
  GPUPROF_TRAITS(total, earlier, detail)
  GPUPROF_RECORD(projected_run, run_ns, covered_ns, active_ns, allowed_ns, windows, steps,
                 bias_bound_ns, gpu_ns, gpu_variance)
};

/// An activity's or a scope's totals, scaled to that run.
struct ProjectedRow {
  std::string_view name;     // mangled, or a scope's path with a NUL after each name
  std::string_view backend;  // empty for a scope
  ActivityKind kind{};
  double calls = 0;
  double calls_variance = 0;
  double gpu_ns = 0;
  double gpu_variance = 0;
  double covariance = 0;  // of gpu_ns with the run's
  GPUPROF_TRAITS(total, earlier, detail)
  GPUPROF_RECORD(projected_row, name, backend, kind, calls, calls_variance, gpu_ns, gpu_variance,
                 covariance)
};

}  // namespace gpuprof::core
