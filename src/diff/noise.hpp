// How far a change can be trusted. docs/diff.md gives the rules, and the error rates that they
// have.
#pragma once

#include "diff/run.hpp"

namespace gpuprof::diffing {

/// One row in the runs of one side.
struct Side {
  std::vector<const Row*> rows;
  bool on_cpu = false;
};

/// The figure that stands for the side. Empty if no run has a time.
std::optional<double> median_ns(const Side& side);

struct Change {
  Range ratio;             // of the second side's time to the first's
  bool busy_host = false;  // a lack of cores has widened it
};

/// Empty if a side has too few samples.
std::optional<Change> change_between(const Side& base, const Side& current,
                                     std::optional<double> run_noise);

}  // namespace gpuprof::diffing
