#include "core/capture/clock_map.hpp"

#include <algorithm>
#include <cmath>
#include <random>

#include "support/catch.hpp"

using namespace gpuprof::core;

namespace {

constexpr std::int64_t ms = 1'000'000;
constexpr std::int64_t hour = 3'600'000 * ms;
constexpr std::uint64_t gigahertz = 1'000'000'000;

ClockPair pair(std::int64_t stamp, std::int64_t time) {
  return {{}, Stamp{stamp}, time, 10};
}

}  // namespace

TEST_CASE("pairs correct an estimated rate, and the estimate serves beyond them") {
  const ClockMap map({pair(0, 1000), pair(3000, 2000), pair(6003, 3000)}, 3 * gigahertz);
  CHECK(map.place(Stamp{1500}) == 1500);
  CHECK(map.place(Stamp{6003}) == 3000);
  CHECK(map.place(Stamp{9003}) == 4000);
  CHECK(map.place(Stamp{-300}) == 900);
  CHECK(map.place(Stamp{0}, 3000)->length() == 1000);
  CHECK(map.uncertainty_ns() == 10);
  CHECK_FALSE(map.stepped());
}

TEST_CASE("a nanosecond clock that drifts keeps its lengths exact") {
  const ClockMap map({pair(0, hour), pair(100 * ms, hour + 100 * ms + 5000)}, gigahertz);
  const auto placed = map.place(Stamp{50 * ms}, 20 * ms + 1).value();
  CHECK(placed.start == hour + 50 * ms + 2500);
  CHECK(placed.length() == 20 * ms + 1);
}

TEST_CASE("a clock that is stepped by an hour is mapped on each side alone") {
  const std::int64_t step = GENERATE(1, -1) * hour;
  const ClockMap map({pair(0, 0), pair(100 * ms, 100 * ms), pair(200 * ms + step, 200 * ms)},
                     gigahertz);
  CHECK(map.stepped());
  CHECK(map.place(Stamp{140 * ms}) == 140 * ms);
  CHECK(map.place(Stamp{160 * ms + step}) == 160 * ms);
}

TEST_CASE("after a small step backwards, a stamp with two meanings follows its launch") {
  const ClockMap map(
      {pair(0, 0), pair(100 * ms, 100 * ms), pair(50 * ms, 200 * ms), pair(150 * ms, 300 * ms)},
      gigahertz);
  CHECK(map.place(Stamp{80 * ms}, 0, 79 * ms)->start == 80 * ms);
  CHECK(map.place(Stamp{80 * ms}, 0, 229 * ms)->start == 230 * ms);
}

TEST_CASE("what cannot be placed is refused") {
  CHECK_FALSE(ClockMap().place(Stamp{1}));
  CHECK(ClockMap({pair(0, 0)}, 0).empty());
  const ClockMap map({pair(0, 0)}, gigahertz);
  CHECK_FALSE(map.place(Stamp{0}, -1));
  CHECK_FALSE(map.place(Stamp{INT64_MAX}, 1));
  CHECK_FALSE(map.place(Stamp{1}, INT64_MAX));
}

TEST_CASE("brackets put every enqueue stamp inside its call, whatever the offset and drift") {
  const double drift = GENERATE(0.0, 50e-6, -50e-6);
  std::mt19937 random(3);
  std::vector<Bracket> brackets;
  for (std::int64_t time = 0; time < 2000 * ms; time += 100'000 + random() % ms) {
    const std::int64_t stamped = time + 200 + random() % 2000;
    const std::int64_t returned = stamped + 200 + random() % (random() % 10 == 0 ? 90'000 : 3000);
    brackets.push_back(
        {Stamp{stamped - 7 * hour + std::llround(static_cast<double>(stamped) * drift)}, time,
         returned});
  }
  const ClockMap map(pairs_from_brackets(brackets), gigahertz);
  CHECK_FALSE(map.stepped());
  if (drift == 0) CHECK(map.uncertainty_ns() < 500);
  CHECK(std::ranges::all_of(brackets, [&](const Bracket& bracket) {
    return map.place(bracket.stamp) >= bracket.earliest_ns &&
           map.place(bracket.stamp) <= bracket.latest_ns;
  }));
}

TEST_CASE("with only upper bounds the tightest is used, and the uncertainty is unknown") {
  const ClockMap map(pairs_from_brackets({{Stamp{0}, {}, 5000}, {Stamp{9000}, {}, 10'000}}),
                     gigahertz);
  CHECK(map.place(Stamp{0}) == 1000);
  CHECK_FALSE(map.uncertainty_ns());
}
