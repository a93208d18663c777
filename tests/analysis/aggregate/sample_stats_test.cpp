// The expected values are SciPy 1.18's: numpy.percentile, stats.tmean, tstd, iqr, and
// stats.quantile_test(samples).confidence_interval(level).
#include "analysis/aggregate/sample_stats.hpp"

#include <gpuprof/error.hpp>

#include <cmath>
#include <random>

#include "base/pattern.hpp"
#include "support/catch.hpp"

using namespace gpuprof;

namespace {

std::vector<double> drawn(int count, unsigned seed) {
  std::minstd_rand random(seed);
  std::vector<double> samples;
  for (int index = 0; index < count; ++index) {
    const auto x = static_cast<int>(random());
    samples.push_back(1000 + x % 1000 + (x % 37 == 0 ? 5000 : 0) - (x % 41 == 0 ? 900 : 0));
  }
  return samples;
}

void check(const std::vector<double>& samples, const std::vector<double>& expected) {
  const Timings time = timings_of(samples).value();
  const std::vector<double> found{time.min_ns,
                                  time.p25_ns,
                                  time.median_ns,
                                  time.p75_ns,
                                  time.max_ns,
                                  time.mean_ns,
                                  time.stddev_ns.value(),
                                  time.interval_ns.value().first,
                                  time.interval_ns.value().second,
                                  static_cast<double>(time.low_outliers),
                                  static_cast<double>(time.high_outliers)};
  for (std::size_t index = 0; index < found.size(); ++index) {
    CAPTURE(samples.size(), index, found[index]);
    CHECK(std::abs(found[index] - expected.at(index)) <= 1e-12 * std::abs(expected[index]));
  }
  CHECK(time.samples_ns == samples);
}

}  // namespace

TEST_CASE("the statistics are SciPy's") {
  check({10592, 10560, 10624, 10560, 10528, 15808},
        {10528, 10560, 10576, 10616, 15808, 11445.333333333334, 2137.5105769718816, 10528, 15808, 0,
         1});
  check({12.5, 3.25, 7, 7, 101, 8.5, 6.75, 9, 7.25, -20, 8, 7.5, 6, 11, 7.75, 8.25, 9.5},
        {-20, 7, 7.75, 9, 101, 11.779411764705882, 24.049409158695624, 7, 9, 2, 2});
  check(drawn(100, 1),
        {1027, 1330, 1566.5, 1794, 6339, 1591.82, 557.4775690554734, 1452, 1683, 0, 1});
  check(drawn(5001, 7),
        {101, 1240, 1504, 1769, 6986, 1615.8432313537292, 874.4406327582658, 1489, 1522, 41, 135});
}

TEST_CASE("the ranks that bound a median are SciPy's") {
  struct Ranks {
    std::size_t count, at_95, at_99;
  };
  for (const Ranks& row : {Ranks{5, 0, 0},
                           {6, 1, 0},
                           {7, 1, 0},
                           {8, 1, 1},
                           {9, 2, 1},
                           {30, 10, 8},
                           {100, 40, 37},
                           {1000, 469, 459},
                           {100'000, 49'690, 49'593}}) {
    CAPTURE(row.count);
    CHECK(analysis::median_bound_rank(row.count, 0.95) == row.at_95);
    CHECK(analysis::median_bound_rank(row.count, 0.99) == row.at_99);
  }
}

TEST_CASE("what too few samples cannot give is empty") {
  CHECK(!timings_of({}));
  CHECK(timings_of({7})->median_ns == 7);
  CHECK(!timings_of({7})->stddev_ns);
  CHECK(!timings_of({1, 2, 3, 4, 5})->interval_ns);
  CHECK_THROWS_AS(timings_of({1, std::nan("")}), Error);
}

TEST_CASE("a pattern fits a name with or without its arguments") {
  using gpuprof::matches_name;
  for (const char* pattern :
       {"*", "ns::add", "ns::add<float>", "*add*", "*::add", "void ns::add<float>(int*)", "n*a*d"})
    CHECK(matches_name(pattern, "void ns::add<float>(int*)"));
  for (const char* pattern : {"", "add", "ns::ad", "ns::add<int>", "ns::add*add"})
    CHECK(!matches_name(pattern, "void ns::add<float>(int*)"));
  CHECK(matches_name("spin", "(anonymous namespace)::spin(long)"));
  CHECK(matches_name("[CUDA memcpy *]", "[CUDA memcpy HtoD]"));
  CHECK(!matches_name("ab*ba", "aba"));
  for (const char* pattern : {"ns::axpy", "*axpy", "ns::(anonymous namespace)::axpy"})
    CHECK(matches_name(pattern, "ns::(anonymous namespace)::axpy(float*)"));
  for (const char* pattern : {"k", "k<(Mode)1>", "k<(Mode)1>(void (*)(int))"})
    CHECK(matches_name(pattern, "void k<(Mode)1>(void (*)(int))"));
}
