#include "analysis/aggregate/projector.hpp"

namespace gpuprof::analysis {

void Projector::add(const Totals& window, double length, double stretch, double bias_bound) {
  add_latest();
  ++windows_;
  latest_stretch_ = stretch;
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

// Half the squared difference between neighbours estimates a window's variance. Unlike the distance
// from the mean, it is not widened by a slow drift, which evenly spread windows follow well.
void Projector::add_latest() {
  if (windows_ == 0) return;
  const double weight =
      windows_ > 1 ? (earlier_stretch_ * earlier_stretch_ + latest_stretch_ * latest_stretch_) / 4
                   : 0;
  const double whole_change = whole_.latest.gpu_ns - whole_.earlier.gpu_ns;
  const auto add_up = [&](Row& row) {
    const Rate change{row.latest.calls - row.earlier.calls, row.latest.gpu_ns - row.earlier.gpu_ns};
    row.sums.calls += latest_stretch_ * row.latest.calls;
    row.sums.gpu_ns += latest_stretch_ * row.latest.gpu_ns;
    row.sums.calls_variance += weight * change.calls * change.calls;
    row.sums.gpu_variance += weight * change.gpu_ns * change.gpu_ns;
    row.sums.covariance += weight * change.gpu_ns * whole_change;
    row.earlier = std::exchange(row.latest, {});
  };
  for (auto& entry : rows_) add_up(entry.second);
  add_up(whole_);
  stretches_ += latest_stretch_;
  bias_bound_sum_ += latest_stretch_ * latest_bias_bound_;
  earlier_stretch_ = latest_stretch_;
}

Projection Projector::finish(double tail, core::ProjectedRun run) const {
  Projector finished = *this;
  finished.latest_stretch_ += tail;
  finished.add_latest();
  run.windows = static_cast<double>(windows_);
  // There is one difference fewer than there are windows.
  const double scale = windows_ > 1 ? run.windows / (run.windows - 1) : 0;
  // A lone window could be off by as much as it says, which counts when runs are added up.
  const auto variance = [&](double sum, double value) {
    return windows_ > 1 ? scale * sum : value * value;
  };
  run.gpu_ns = finished.whole_.sums.gpu_ns;
  run.gpu_variance = variance(finished.whole_.sums.gpu_variance, run.gpu_ns);
  if (finished.stretches_ > 0)
    run.bias_bound_ns = run.covered_ns * finished.bias_bound_sum_ / finished.stretches_;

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
