#include "backends/opencl/in_flight.hpp"

#include <list>
#include <optional>
#include <random>

#include "support/profiles.hpp"

using gpuprof::core::WindowId;
using gpuprof::opencl::UnderWay;

TEST_CASE("enqueues that were set apart run out, although later ones never pause") {
  UnderWay all;
  all.open(WindowId{1});
  std::mt19937 random(GENERATE(1U, 2U, 3U));
  std::list<UnderWay::Entry> earlier;
  std::list<UnderWay::Entry> later;
  for (int round = 0; round < 20; ++round) {
    later.emplace_back(all, WindowId{1});
    all.set_apart();
    earlier.swap(later);
    while (!earlier.empty()) {
      if (random() % 3 == 0) {
        REQUIRE(later.emplace_back(all, WindowId{1}));
      } else {
        earlier.pop_front();
      }
      REQUIRE(all.count_set_apart() == earlier.size());
      REQUIRE(all.count() == earlier.size() + later.size());
    }
  }
}

TEST_CASE("an enqueue counts only in its own window, and only if it began before the close") {
  UnderWay all;
  CHECK_FALSE(UnderWay::Entry(all, WindowId::none));
  all.open(WindowId{1});
  std::optional<UnderWay::Entry> outlasting(std::in_place, all, WindowId{1});
  all.close();
  CHECK_FALSE(UnderWay::Entry(all, WindowId{1}));
  CHECK(all.count() == 1);

  all.open(WindowId{2});
  CHECK_FALSE(UnderWay::Entry(all, WindowId{1}));
  const UnderWay::Entry next(all, WindowId{2});
  outlasting.reset();
  CHECK(all.count() == 1);
}
