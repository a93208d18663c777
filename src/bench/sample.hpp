// What the parts of a benchmark pass to one another.
#pragma once

#include <gpuprof/benchmark.hpp>

#include <map>

namespace gpuprof::bench {

using Status = BenchmarkResult::Status;
using Duration = std::chrono::nanoseconds;

/// Ends a benchmark with this status.
struct Failure {
  Status status;
  std::string message;
  std::exception_ptr exception = nullptr;
};

/// Consecutive evaluations. The three times are per evaluation, and the other figures are totals.
struct Sample {
  struct Kernel {
    std::uint64_t calls = 0;
    double total_ns = 0;
  };

  double device_ns = 0;
  double wall_ns = 0;
  double host_ns = 0;

  std::map<std::pair<std::string, ActivityKind>, Kernel> kernels;
  std::optional<std::uint64_t> copied_bytes = 0;
  std::optional<std::uint64_t> synchronisations = 0;
  std::optional<std::uint64_t> allocations;
  std::uint64_t allocated_bytes = 0;
  std::optional<CoreTime> core_time;
};

using Samples = std::vector<Sample>;

/// Where samples come from.
class Source {
 public:
  virtual ~Source() = default;

  /// Takes at least one sample, and more until there are `most` or `time` is up. Throws Failure.
  virtual Samples take(std::uint64_t evaluations, std::uint64_t most, Duration time) = 0;
  virtual Duration now() const = 0;
};

/// A thousandth of a nanosecond is enough, and keeps files short.
double mean_ns(double total_ns, std::uint64_t count);

std::vector<double> times_in(const Samples& samples, double Sample::*time);

/// Fills in the figures. There must be a sample, and `evaluations_per_sample` must be set.
void summarise(const Samples& samples, const BenchmarkOptions& options, BenchmarkResult& result);

/// Receives a short status message between batches.
using Progress = std::function<void(const std::string&)>;

/// Why the options cannot be used; empty if they can.
std::string options_error(const BenchmarkOptions& options);

/// Sets the result's figures, and warns if they are unreliable. Throws Failure.
void measure(Source& source, const BenchmarkOptions& options, const Progress& progress,
             BenchmarkResult& result);

}  // namespace gpuprof::bench
