#include "analysis/aggregate/distribution.hpp"

#include <random>

#include "support/catch.hpp"

using gpuprof::analysis::Distribution;

namespace {

std::optional<gpuprof::Durations> describe_durations(std::vector<std::int64_t> samples) {
  return Distribution(std::move(samples)).describe();
}

}  // namespace

// The values are those of Python's statistics.quantiles(method="inclusive") and stdev, rounded.
TEST_CASE("statistics agree with an independent implementation") {
  const auto found =
      describe_durations({1568, 2144, 1600, 1696, 1632, 1760, 1664, 1728, 1601, 1695}).value();
  CHECK(found.count == 10);
  CHECK(found.total_ns == 17'088);
  CHECK(found.min_ns == 1568);
  CHECK(found.max_ns == 2144);
  CHECK(found.mean_ns == 1708);
  CHECK(found.median_ns == 1680);
  CHECK(found.p25_ns == 1609);
  CHECK(found.p75_ns == 1720);
  CHECK(found.p90_ns == 1798);
  CHECK(found.p95_ns == 1971);
  CHECK(found.p99_ns == 2109);
  CHECK(found.stddev_ns == 165);
}

TEST_CASE("no samples have no statistics, and one has no deviation") {
  CHECK_FALSE(describe_durations({}));
  CHECK(describe_durations({0})->p99_ns == 0);
  CHECK_FALSE(describe_durations({5})->stddev_ns);
}

TEST_CASE("parts add up to the whole, and rounding moves only percentiles, by 0.2% at most") {
  std::minstd_rand random(GENERATE(1U, 2U, 3U));
  std::vector<std::int64_t> all;
  Distribution sum;
  for (int part = 0; part < 20; ++part) {
    std::vector<std::int64_t> samples(random() % 200);
    for (std::int64_t& sample : samples)
      sample = static_cast<std::int64_t>(random() >> (random() % 12));
    all.insert(all.end(), samples.begin(), samples.end());
    sum.merge(Distribution::decode(Distribution(samples).encode()));
    sum.compact();
  }
  const gpuprof::Durations exact = describe_durations(all).value();
  CHECK(sum.describe()->p90_ns == exact.p90_ns);
  sum.round();
  const gpuprof::Durations found = sum.describe().value();
  CHECK(std::tuple(found.count, found.total_ns, found.min_ns, found.max_ns, found.stddev_ns) ==
        std::tuple(exact.count, exact.total_ns, exact.min_ns, exact.max_ns, exact.stddev_ns));
  CHECK(std::abs(found.median_ns - exact.median_ns) <= exact.median_ns / 500);
  CHECK(std::abs(found.p99_ns - exact.p99_ns) <= exact.p99_ns / 500);
}
