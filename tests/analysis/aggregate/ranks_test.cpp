#include "support/made_up.hpp"
#include "support/profiles.hpp"

using namespace gpuprof;

namespace {

Profile rank(std::uint64_t number, std::int64_t solve_ns, bool with_extra = false) {
  test::MadeUpWindow window;
  window.add(core::WindowBegin{100 + number, 0, 0, "node", "solver", number, 4});
  window.call("launch", 1, 0, 10);
  window.kernel("solve", 1, 10, solve_ns);
  if (with_extra) window.kernel("extra", 1, 10, 30, 8);
  return window.stop(1000);
}

}  // namespace

TEST_CASE("ranks are in order, with their spread, imbalance and straggler") {
  const Ranks ranks = (rank(3, 100) + rank(1, 200) + rank(0, 100, true) + rank(1, 200)).ranks();
  REQUIRE(ranks.rows.size() == 3);
  CHECK(ranks.rows[1].kernels == 2);
  CHECK(ranks.rows[0].gpu_ns == 130);
  CHECK(ranks.rows[0].gpu_busy_ns == 100);
  CHECK(ranks.rows.at(ranks.straggler.value()).rank == 1U);

  const Spread& solve = ranks.spread.at(3);
  CHECK(std::tuple(solve.name, solve.min_ns, solve.mean_ns, solve.max_ns) ==
        std::tuple("solve", 100, 200, 400));
  CHECK(solve.imbalance == 1);
  CHECK(ranks.spread.at(4).min_ns == 0);
  CHECK_THAT(ranks.text(),
             has_text("Straggler: rank 1 on node. GPU busy 400ns, against a mean of 200ns."));
  CHECK_THAT(ranks.json(), has_text("The job had 4 ranks, and these are not here: 2."));
}

TEST_CASE("equal ranks, one rank and none have no straggler") {
  CHECK_FALSE((rank(0, 5) + rank(1, 5)).ranks().straggler);
  CHECK_THAT(rank(0, 5).ranks().text(), has_text("There is one process here"));
  CHECK_THAT(Profile().ranks().text(), has_text("No process was recorded"));
}
