// Confidence intervals for a change in time. docs/diff.md gives the rules and their error rates.
#pragma once

#include "diff/run.hpp"

namespace gpuprof::diffing {

/// One row in the runs of one side.
struct Side {
  std::vector<const Row*> rows;
  bool on_cpu = false;
};

/// The side's time: the median run's on a GPU, the fastest run's on a CPU. Empty without times.
std::optional<double> median_ns(const Side& side);

struct Change {
  Range ratio;             // of the second side's time to the first's
  bool busy_host = false;  // contention for cores has widened the interval
};

/// Empty if a side has too few samples.
std::optional<Change> change_between(const Side& base, const Side& current,
                                     std::optional<double> run_noise);

}  // namespace gpuprof::diffing
