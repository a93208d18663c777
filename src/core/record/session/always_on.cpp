#include "core/record/session/always_on.hpp"

#include <cmath>

#include "analysis/aggregate/stats.hpp"

namespace gpuprof::session {
namespace {

using namespace std::chrono_literals;
using analysis::StreamingAggregator;
using analysis::Totals;

constexpr double second_ns = 1e9;
// The estimate until it has been measured. Loading CUPTI, attaching and detaching take about this
// long.
constexpr double first_attach_ns = 60e6;

double ns_in(std::chrono::nanoseconds time) {
  return static_cast<double>(time.count());
}

}  // namespace

std::string AlwaysOn::validate(const AlwaysOnOptions& options) {
  if (std::isnan(options.budget) || options.budget < 0.0001 || options.budget > 0.5)
    return "AlwaysOnOptions::budget is a share, and must be between 0.0001 and 0.5.";
  if (options.window < 1ms || options.window > 10s)
    return "AlwaysOnOptions::window must be between 1 ms and 10 s.";
  const Options& recording = options.recording;
  if (!recording.stream_to.empty() || recording.keep_last != 0ms ||
      core::wants_counters(recording) || recording.stacks != Stacks::off)
    return "Always-on mode keeps only totals, and so excludes stream_to, keep_last, stacks and "
           "counters.";
  return {};
}

AlwaysOn::AlwaysOn(Recorder& recorder, AlwaysOnOptions options, Clock clock, std::uint32_t seed)
    : recorder_(recorder),
      options_(std::move(options)),
      clock_(std::move(clock)),
      origin_(clock_()),
      random_(seed),
      budget_(options_.budget),
      window_ns_(ns_in(options_.window)),
      least_window_ns_(window_ns_) {
  options_.recording.auto_detach = true;
  options_.recording.detach_after = -1ms;  // at once
  aggregate_.totals.max_scopes = StreamingAggregator::while_recording.max_scopes;
}

void AlwaysOn::diagnose(const char* code, Severity severity, std::string message, const char* fix) {
  aggregate_.losses.add({code, severity, "core", std::move(message), fix});
}

double AlwaysOn::step_ns() const {
  return steps_ > idle_from_ ? (last_step_ns_ - idle_from_ns_) / (steps_ - idle_from_) : 0;
}

double AlwaysOn::due() const {
  // Traced steps take longer than those that the window's length was chosen by.
  const double length = by_steps_ ? 1.5 * std::max(window_ns_, step_ns()) : window_ns_;
  return std::max(not_before_ns_, budget_.due(overhead_ns_ + length));
}

// A window opens after a random delay. Otherwise it could fall into phase with the program, or
// mostly follow its longest steps.
void AlwaysOn::consider_window() {
  if (!opens_at_) {
    if (now() < due()) return;
    if (!expects_attach_ && recorder_.background.needs_attach(options_.recording)) {
      expects_attach_ = true;
      overhead_ns_ = first_attach_ns;
      return;
    }
    opens_at_ = position() + random() * (position() - idle_from_) / 2 - (by_steps_ ? 0.5 : 0);
  }
  if (position() < *opens_at_) return;
  opens_at_.reset();
  if (!open()) not_before_ns_ = now() + second_ns;
}

bool AlwaysOn::open() {
  const double begun = now();
  if (const std::string blocker =
          recorder_.background.detach_blocker(options_.recording, by_steps_);
      !blocker.empty()) {
    diagnose("always_on_waits", Severity::info,
             "No window could open for a time, since " + blocker + ".",
             by_steps_
                 ? "Set GPUPROF_CUPTI_LIBRARY to CUPTI 12.6 or later, and mark only quiet points."
                 : "Call gpuprof::quiet_point() after each step.");
    // The earlier windows were of another kind of run, and say nothing of this stretch.
    uncovered_ += position() - std::exchange(scaled_until_, position());
    blocked_ = true;
    return false;
  }
  blocked_ = false;
  store_ = std::make_shared<TotalsStore>();
  if (!recorder_.background.open(options_.recording, store_)) return false;
  phase_ = Phase::recording;
  charged_from_ns_ = begun;
  opened_ns_ = now();
  opened_at_ = position();
  closes_at_ =
      opened_at_ +
      (by_steps_ ? std::max(1.0, std::round(window_ns_ / std::max(step_ns(), 1.0))) : window_ns_);
  return true;
}

void AlwaysOn::close() {
  const double closed_at = position();
  recorded_ns_ = std::max(now() - opened_ns_, 1.0);
  phase_ = Phase::detaching;
  needs_detach_ =
      !recorder_.background.close(core::Deadline::after(options_.recording.stop_timeout));
  if (needs_detach_) return;
  const analysis::Aggregate window = std::move(store_->aggregator).finish(std::nullopt);
  store_.reset();
  double length = std::max(closed_at - opened_at_, 1.0);
  double bias_bound = 0;
  if (!by_steps_) {
    // Tracing delayed the program by about its own cost, as far as the device was idle. And work
    // that outlasts the window may be more than the window's share.
    const core::ScopeTotal& work = window.totals.scopes[Totals::whole].figures;
    const auto duration = static_cast<double>(window.totals.window.duration_ns);
    const double lost = std::clamp(
        std::min(static_cast<double>(own_cost_of(window.totals, window.facts, window.devices).ns),
                 length - static_cast<double>(work.busy_ns)),
        0.0, 0.75 * length);
    const double overhang = std::max(0.0, duration - length);
    // Attaching waits for the device, so windows can keep opening just after a long step's launch.
    // What looks idle at their edges may be that step, and few operations leave room for one more.
    const double edges = std::min(duration - static_cast<double>(work.span_ns), length);
    const double unseen =
        expects_attach_ ? std::max(edges, length / (static_cast<double>(work.operations) + 1)) : 0;
    bias_bound = unseen / std::max(length - unseen, length / 2);
    length -= lost;
    bias_bound += (lost + overhang) / length;
    least_window_ns_ = std::clamp(5 * overhang, least_window_ns_, 10 * second_ns);
    window_ns_ = std::clamp(5 * unseen, least_window_ns_, 10 * second_ns);
  }
  projector_.add(window.totals, length, closed_at - std::exchange(scaled_until_, closed_at),
                 bias_bound);
  if (aggregate_.totals.window.duration_ns == 0) aggregate_.process = window.process;
  aggregate_.add(window);
  aggregate_.totals.limit_values(StreamingAggregator::while_recording.max_values);
}

void AlwaysOn::finish_window() {
  if (by_steps_ && recorder_.background.still_attached()) {
    if (const Status status = recorder_.program.detach(); status.code == Status::Code::failed) {
      diagnose("always_on_attached", Severity::warning, status.message,
               "Mark only points at which no other thread is using CUDA.");
    }
  }
  if (recorder_.background.still_attached()) {
    if (!by_steps_ && now() - opened_ns_ - recorded_ns_ > second_ns) {
      diagnose("always_on_attached", Severity::warning,
               "CUPTI stayed attached for over a second after a window, which slowed launches.",
               "Call gpuprof::quiet_point() after each step.");
    }
    return;
  }
  phase_ = Phase::idle;
  idle_from_ns_ = now();
  idle_from_ = position();
  overhead_ns_ = idle_from_ns_ - charged_from_ns_ - recorded_ns_;
  budget_.charge(charged_from_ns_, idle_from_ns_);
}

std::chrono::microseconds AlwaysOn::tick() {
  if (by_steps_) return 1s;
  if (phase_ == Phase::idle) consider_window();
  if (phase_ == Phase::recording && now() >= closes_at_) close();
  if (phase_ == Phase::detaching) finish_window();
  const double next = phase_ == Phase::idle        ? opens_at_.value_or(due())
                      : phase_ == Phase::recording ? closes_at_
                                                   : now() + (now() - charged_from_ns_) / 32;
  return std::chrono::microseconds(std::llround(std::clamp(next - now(), 1e5, second_ns) / 1e3));
}

/// Counting steps is exact where timing is not, so the estimates start again from here.
void AlwaysOn::begin_steps() {
  if (phase_ == Phase::recording) close();
  by_steps_ = true;
  options_.recording.auto_detach = false;
  window_ns_ = ns_in(options_.window);
  projector_ = {};
  opens_at_.reset();
  scaled_until_ = idle_from_ = not_before_ns_ = uncovered_ = 0;
  blocked_ = false;
  needs_detach_ = true;
  first_step_ns_ = last_step_ns_ = idle_from_ns_ = now();
}

void AlwaysOn::quiet_point() {
  if (by_steps_) {
    ++steps_;
    last_step_ns_ = now();
  } else {
    begin_steps();
  }
  if (phase_ == Phase::idle && needs_detach_)
    needs_detach_ = recorder_.program.detach().code == Status::Code::already_started;
  if (phase_ == Phase::idle) return steps_ > idle_from_ ? consider_window() : void();
  // Steps can suddenly take far longer than those that the window's length was chosen by.
  if (phase_ == Phase::recording &&
      (steps_ >= closes_at_ || last_step_ns_ - opened_ns_ > 8 * window_ns_))
    close();
  if (phase_ == Phase::detaching) finish_window();
}

void AlwaysOn::end() {
  if (phase_ == Phase::recording) {
    recorder_.background.close(core::Deadline::after({}));
    phase_ = Phase::detaching;
  }
  if (phase_ == Phase::detaching) finish_window();
}

/// A timed window sees only the scopes that begin in it, and so far too little of the long ones.
void AlwaysOn::leave_out_long_scopes(analysis::Aggregate& aggregate) {
  Totals& totals = aggregate.totals;
  std::vector<std::string> paths(totals.scopes.size());
  for (std::size_t index = Totals::outside + 1; index < paths.size(); ++index) {
    const Totals::Scope& scope = totals.scopes[index];
    paths[index] = paths[scope.parent] + totals.names[scope.name] + '\0';
    if (10 * scope.figures.cut <= scope.figures.calls) continue;
    totals.projection->rows.erase({paths[index], {}, {}});
    aggregate.losses.add({"always_on_long_scopes", Severity::info, "core",
                          "Scopes that often outlasted a window have no estimate.",
                          "Call gpuprof::quiet_point() after each step, or lengthen the window."});
  }
}

std::shared_ptr<const core::Capture> AlwaysOn::capture() const {
  core::ProjectedRun run{.run_ns = now(), .steps = steps_};
  const double end = by_steps_ ? steps_ : run.run_ns;
  const double tail = end - scaled_until_;
  const double covered = 1 - (uncovered_ + (blocked_ ? tail : 0)) / std::max(end, 1.0);
  run.covered_ns = covered * (by_steps_ ? last_step_ns_ - first_step_ns_ : run.run_ns);
  run.active_ns = budget_.spent() + (phase_ != Phase::idle ? run.run_ns - charged_from_ns_ : 0);
  run.allowed_ns = options_.budget * run.run_ns;

  analysis::Aggregate aggregate;
  aggregate.process = aggregate_.process;
  aggregate.add(aggregate_);
  const analysis::Projection& projection =
      aggregate.totals.projection.emplace(projector_.finish(blocked_ ? 0 : tail, run));
  if (!by_steps_) leave_out_long_scopes(aggregate);
  const auto note = [&](const char* code, Severity severity, std::string message, const char* fix) {
    aggregate.losses.add({code, severity, "core", std::move(message), fix});
  };
  if (projection.run.windows == 0) {
    note("always_on_empty", Severity::warning, "Always-on mode has not finished a window.",
         "Run for longer, or raise the budget: a window opens once enough has built up.");
  } else {
    note("always_on", Severity::info, "Only short windows of this run were recorded.",
         "The view `estimate` scales them to the whole run.");
  }
  if (covered < 0.95 && projection.run.windows != 0) {
    note("always_on_partial", Severity::warning,
         "The estimates leave out the part of the run in which no window could open.",
         "See always_on_waits.");
  }
  if (run.active_ns > run.allowed_ns) {
    note("over_budget", Severity::info,
         "gpuprof was active for more than its budget. No window opens until that is made up.",
         "A window ends only at a quiet point or, without those, where CUDA is idle.");
  }
  if (projector_.overflowed()) {
    note("too_many_scopes", Severity::warning,
         "Estimates have room for " + std::to_string(analysis::Projector::max_rows) +
             " activities and scope paths. Later ones are missing.",
         "Keep counters, such as a step's number, out of scope names.");
  }
  return aggregate.to_capture();
}

}  // namespace gpuprof::session
