#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/results.hpp"

#include "report/profile_data.hpp"

using namespace gpuprof;
using namespace test;

TEST_CASE("whatever the scatter, unchanged runs raise no alarm, and a slowdown never passes") {
  std::minstd_rand random(3);
  for (int trial = 0; trial < 300; ++trial) {
    const Device& device = trial % 2 == 0 ? some_gpu : some_cpu;
    const double scatter = static_cast<double>(random() % 60) / 100;
    const auto calls = static_cast<int>(10 + random() % 100);
    const auto side = [&](double ns) {
      std::vector<BenchmarkResults> runs(1 + trial % 3 * 2);
      for (BenchmarkResults& run : runs) {
        const double own = around(ns, *device.is_cpu ? 0.08 : 0.01, 1, random)[0];
        run += result_of("x", around(own, scatter, calls, random), device);
      }
      return runs;
    };
    CAPTURE(trial, scatter, calls);
    const auto usual = side(1e5);
    CHECK(diff(usual, side(1e5)).exit_status() != 1);
    const auto slower = side(1.4e5);
    const Diff found = diff(usual, slower);
    CHECK(found.exit_status() != 0);
    if (scatter < 0.04) CHECK(found.exit_status() == 1);

    const auto [low, high] = found.rows[0].change_interval.value();
    CHECK((low <= found.rows[0].change && found.rows[0].change <= high));
    CHECK(std::abs((1 + diff(slower, usual).rows[0].change_interval->first) * (1 + high) - 1) <
          1e-9);
  }
}

TEST_CASE("five runs a side that lie further apart than the threshold are decided") {
  std::minstd_rand random(5);
  for (int trial = 0; trial < 100; ++trial) {
    const double scatter = static_cast<double>(random() % 90) / 100;
    const auto side = [&](double ns) {
      std::vector<BenchmarkResults> runs;
      for (const double median : around(ns, 0.3, 5, random)) {
        runs.emplace_back() +=
            result_of("x", {median * (1 - scatter), median, median * (1 + scatter)},
                      trial % 2 == 0 ? some_gpu : some_cpu);
      }
      return runs;
    };
    CAPTURE(trial, scatter);
    CHECK(diff(side(1e5), side(2e5)).exit_status() == 1);
    CHECK(diff(side(2e5), side(1e5)).exit_status() == 0);
  }
}

TEST_CASE("runs that disagree widen the interval") {
  std::minstd_rand random(4);
  const auto side = [&](std::initializer_list<double> medians) {
    std::vector<BenchmarkResults> runs;
    for (const double median : medians)
      runs.emplace_back() += result_of("x", around(median, 0.001, 30, random));
    return runs;
  };
  CHECK(diff(side({1e5, 1e5, 1e5}), side({1.1e5, 1.1e5, 1.1e5})).exit_status() == 1);
  CHECK(diff(side({1e5, 1e5, 1.1e5}), side({1e5, 1.1e5, 1.1e5})).exit_status() == 3);
}

TEST_CASE("on a CPU, waiting for a core is no regression, and more processor time is") {
  std::minstd_rand random(5);
  const auto run = [&](double ns, double ran, double waited) {
    BenchmarkResult result = result_of("x", around(ns, 0.01, 30, random), some_cpu);
    result.core_time = {ran, waited};
    return result;
  };
  CHECK(diff(run(1e6, 2e6, 0), run(2e6, 4e6, 0)).exit_status() == 1);
  const Diff starved = diff(run(1e6, 2e6, 0), run(2e6, 2e6, 2e6));
  CHECK(starved.exit_status() == 3);
  CHECK(starved.rows[0].note == "the host was busy");
  CHECK(diff(run(1e6, 2e6, 2e6), run(2e6, 2e6, 2e6)).exit_status() == 3);
  CHECK(diff(run(1e6, 2e6, 2e6), run(1.4e6, 2.8e6, 2.8e6)).exit_status() == 1);
  const auto interrupted = [&](double ns) {
    std::vector<double> times = around(ns, 0.005, 60, random);
    for (std::size_t index = 0; index < times.size(); index += 3) times[index] += 3e6;
    BenchmarkResult result = result_of("x", times, some_cpu);
    result.core_time = {2 * ns, 2 * ns};
    return result;
  };
  CHECK(diff(interrupted(1e6), interrupted(1.4e6)).exit_status() == 1);
  CHECK(diff(interrupted(1e6), interrupted(1e6)).exit_status() == 3);
  // A starved base must not hide one.
  CHECK(diff(run(2e6, 2e6, 2e6), run(1.4e6, 2.8e6, 0)).exit_status() == 3);
}

TEST_CASE("a capture from PoCL says that it ran on a CPU, and for how long") {
  const Profile profile = Profile::load(data_file("core-use.gpuprof"));
  CHECK(profile.devices().at(0).is_cpu == true);
  const core::CoreUse use = detail::ProfileData::of(profile)->timeline().core_use.value();
  CHECK(use.ran_ns == 100'317'415);
  CHECK(use.waited_ns == 156'730'253);
}
