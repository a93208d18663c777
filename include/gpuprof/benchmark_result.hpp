// What gpuprof::benchmark found. docs/benchmarks.md explains the figures.
#pragma once

#include <gpuprof/counters.hpp>
#include <gpuprof/diagnostic.hpp>

#include <cstdint>
#include <exception>
#include <iosfwd>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace gpuprof {

/// Samples of one time, and their statistics. Quartiles interpolate linearly between ranks.
struct GPUPROF_ABI Timings {
  std::vector<double> samples_ns;  ///< In the order in which they were taken.
  double min_ns = 0;
  double p25_ns = 0;
  double median_ns = 0;
  double p75_ns = 0;
  double max_ns = 0;
  double mean_ns = 0;
  std::optional<double> stddev_ns;  ///< Of the sample; needs two.
  /// A 95% confidence interval of the median, which assumes no distribution. Needs six samples.
  std::optional<std::pair<double, double>> interval_ns;
  std::uint64_t low_outliers = 0;  ///< More than 1.5 interquartile ranges outside the quartiles.
  std::uint64_t high_outliers = 0;
};

/// The statistics of any samples; empty for none. Throws Error if one is not finite.
GPUPROF_API std::optional<Timings> timings_of(std::vector<double> samples_ns);

/// One kernel, or one kind of copy or fill, of a benchmark.
struct KernelTimings {
  std::string name;
  ActivityKind kind = ActivityKind::kernel;
  double calls = 0;  ///< For each evaluation.
  Timings time;      ///< Of one call: a sample is the mean of its calls.
  /// Of one call, by metric. Empty where a metric is unavailable.
  std::map<std::string, std::optional<double>> counters = {};
};

/// Declared work for each second of device time.
struct Rate {
  double at_min = 0;
  double at_median = 0;
};

/// On a CPU device: how long the process's other threads ran, and how long they waited for a core.
struct CoreTime {
  double ran_ns = 0;
  double waited_ns = 0;
  bool needs_cores = true;  ///< False for short kernels of one work-group, which waiting spares.
};

/// The most by which the counts of two samples differed. 0 if every sample did the same work.
struct Unevenness {
  double launches = 0;
  double copied_bytes = 0;
  double synchronisations = 0;
};

/// Times and counts are for one evaluation of the callable. They are empty unless the status is ok.
struct GPUPROF_API GPUPROF_ABI BenchmarkResult {
  enum class Status {
    ok = 0,
    skipped = 1,           ///< A sweep left this point out.
    not_started = 2,       ///< Bad options, a missing device, or a window was open.
    threw = 3,             ///< The callable or the set-up threw; see `exception`.
    nothing_launched = 4,  ///< It gave the device no work.
    timed_out = 5,         ///< It, or its device work, did not finish.
    incomplete = 6,        ///< Records were lost or have no times; see `diagnostics`.
  };

  std::string name;  ///< In a sweep, like "blur/radius:3".
  std::vector<std::pair<std::string, std::string>> parameters;  ///< A sweep's names and values.
  Status status = Status::not_started;
  std::string message;  ///< Cause and fix, unless the status is ok.
  std::exception_ptr exception;

  std::uint64_t samples = 0;
  std::uint64_t evaluations_per_sample = 0;
  std::uint64_t warmup_evaluations = 0;
  std::uint64_t repetitions = 1;  ///< The most rows that the JSON divides the samples into.
  bool cold_cache = false;

  std::optional<Timings> device_time;  ///< While at least one of its operations ran.
  std::optional<Timings> wall_time;    ///< From the call until its device work had finished.
  std::optional<Timings> host_time;    ///< Inside the callable.
  std::vector<KernelTimings> kernels;  ///< The largest share of the time first.

  std::optional<double> launches;
  std::optional<double> copied_bytes;
  std::optional<double> synchronisations;
  std::optional<double> allocations;  ///< Of device memory.
  std::optional<double> allocated_bytes;
  Unevenness unevenness;
  std::optional<CoreTime> core_time;

  std::optional<Rate> flops_per_second;
  std::optional<Rate> bytes_per_second;
  std::optional<Rate> items_per_second;

  /// The share of the device's peak at the median: of the declared work, or else of the counted.
  std::optional<RooflinePoint> roofline = std::nullopt;
  std::map<std::string, std::optional<double>> counters =
      {};  ///< Only if they cover all its kernels.

  std::vector<Device> devices;          ///< That its work ran on.
  std::vector<Diagnostic> diagnostics;  ///< Reasons to doubt the figures, such as throttling.

  /// Entries of your own, such as "commit", for the JSON's context.
  std::map<std::string, std::string> context = {};

  explicit operator bool() const noexcept { return status == Status::ok; }

  /// The figures, a histogram and a row for each kernel.
  std::string text() const;
  /// As those of a BenchmarkResults that holds this one alone.
  std::string json() const;
  void save(const std::string& path) const;
};

/// Several results, as of a sweep.
struct GPUPROF_API GPUPROF_ABI BenchmarkResults {
  std::vector<BenchmarkResult> rows;

  BenchmarkResults& operator+=(BenchmarkResult result);
  BenchmarkResults& operator+=(const BenchmarkResults& others);

  /// True if there is a result, and each is ok or skipped.
  explicit operator bool() const noexcept;

  /// A table with a row for each.
  std::string text() const;
  /// In Google Benchmark's schema.
  std::string json() const;
  /// Writes json(). If it throws Error, an existing file is as it was.
  void save(const std::string& path) const;
};

GPUPROF_API const char* to_string(BenchmarkResult::Status status) noexcept;

/// These write text().
GPUPROF_API std::ostream& operator<<(std::ostream& out, const BenchmarkResult& result);
GPUPROF_API std::ostream& operator<<(std::ostream& out, const BenchmarkResults& results);

}  // namespace gpuprof
