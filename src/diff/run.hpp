// One run of a program, reduced to the figures that a comparison needs.
#pragma once

#include <gpuprof/diff.hpp>

#include <array>
#include <map>
#include <span>

namespace gpuprof::diffing {

struct Range {
  double low = 0;
  double high = 0;
};

inline constexpr std::size_t min_samples = 3;
/// With this many samples, the minimum and maximum bound the median without widening.
inline constexpr std::size_t enough_samples = 5;
/// With this many samples, the quartiles alone bound the median.
inline constexpr std::size_t min_for_quartiles = 30;

/// Bounds on the median of these samples: its 99% confidence interval, or the extremes if there is
/// none. They are never tighter than the quartiles, since consecutive calls are not independent.
/// Empty for too few samples.
std::optional<Range> range_of(std::vector<double> samples);

/// The samples in order, or 100 evenly spaced quantiles if there are more.
std::vector<double> thinned(std::vector<double> samples);

/// All of a row's calls in one run. It shows whether a change has merged or split them.
struct Tally {
  double calls = 0;
  /// The bytes that the calls copied plus the threads that they launched. 0 if that is not known.
  double size = 0;
  /// The scope that the run repeats, and how often. For a benchmark, that is one evaluation.
  std::string step;
  double steps = 0;
  bool is_within_step = false;  // none of the calls is outside that scope
  bool is_of_evaluation = false;
};

struct Row {
  DiffRow::Type type = DiffRow::Type::total;
  std::vector<std::string> path;  // tells "a/b" from b inside a
  std::string name;
  std::string kernel_name;

  std::uint64_t samples = 0;
  std::optional<double> median_ns;
  std::optional<Range> range;
  std::optional<double> mean_ns;
  std::vector<double> quantiles_ns;  // of the samples, from thinned()
  std::optional<Tally> tally;
  /// The ends and the middle of the fastest quarter of the samples.
  std::optional<std::array<double, 3>> quickest_ns;
  std::size_t fingerprint = 0;  // equal for the same samples
  bool only_if_paired = false;
  bool gates_on_time = true;
  bool needs_cores = true;
  std::optional<CoreTime> cores;  // CPU time for each operation or evaluation

  std::optional<double> launches;
  std::optional<double> bytes;
  std::optional<double> synchronisations;
  /// Only for a benchmark, whose counts are means over `evaluations`.
  Unevenness unevenness;
  double evaluations = 0;
  std::string failure;

  std::vector<Row> host;  // the row of its host times, if it has any
  bool is_brief = false;  // of a host row: it takes under 1% of the run
  double tick_ns = 0;     // the resolution of the source's clock, if that shows
  /// Of a kernel, transfer or benchmark: its device time in the run, by the scope that launched it.
  std::map<std::vector<std::string>, double> total_ns;

  /// Call this once the other members are set.
  Row& add_host_row();

  void set_times(const std::vector<double>& samples_ns);
};

struct Run {
  std::vector<Row> rows;
  std::vector<Device> devices;  // that did work
  std::vector<Diagnostic> diagnostics;
  bool complete = true;
  bool is_benchmark = false;
};

/// Adds the device unless one with the same name and driver is already listed.
void add_device(std::vector<Device>& devices, const Device& device);

Run run_of(const Profile& profile);

/// Results of one name are repetitions, and count as one.
Run run_of(std::span<const BenchmarkResult> results);

/// Reads Google Benchmark's JSON, from gpuprof or not, and NVBench's. Throws Error, which starts
/// with `name`.
Run parse_benchmarks(std::string text, const std::string& name);

}  // namespace gpuprof::diffing
