// Why a run took as long as it did, as plain values. docs/why-slow.md has the methods.
#pragma once

#include <gpuprof/events.hpp>
#include <gpuprof/stacks.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace gpuprof {

/// What a stretch of time went to.
enum class Cause : std::uint8_t {
  host,            ///< The program's own code.
  api_call,        ///< A vendor's call, less the device work that it waited for.
  launch_latency,  ///< From a launch's return to the start of its work.
  queue_gap,       ///< Between two operations of a queue.
  stream_wait,     ///< From work on another queue to the work that waited for it.
  kernel,
  copy,      ///< Also fills, maps and migrations.
  untraced,  ///< The profile does not say.
};

/// What most of the critical path is. `copy` includes the calls and latencies of copies, and
/// `launch` is those of kernels. It is `mixed` if none has half, or if the second comes close.
enum class Bound : std::uint8_t { unknown, host, launch, copy, kernel, mixed };

/// A part of a run. `start_up` is all that is not in the steady steps, including what follows them.
enum class RunPhase : std::uint8_t { whole, start_up, steady };

/// The enumerator's name, as JSON spells it.
GPUPROF_API const char* to_string(Cause cause) noexcept;
GPUPROF_API const char* to_string(Bound bound) noexcept;
GPUPROF_API const char* to_string(RunPhase phase) noexcept;

/// One stretch of the critical path.
struct Segment {
  Cause kind = Cause::untraced;
  std::string name;  ///< Of the scope, the call, or the operation that ran or was about to.
  std::int64_t start_ns = 0;
  std::int64_t duration_ns = 0;
  ScopePath scope;
  std::optional<std::uint64_t> correlation;
  std::optional<std::uint64_t> device;  ///< Empty for the host's segments.
  std::optional<std::uint64_t> stream;
  bool inferred = false;  ///< It stands for a dependency that only the times suggest.
};

/// The segments of one cause, or of one cause and name.
struct CauseTime {
  Cause kind = Cause::untraced;
  std::string name;
  std::int64_t total_ns = 0;
  std::uint64_t count = 0;
};

/// The segments in one scope.
struct ScopeTime {
  ScopePath path;
  std::int64_t own_ns = 0;
  std::int64_t total_ns = 0;  ///< With the scopes nested in it.
};

/// A launch's slack is how much longer it could have run without making its window longer.
struct KernelSlack {
  std::string name;
  std::uint64_t calls = 0;
  std::int64_t total_ns = 0;
  std::int64_t on_path_ns = 0;
  std::int64_t min_slack_ns = 0;
  std::int64_t median_slack_ns = 0;
  /// The time saved if it were twice as fast. Only the five that are longest on the path have it.
  std::optional<std::int64_t> gain_if_halved_ns;
};

/// Supposes that a kernel, a kind of copy or a scope took 1 / `factor` of its time.
struct Speedup {
  /// As in a report, where * is any text. "kernel:" or "scope:" in front tells the two apart.
  std::string name;
  double factor = 2;
};

struct Prediction {
  std::int64_t window_ns = 0;  ///< As recorded.
  std::int64_t predicted_ns = 0;
};

/// The load of a device, or of one of its queues.
struct Load {
  Device device;
  std::optional<std::uint64_t> context;  ///< Of a queue.
  std::optional<std::uint64_t> stream;
  std::uint64_t operations = 0;
  std::int64_t span_ns = 0;        ///< From its first operation's start to its last one's end.
  std::int64_t busy_ns = 0;        ///< With at least one operation running.
  std::int64_t idle_ns = 0;        ///< The rest of the span.
  std::int64_t overlapped_ns = 0;  ///< With at least two running.
  std::int64_t outside_ns = 0;     ///< The rest of the window, before and after the span.

  /// From the start of the launching call to the start of the operation.
  std::optional<std::int64_t> min_latency_ns;
  std::optional<std::int64_t> median_latency_ns;
  std::optional<std::int64_t> max_latency_ns;
  /// Operations that were launched and unfinished. The mean is over the time that there were any.
  std::optional<double> mean_depth;
  std::optional<std::uint64_t> max_depth;
};

/// A time in which a device ran nothing.
struct IdleGap {
  std::string backend;
  std::uint64_t device = 0;
  std::int64_t start_ns = 0;
  std::int64_t duration_ns = 0;
  bool outside = false;           ///< Before the device's first operation, or after its last.
  Cause cause = Cause::untraced;  ///< Of most of it.
  std::string name;               ///< As a Segment's.
  ScopePath scope;                ///< That the host was in.
  std::string next;               ///< The operation that ended it, if any did.
};

/// The steps that follow the warm-up, in a run that spends much of its time outside them.
struct SteadyState {
  std::string step_scope;
  std::uint64_t steps = 0;
  std::int64_t start_ns = 0;
  std::int64_t duration_ns = 0;
  Bound bound = Bound::unknown;
};

/// How much longer one step spent on something than the median step did, on the critical path.
struct StepDifference {
  std::uint64_t step = 0;  ///< Its index.
  Cause kind = Cause::untraced;
  std::string name;  ///< As a Segment's.
  ScopePath scope;
  std::int64_t time_ns = 0;
  std::int64_t usual_ns = 0;
};

struct Finding {
  std::string code;  ///< Stable; docs/why-slow.md lists them.
  std::string title;
  std::int64_t at_stake_ns = 0;  ///< About the most that the fix can save.
  std::uint64_t count = 0;       ///< Of the operations, calls or stretches in question.
  std::string name;              ///< The kernel, copy or call that has most of the time.
  ScopePath scope;               ///< The same of scopes.
  std::string evidence;
  std::string fix;
  RunPhase phase = RunPhase::whole;
  /// With Options::stacks, the user's line that has most of the time.
  std::optional<StackFrame> call_site = std::nullopt;
};

}  // namespace gpuprof
