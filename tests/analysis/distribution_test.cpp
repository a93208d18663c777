#include "analysis/distribution.hpp"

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
