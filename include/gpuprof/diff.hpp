// Compares two measurements, as `gpuprof diff` does. docs/diff.md has the rules.
#pragma once

#include <gpuprof/benchmark_result.hpp>
#include <gpuprof/profile.hpp>

namespace gpuprof {

/// Which times a gate judges. Host time is how long a scope or a benchmark's call took.
enum class GatedTime { device, host, both };

struct GPUPROF_ABI DiffOptions {
  /// The share by which a row's median may grow: 0.05 is 5%. Empty gates on no times.
  std::optional<double> fail_over = 0.05;
  /// A median may always grow by this much. The default is about three ticks of a GPU's timer.
  double ignore_under_ns = 100;
  /// The least share by which two unchanged runs may differ. Empty chooses by the kind of device.
  std::optional<double> run_noise;

  // Counts that must not grow.
  bool fail_on_launches = false;
  bool fail_on_bytes = false;
  bool fail_on_synchronisations = false;

  /// Patterns for rows' names, in which * stands for any text. Empty `only` means all rows.
  std::vector<std::string> only;
  std::vector<std::string> ignore;

  GatedTime time = GatedTime::device;

  /// How many rows text(), markdown() and html() show, or 0 for all. The gate judges every row.
  std::size_t top = 0;
};

/// The times behind one side's median. Both lists are sorted.
struct DiffTimes {
  /// The samples of all runs, or 100 evenly spaced quantiles if there are more. Empty if the input
  /// kept only statistics, or if the row is compared by its total.
  std::vector<double> samples_ns;
  std::vector<double> runs_ns;  ///< The median of each run.
};

/// One side's figures of a row: medians over its runs. Counts are for each call of a scope, for
/// each evaluation of a benchmark or its kernel, and otherwise for a whole run.
struct DiffFigures {
  std::uint64_t runs = 0;
  std::uint64_t samples = 0;        ///< Timed calls, or a benchmark's samples, in all runs.
  std::optional<double> median_ns;  ///< Device time for each call.
  std::optional<double> launches;
  std::optional<double> bytes;
  std::optional<double> synchronisations;
  std::optional<double> host_median_ns = std::nullopt;  ///< Host time for each call.
  DiffTimes times = {};
  DiffTimes host_times = {};
};

struct DiffRow {
  enum class Type { total, scope, benchmark, kernel, transfer };
  enum class Verdict { same, faster, slower, cannot_tell, added, vanished };
  /// In order of weight: the heaviest row decides the whole.
  enum class Gate { passed, cannot_tell, failed };

  Type type = Type::total;
  std::string name;  ///< A scope's path with slashes; a benchmark's kernel as "benchmark: kernel".
  std::optional<DiffFigures> base;
  std::optional<DiffFigures> current;

  std::optional<double> change;  ///< current / base - 1
  /// Where the true change lies, given the noise. Empty if there are too few samples.
  std::optional<std::pair<double, double>> change_interval;
  std::optional<Verdict> verdict;  ///< On its time; empty for the total, which has only counts.
  Gate gate = Gate::passed;
  std::string note;  ///< Counts that changed, and why it cannot tell.

  // The same for its host time, which a kernel and a transfer lack.
  std::optional<double> host_change = std::nullopt;
  std::optional<std::pair<double, double>> host_change_interval = std::nullopt;
  std::optional<Verdict> host_verdict = std::nullopt;

  /// The new side merged or split the row's calls, so the figures that are otherwise for each call
  /// are totals. The note says over what.
  bool by_total = false;
  /// The gated counts that surely grew, of "launches", "bytes" and "synchronisations".
  std::vector<std::string> grown_counts = {};
  /// Of a kernel: its own name, without the benchmark or the launch size that `name` may add.
  std::string kernel_name = {};
};

struct GPUPROF_API GPUPROF_ABI Diff {
  std::vector<DiffRow> rows;
  std::vector<Diagnostic> diagnostics;  ///< Such as that the devices differ.
  DiffRow::Gate gate = DiffRow::Gate::passed;
  DiffOptions options;
  std::vector<Device> base_devices;
  std::vector<Device> current_devices;

  /// 1 for a regression, else 3 if there might be one, else 0.
  int exit_status() const noexcept;

  std::string text() const;
  std::string json() const;
  std::string markdown() const;
  /// One page that needs no other file. `title` says what was compared.
  std::string html(const std::string& title = {}) const;
};

// Each element of a vector is one of several repeated runs. All throw Error for bad options.
GPUPROF_API Diff diff(const Profile& base, const Profile& current, const DiffOptions& options = {});
GPUPROF_API Diff diff(const std::vector<Profile>& base, const std::vector<Profile>& current,
                      const DiffOptions& options = {});
/// Compares these two whatever their names are.
GPUPROF_API Diff diff(const BenchmarkResult& base, const BenchmarkResult& current,
                      const DiffOptions& options = {});
GPUPROF_API Diff diff(const BenchmarkResults& base, const BenchmarkResults& current,
                      const DiffOptions& options = {});
GPUPROF_API Diff diff(const std::vector<BenchmarkResults>& base,
                      const std::vector<BenchmarkResults>& current,
                      const DiffOptions& options = {});

/// Each path is a capture, a benchmark file, or a folder of repeated runs. Throws Error.
GPUPROF_API Diff diff_files(const std::string& base, const std::string& current,
                            const DiffOptions& options = {});

/// Writes text(), which it fits to the terminal if `out` is a std::cout or std::cerr that is one.
GPUPROF_API std::ostream& operator<<(std::ostream& out, const Diff& found);

}  // namespace gpuprof
