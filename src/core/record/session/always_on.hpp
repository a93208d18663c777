#pragma once

#include <gpuprof/always_on.hpp>

#include <algorithm>
#include <random>

#include "analysis/aggregate/projector.hpp"
#include "core/record/session/recorder.hpp"
#include "core/record/session/stores.hpp"

namespace gpuprof::session {

/// Keeps gpuprof's active time under a share of the run: a window opens only once enough of the
/// budget has built up. Times are nanoseconds from the run's start.
class Budget {
 public:
  /// A fifth is kept in reserve, for a window that costs more than the last, and for the slow
  /// launches after a detach.
  explicit Budget(double share) : rate_(0.8 * share) {}

  /// When a window that is expected to cost this much may open.
  double due(double cost) const {
    return std::max((spent_ + cost) / rate_ - cost,
                    // Budget that built up while no window could open is not spent in a burst.
                    last_end_ + cost / rate_ / 2);
  }

  void charge(double from, double to) {
    spent_ += to - from;
    last_end_ = to;
  }

  double spent() const { return spent_; }

 private:
  double rate_;
  double spent_ = 0;
  double last_end_ = 0;
};

/// One run of always-on mode: it schedules the windows, and aggregates them. Until the first quiet
/// point, `tick` drives it. One call at a time.
class AlwaysOn {
 public:
  /// In nanoseconds, from any origin.
  using Clock = std::function<std::int64_t()>;

  /// Why the options cannot be used; empty if they can.
  static std::string validate(const AlwaysOnOptions& options);

  AlwaysOn(Recorder& recorder, AlwaysOnOptions options, Clock clock, std::uint32_t seed);

  /// Returns how long to pause before the next.
  std::chrono::microseconds tick();
  void quiet_point();

  /// Discards an open window.
  void end();

  std::shared_ptr<const core::Capture> capture() const;

 private:
  enum class Phase { idle, recording, detaching };

  double now() const { return static_cast<double>(clock_() - origin_); }
  double random() { return std::uniform_real_distribution<double>()(random_); }
  /// In steps, or in nanoseconds until there is a quiet point.
  double position() const { return by_steps_ ? steps_ : now(); }
  double step_ns() const;
  double due() const;

  void begin_steps();
  void consider_window();
  bool open();
  void close();
  void finish_window();
  static void leave_out_long_scopes(analysis::Aggregate& aggregate);
  void diagnose(const char* code, Severity severity, std::string message, const char* fix);

  Recorder& recorder_;
  AlwaysOnOptions options_;
  Clock clock_;
  std::int64_t origin_;
  std::minstd_rand random_;
  Budget budget_;
  Phase phase_ = Phase::idle;

  bool by_steps_ = false;
  double steps_ = 0;
  double first_step_ns_ = 0;
  double last_step_ns_ = 0;

  double window_ns_;
  double least_window_ns_;
  double overhead_ns_ = 2e6;  // of the last window: its attach, stop and detach
  bool expects_attach_ = false;
  bool needs_detach_ = true;  // the program may have prepared, or displaced a window
  bool blocked_ = false;      // at the last try to open a window
  double uncovered_ = 0;      // of the positions up to scaled_until_
  double not_before_ns_ = 0;
  std::optional<double> opens_at_;  // a position
  double closes_at_ = 0;            // a position
  double opened_at_ = 0;            // a position
  double scaled_until_ = 0;         // a position
  double idle_from_ = 0;            // a position
  double idle_from_ns_ = 0;
  double charged_from_ns_ = 0;
  double opened_ns_ = 0;
  double recorded_ns_ = 0;

  std::shared_ptr<TotalsStore> store_;
  analysis::Aggregate aggregate_;
  analysis::Projector projector_;
};

}  // namespace gpuprof::session
