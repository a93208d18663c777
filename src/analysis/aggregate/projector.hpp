#pragma once

#include "analysis/aggregate/totals.hpp"

namespace gpuprof::analysis {

/// Scales windows, each to the stretch of the run since the one before it. A stretch is measured in
/// any one unit, such as steps. Its memory does not grow with the windows.
class Projector {
 public:
  static constexpr std::size_t max_rows = std::size_t{1} << 16;

  /// The window was `length` of the `stretch`. `doubt` is the share by which that may be off.
  void add(const Totals& window, double length, double stretch, double doubt);

  /// The last window also stands for the `tail` after it. Sets the run's windows and device times,
  /// and its doubt from its covered_ns.
  Projection finish(double tail, core::ProjectedRun run) const;

  /// Whether rows were left out for lack of room.
  bool overflowed() const { return overflowed_; }

 private:
  /// For one unit of the run.
  struct Rate {
    double calls = 0;
    double gpu_ns = 0;
  };
  struct Row {
    core::ProjectedRow sums;
    Rate earlier;
    Rate latest;
  };

  /// Adds the latest window to the sums, now that its stretch is known.
  void settle();

  std::map<Projection::Key, Row> rows_;
  Row whole_;
  double earlier_stretch_ = 0;
  double latest_stretch_ = 0;
  double latest_doubt_ = 0;
  double stretches_ = 0;
  double doubted_ = 0;  // of the stretches
  std::uint64_t windows_ = 0;
  bool overflowed_ = false;
};

}  // namespace gpuprof::analysis
