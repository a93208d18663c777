#include "diff/regrouping.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/aggregate/sample_stats.hpp"
#include "analysis/formatting/formatting.hpp"

namespace gpuprof::diffing {
namespace {

/// A count or a size must change by this factor to be taken for a change of the program.
constexpr double clear_factor = 1.2;
/// Two runs whose total sizes are within this factor are taken to do the same job.
constexpr double same_job_factor = 1.1;
/// Merging pairs of calls makes each at least this much longer, unless they were latency-bound.
constexpr double merging_factor = 1.5;

/// 1 if `after` is more than `factor` times `before`, -1 for the reverse, and otherwise 0.
int direction(double before, double after, double factor = clear_factor) {
  return after > factor * before ? 1 : before > factor * after ? -1 : 0;
}

/// The medians over a side's runs, in a step or in the whole run.
struct Amounts {
  double calls = 0;
  double size = 0;
  double ns = 0;
  double steps = 0;

  double size_each() const { return size / calls; }
  double ns_each() const { return ns / calls; }
};

double calls_of(const Row& row, bool in_step) {
  return row.tally->calls / (in_step ? row.tally->steps : 1);
}

Amounts amounts_of(const Side& side, bool in_step) {
  const auto median = [&](auto figure) {
    std::vector<double> figures;
    for (const Row* row : side.rows) figures.push_back(figure(*row));
    return analysis::median_of(figures);
  };
  return {
      median([&](const Row& row) { return calls_of(row, in_step); }),
      median([&](const Row& row) { return row.tally->size / (in_step ? row.tally->steps : 1); }),
      median([&](const Row& row) { return calls_of(row, in_step) * *row.mean_ns; }),
      median([&](const Row& row) { return row.tally->steps; })};
}

/// The row as if it had one call that did the work of `calls`.
Row summed(Row row, double calls) {
  if (row.mean_ns) {
    const double total = calls * *row.mean_ns;
    // The bounds hold the median, and unequal calls can put the mean outside them.
    if (row.range)
      row.range = {std::min(calls * row.range->low, total),
                   std::max(calls * row.range->high, total)};
    row.median_ns = total;
  }
  row.quickest_ns.reset();
  row.quantiles_ns.clear();
  row.tick_ns *= calls;  // each call may have been rounded the same way
  if (row.type == DiffRow::Type::scope) {
    for (const auto count : {&Row::launches, &Row::bytes, &Row::synchronisations}) {
      // Rounding undoes the error of dividing by the calls, and multiplying by them again.
      if (row.*count) row.*count = std::round(*(row.*count) * calls * 1000) / 1000;
    }
  }
  for (Row& host : row.host) host = summed(std::move(host), calls);
  return row;
}

}  // namespace

Regrouping regrouping_between(const Side& base, const Side& current) {
  const auto in_every_run = [&](auto test) {
    return std::ranges::all_of(base.rows, test) && std::ranges::all_of(current.rows, test);
  };
  if (base.rows.empty() || current.rows.empty() || !in_every_run([](const Row* row) {
        return row->tally && row->tally->calls > 0 && row->mean_ns;
      }))
    return {};

  // Runs may differ in length, so totals are for each step where the sides have one in common.
  const Tally& first = *base.rows.front()->tally;
  const bool has_step = in_every_run([&](const Row* row) {
    const Tally& tally = *row->tally;
    return tally.steps > 0 && tally.step == first.step &&
           (tally.is_within_step || tally.steps == first.steps);
  });

  using formatting::count_text, formatting::time_text;
  Regrouping found;
  for (const bool in_step : {true, false}) {
    if (in_step && !has_step) continue;
    const Amounts before = amounts_of(base, in_step);
    const Amounts after = amounts_of(current, in_step);
    const int calls = direction(before.calls, after.calls);
    if (calls == 0) continue;
    const bool has_sizes = before.size > 0 && after.size > 0;
    const bool is_resized = has_sizes && direction(after.size_each(), before.size_each()) == calls;
    const bool is_shorter = direction(before.ns, after.ns) < 0;
    const std::string span = in_step ? " in each " + first.step : " in the run";
    const std::string counts =
        "calls " + count_text(before.calls) + " → " + count_text(after.calls);

    // Half as many steps with twice the data in each may be a shorter run of a worse program.
    const bool is_same_job =
        in_step || (direction(before.size, after.size, same_job_factor) == 0 &&
                    (direction(before.steps, after.steps) >= 0 || calls > 0 || is_shorter));
    // A benchmark's file has no sizes, but each evaluation is known to be the same job.
    if (first.is_of_evaluation ? direction(after.ns_each(), before.ns_each()) == calls
                               : is_resized && is_same_job) {
      found = {.note = "by total time" + span + ": " + counts + ", each " +
                       time_text(before.ns_each()) + " → " + time_text(after.ns_each())};
      for (const Row* row : base.rows)
        found.base_totals.push_back(summed(*row, calls_of(*row, in_step)));
      for (const Row* row : current.rows)
        found.current_totals.push_back(summed(*row, calls_of(*row, in_step)));
      break;
    }
    // A kernel with a grid-stride loop can do more work at the same size, but a copy cannot.
    const bool hides_its_work = !has_sizes || base.rows.front()->type != DiffRow::Type::transfer;
    if (is_shorter && after.ns_each() > merging_factor * before.ns_each() &&
        (in_step ? hides_its_work : is_resized && !has_step)) {
      found = {.may_be_merged = true,
               .note = "perhaps merged: " + counts + span + ", total time " + time_text(before.ns) +
                       " → " + time_text(after.ns)};
    }
  }
  return found;
}

}  // namespace gpuprof::diffing
