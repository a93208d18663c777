#include "bench/sample.hpp"

#include <algorithm>
#include <cmath>
#include <random>

#include "support/catch.hpp"

using namespace gpuprof;
using namespace std::chrono_literals;

namespace {

/// A device whose nth evaluation takes `time(n)`, on a clock that only evaluations move.
class Scripted : public bench::Source {
 public:
  explicit Scripted(std::function<double(std::uint64_t)> time) : time_(std::move(time)) {}

  bench::Samples take(std::uint64_t evaluations, std::uint64_t most,
                      bench::Duration time) override {
    bench::Samples samples;
    const bench::Duration end = now_ + time;
    do {
      double total = 0;
      for (std::uint64_t index = 0; index < evaluations; ++index) total += time_(done++);
      now_ += bench::Duration(std::llround(total));
      const double each = total / static_cast<double>(evaluations);
      samples.push_back({each, each, 1, {{{"k", ActivityKind::kernel}, {evaluations, total}}}});
    } while (samples.size() < most && now_ < end);
    return samples;
  }
  bench::Duration now() const override { return now_; }

  BenchmarkResult run(const BenchmarkOptions& options = {}) {
    BenchmarkResult result;
    bench::measure(
        *this, options, [](const std::string&) {}, result);
    return result;
  }

  std::uint64_t done = 0;

 private:
  std::function<double(std::uint64_t)> time_;
  bench::Duration now_{};
};

std::vector<std::string> codes(const BenchmarkResult& result) {
  std::vector<std::string> found;
  for (const Diagnostic& diagnostic : result.diagnostics) found.push_back(diagnostic.code);
  return found;
}

}  // namespace

TEST_CASE("compilation and a slow ramp stay out of the samples") {
  Scripted device([](std::uint64_t n) {
    return n == 0 ? 3e9 : 10'000 * (1 + std::max(0.0, 1 - static_cast<double>(n) / 12'000));
  });
  BenchmarkOptions options;
  options.flops = 5e6;
  const BenchmarkResult result = device.run(options);
  CHECK(result.warmup_evaluations >= 12'000);
  CHECK(result.device_time->max_ns == 10'000);
  CHECK(result.evaluations_per_sample >= 25);
  CHECK(result.warmup_evaluations + result.samples * result.evaluations_per_sample == device.done);
  CHECK(result.flops_per_second->at_median == 5e11);
  CHECK(!result.bytes_per_second);
  CHECK(codes(result).empty());
}

TEST_CASE("sampling goes on until the noise target, or says that it was not reached") {
  std::minstd_rand random(1);
  const auto noisy = [&](std::uint64_t) {
    return 900'000.0 + static_cast<double>(random() % 200'000);
  };
  BenchmarkOptions options;
  options.noise_target = 0.05;
  const std::uint64_t for_loose_target = Scripted(noisy).run(options).samples;

  options.noise_target = 0.008;
  const BenchmarkResult tight = Scripted(noisy).run(options);
  CHECK(tight.samples > 2 * for_loose_target);
  CHECK(tight.device_time->interval_ns->second - tight.device_time->interval_ns->first <=
        0.016 * tight.device_time->median_ns);
  CHECK(codes(tight).empty());

  options.noise_target = 0.0001;
  Scripted limited(noisy);
  CHECK(codes(limited.run(options)) == std::vector<std::string>{"noisy"});
  CHECK(limited.now() < options.max_warmup + options.max_time + 20ms);
}

TEST_CASE("a raised minimum is kept to") {
  BenchmarkOptions options;
  options.min_warmup = 3s;
  options.min_time = 20s;
  Scripted device([](std::uint64_t) { return 1e6; });
  const BenchmarkResult result = device.run(options);
  CHECK(result.warmup_evaluations >= 3000);
  CHECK(result.samples >= 20'000);
}

TEST_CASE("times that keep changing get warnings") {
  const BenchmarkResult result =
      Scripted([](std::uint64_t n) { return 1e6 * std::pow(1.002, n); }).run();
  CHECK(std::ranges::count(codes(result), "not_settled") == 1);
  CHECK(std::ranges::count(codes(result), "drifting") == 1);
}

TEST_CASE("a call that is longer than every limit runs three times") {
  Scripted device([](std::uint64_t) { return 60e9; });
  const BenchmarkResult result = device.run();
  CHECK(device.done == 3);
  CHECK(result.device_time->median_ns == 60e9);
  CHECK(codes(result) == std::vector<std::string>{"noisy"});
}

TEST_CASE("the interval holds the true median about 95 times in 100") {
  std::minstd_rand random(2);
  BenchmarkOptions options;
  options.max_warmup = 0ms;
  options.max_samples = 40;
  options.evaluations_per_sample = 1;
  int held = 0;
  for (int trial = 0; trial < 400; ++trial) {
    const auto skewed = [&](std::uint64_t) {
      return 1e6 * std::pow(static_cast<double>(random()) / std::minstd_rand::max(), 3);
    };
    const auto [low, high] = Scripted(skewed).run(options).device_time->interval_ns.value();
    held += low <= 125'000 && 125'000 <= high ? 1 : 0;
  }
  CHECK(held >= 372);
  CHECK(held < 400);
}
