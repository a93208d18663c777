#include "support/catch.hpp"
#include "support/readers.hpp"
#include "support/results.hpp"

using namespace gpuprof;
using namespace test;

TEST_CASE("the conclusion names only what has regressed") {
  const auto conclusion = [](double ns, double launches, double synchronisations) {
    BenchmarkResult changed = result_of("x", std::vector<double>(30, ns));
    changed.host_time.reset();
    changed.launches = launches;
    changed.synchronisations = synchronisations;
    const std::string text =
        diff(result_of("x", std::vector<double>(30, 10'000)), changed,
             {.fail_on_launches = true, .fail_on_bytes = true, .fail_on_synchronisations = true})
            .text();
    return text.substr(text.rfind("\n\n") + 2);
  };
  CHECK(conclusion(10'000, 1, 3) == "Regression: 1 row has more synchronisations.\n");
  CHECK(conclusion(20'000, 1, 0) == "Regression: 1 row is over 5% slower.\n");
  CHECK(conclusion(20'000, 2, 3) ==
        "Regression: 1 row is over 5% slower, 1 row has more launches and 1 row has more "
        "synchronisations.\n");
  CHECK(conclusion(10'000, 1, 0) ==
        "Passed: no row is over 5% slower, or has more launches, bytes or synchronisations.\n");
}
