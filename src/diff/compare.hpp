#pragma once

#include "core/capture/capture.hpp"
#include "diff/run.hpp"

namespace gpuprof::diffing {

/// Throws Error if the options cannot be used.
void check_options(const DiffOptions& options);

/// Throws Error for a side without runs.
Diff compare(const std::vector<Run>& base, const std::vector<Run>& current,
             const DiffOptions& options);

/// How libgpuprof_io.so lends its importers to compare_files.
struct Importer {
  bool (*is_table)(std::string_view path, std::string_view head);
  /// Groups a folder's files into runs.
  std::vector<std::vector<std::string>> (*group)(const std::vector<std::string>& paths);
  core::Captures (*read)(std::span<const std::string> group, File first, std::string head);
};

/// Each path is one run, or a folder of runs. `importer` may be null. Throws Error.
Diff compare_files(const std::string& base, const std::string& current, const DiffOptions& options,
                   const Importer* importer);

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
