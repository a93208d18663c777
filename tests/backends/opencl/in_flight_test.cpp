#include "backends/opencl/in_flight.hpp"

#include <list>
#include <optional>
#include <random>

#include "support/profiles.hpp"

using gpuprof::core::WindowId;
using gpuprof::opencl::InFlight;

TEST_CASE("the enqueues of an earlier epoch run out, although later ones keep coming") {
  InFlight all;
  all.open(WindowId{1});
  std::mt19937 random(GENERATE(1U, 2U, 3U));
  std::list<InFlight::Entry> earlier;
  std::list<InFlight::Entry> later;
  for (int round = 0; round < 20; ++round) {
    later.emplace_back(all, WindowId{1});
    all.begin_epoch();
    earlier.swap(later);
    while (!earlier.empty()) {
      if (random() % 3 == 0) {
        REQUIRE(later.emplace_back(all, WindowId{1}));
      } else {
        earlier.pop_front();
      }
      REQUIRE(all.count_earlier() == earlier.size());
      REQUIRE(all.count() == earlier.size() + later.size());
    }
  }
}

TEST_CASE("an enqueue counts only in its own window, and only if it began before the close") {
  InFlight all;
  CHECK_FALSE(InFlight::Entry(all, WindowId::none));
  all.open(WindowId{1});
  std::optional<InFlight::Entry> outlasting(std::in_place, all, WindowId{1});
  all.close();
  CHECK_FALSE(InFlight::Entry(all, WindowId{1}));
  CHECK(all.count() == 1);

  all.open(WindowId{2});
  CHECK_FALSE(InFlight::Entry(all, WindowId{1}));
  const InFlight::Entry next(all, WindowId{2});
  outlasting.reset();
  CHECK(all.count() == 1);
}
