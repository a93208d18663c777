#pragma once

#include <algorithm>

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

}  // namespace gpuprof::session
