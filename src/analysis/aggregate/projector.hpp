#pragma once

#include "analysis/aggregate/totals.hpp"

namespace gpuprof::analysis {

/// Extrapolates always-on mode's windows to the whole run. Each window represents the part of the
/// run that is nearer to it than to another, measured in any one unit, such as steps. Memory does
/// not grow with the number of windows.
class Projector {
 public:
  static constexpr std::size_t max_rows = std::size_t{1} << 16;

  /// The window covered the last `length` of the `stretch` since the previous one, with a relative
  /// error of at most `bias_bound`.
  void add(const Totals& window, double length, double stretch, double bias_bound);

  /// The last window also represents the `tail` after it. Sets the run's windows and device times,
  /// and its bias bound from its covered_ns.
  Projection finish(double tail, core::ProjectedRun run) const;

  /// Whether rows were left out for lack of room.
  bool overflowed() const { return overflowed_; }

 private:
  /// Amounts per unit of the run's length.
  struct Rate {
    double calls = 0;
    double gpu_ns = 0;
  };
  struct Row {
    core::ProjectedRow sums;  // its variances hold the squared differences between neighbours
    Rate earlier;
    Rate latest;
  };

  /// Adds the latest window to the sums, now that its weight is known.
  void add_latest();

  std::map<Projection::Key, Row> rows_;
  Row whole_;
  double latest_weight_ = 0;  // the length of the run that the latest window represents
  double latest_bias_bound_ = 0;
  double head_ = 0;  // the length of the run before the first window
  double weights_ = 0;
  double squared_weights_ = 0;
  double bias_bound_sum_ = 0;  // weighted
  std::uint64_t windows_ = 0;
  bool overflowed_ = false;
};

}  // namespace gpuprof::analysis
