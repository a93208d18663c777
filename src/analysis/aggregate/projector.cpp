#include "analysis/aggregate/projector.hpp"

#include <algorithm>
#include <cmath>

namespace gpuprof::analysis {

void Projector::add(const Totals& window, double length, double stretch, double bias_bound) {
  // Neighbours share the gap between them. If each stood only for the run before it, a drift would
  // bias every window in the same direction.
  const double gap = std::max(stretch - length, 0.0);
  const double for_earlier = windows_ != 0 ? gap / 2 : 0;
  if (windows_ == 0) head_ = gap;
  latest_weight_ += for_earlier;
  add_latest();
  ++windows_;
  latest_weight_ = stretch - for_earlier;
  latest_bias_bound_ = bias_bound;
  const auto count = [&](const Projection::Key& key, std::uint64_t calls, std::int64_t gpu_ns) {
    if (rows_.size() == max_rows && !rows_.contains(key)) {
      overflowed_ = true;
      return;
    }
    Rate& rate = rows_[key].latest;
    rate.calls += static_cast<double>(calls) / length;
    rate.gpu_ns += static_cast<double>(gpu_ns) / length;
  };
  std::vector<std::string> paths(window.scopes.size());
  for (Index index = 0; index < window.scopes.size(); ++index) {
    const Totals::Scope& scope = window.scopes[index];
    for (const auto& [key, row] : scope.own) {
      const auto time = row.time.describe();
      count({window.names[key.name], window.names[key.backend], key.kind}, row.calls,
            time ? time->total_ns : 0);
    }
    if (index <= Totals::outside) continue;
    paths[index] = paths[scope.parent] + window.names[scope.name] + '\0';
    count({paths[index], {}, {}}, scope.figures.calls, scope.figures.gpu_ns.value_or(0));
  }
  whole_.latest.gpu_ns =
      static_cast<double>(window.scopes[Totals::whole].figures.gpu_ns.value_or(0)) / length;
}

void Projector::add_latest() {
  if (windows_ == 0) return;
  const double has_neighbour = windows_ > 1 ? 1 : 0;
  const double whole_change = whole_.latest.gpu_ns - whole_.earlier.gpu_ns;
  const auto add_up = [&](Row& row) {
    const Rate change{row.latest.calls - row.earlier.calls, row.latest.gpu_ns - row.earlier.gpu_ns};
    row.sums.calls += latest_weight_ * row.latest.calls;
    row.sums.gpu_ns += latest_weight_ * row.latest.gpu_ns;
    row.sums.calls_variance += has_neighbour * change.calls * change.calls;
    row.sums.gpu_variance += has_neighbour * change.gpu_ns * change.gpu_ns;
    row.sums.covariance += has_neighbour * change.gpu_ns * whole_change;
    row.earlier = std::exchange(row.latest, {});
  };
  for (auto& entry : rows_) add_up(entry.second);
  add_up(whole_);
  weights_ += latest_weight_;
  bias_bound_sum_ += latest_weight_ * latest_bias_bound_;
  squared_weights_ += latest_weight_ * latest_weight_;
}

Projection Projector::finish(double tail, core::ProjectedRun run) const {
  Projector finished = *this;
  finished.latest_weight_ += tail;
  finished.add_latest();
  run.windows = static_cast<double>(windows_);
  double scale = 0;
  if (windows_ > 1) {
    // Half the mean squared difference between neighbours estimates a window's variance. Unlike
    // the distance from the mean, a slow drift does not widen it. But before the first window and
    // after the last, a drift is not followed, and may be as steep as between neighbours.
    const double spacing = std::max((finished.weights_ - head_ - tail) / (run.windows - 1), 1.0);
    const auto missed_drift = [&](double end) { return std::pow(end * end / 2 / spacing, 2); };
    scale = (finished.squared_weights_ / 2 + missed_drift(head_) + missed_drift(tail)) /
            (run.windows - 1);
  }
  // A lone window could be off by as much as it says, which counts when runs are added up.
  const auto variance = [&](double sum, double value) {
    return windows_ > 1 ? scale * sum : value * value;
  };
  run.gpu_ns = finished.whole_.sums.gpu_ns;
  run.gpu_variance = variance(finished.whole_.sums.gpu_variance, run.gpu_ns);
  if (finished.weights_ > 0)
    run.bias_bound_ns = run.covered_ns * finished.bias_bound_sum_ / finished.weights_;

  Projection projection{run, {}};
  for (const auto& [key, row] : finished.rows_) {
    core::ProjectedRow& sums = projection.rows[key] = row.sums;
    sums.calls_variance = variance(sums.calls_variance, sums.calls);
    sums.gpu_variance = variance(sums.gpu_variance, sums.gpu_ns);
    sums.covariance *= scale;
  }
  return projection;
}

}  // namespace gpuprof::analysis
