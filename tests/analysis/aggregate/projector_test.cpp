#include "analysis/aggregate/projector.hpp"

#include <random>

#include "support/catch.hpp"

using namespace gpuprof;
using namespace gpuprof::analysis;

namespace {

/// One call of "a" inside the scope "step", and one of "b" outside it.
Totals window_of(std::int64_t a_ns, std::int64_t b_ns) {
  Totals totals;
  const Index step = totals.child(Totals::whole, "step");
  const auto add = [&](Index scope, const char* name, std::int64_t ns) {
    const Totals::ActivityKey key{totals.names.intern(name), ActivityKind::kernel,
                                  totals.names.intern("cuda"), 0};
    totals.scopes[scope].own[key] = {1, Distribution({ns})};
    totals.scopes[scope].figures.gpu_ns = ns;
  };
  add(step, "a", a_ns);
  add(Totals::outside, "b", b_ns);
  totals.scopes[step].figures.calls = 1;
  totals.scopes[Totals::whole].figures.gpu_ns = a_ns + b_ns;
  return totals;
}

Estimated a_in(const Projection& projection) {
  const std::vector<Estimated> rows = projection.estimates(false, true);
  return *std::ranges::find(rows, "a", &Estimated::name);
}

bool holds(const Approximate& estimate, double truth) {
  return std::abs(estimate.value - truth) <= estimate.error.value();
}

}  // namespace

TEST_CASE("neighbours share the gap between them, and the outer windows also stand for the ends") {
  Projector projector;
  projector.add(window_of(30, 10), 1, 100, 0);
  CHECK_FALSE(a_in(projector.finish(0, {})).gpu_ns.error);
  projector.add(window_of(600, 200), 2, 10, 0);
  const Projection projection = projector.finish(10, {});
  const Estimated a = a_in(projection);
  CHECK(a.calls.value == (100 + 4) + (6 + 10) / 2.0);
  CHECK(a.gpu_ns.value == 30 * (100 + 4) + 300 * (6 + 10));
  CHECK(a.share->value == 0.75);
  CHECK(a.share->error.value() < 1e-6);  // the same in both
  const Estimated step = projection.estimates(true, true).at(0);
  CHECK(std::pair(step.path, step.gpu_ns.value) == std::pair(ScopePath{"step"}, 7920.0));
}

TEST_CASE("a bias bound on a window's length widens the totals, and not the shares") {
  Projector projector;
  for (int window = 0; window < 3; ++window) projector.add(window_of(30, 10), 1, 100, 0.25);
  const Estimated a = a_in(projector.finish(0, {.covered_ns = 1000}));
  CHECK(a.gpu_ns.error == 0.25 * 9000);
  CHECK(a.share->error == 0);
}

TEST_CASE("runs of one window each do not add up to certainty") {
  Projector projector;
  projector.add(window_of(30, 10), 1, 100, 0);
  Projection sum;
  for (int rank = 0; rank < 4; ++rank) sum.add(projector.finish(0, {}));
  CHECK(a_in(sum).gpu_ns.error > a_in(sum).gpu_ns.value / 2);
  CHECK(a_in(sum).share->error > 0.5);
}

TEST_CASE("the stated error holds the truth about 19 times in 20") {
  const int windows = GENERATE(2, 5, 30);
  const double drift = GENERATE(0.0, 0.3);
  constexpr int runs = 400;
  constexpr int stretch = 40;
  std::mt19937 random(7);
  std::normal_distribution<double> noise(1, 0.15);
  int times = 0;
  int shares = 0;
  for (int run = 0; run < runs; ++run) {
    Projector projector;
    double a = 0;
    double b = 0;
    for (int step = 1; step <= windows * stretch; ++step) {
      const auto a_ns =
          std::llround(3000 * noise(random) * (1 + drift * step / (windows * stretch)));
      const auto b_ns = std::llround(1000 * noise(random));
      a += static_cast<double>(a_ns);
      b += static_cast<double>(b_ns);
      if (step % stretch == 0) projector.add(window_of(a_ns, b_ns), 1, stretch, 0);
    }
    const Estimated found = a_in(projector.finish(0, {}));
    times += holds(found.gpu_ns, a) ? 1 : 0;
    shares += holds(*found.share, a / (a + b)) ? 1 : 0;
  }
  INFO(windows << " windows, drift " << drift);
  CHECK(std::min(times, shares) >= 0.91 * runs);
  CHECK(std::max(times, shares) < runs);
}

TEST_CASE("the stated error holds under a drift, although the first window comes late") {
  constexpr int runs = 400;
  constexpr int spacing = 100;
  constexpr int head = 4 * spacing;
  constexpr int steps = head + 14 * spacing;
  std::mt19937 random(7);
  std::normal_distribution<double> noise(1, GENERATE(0.001, 0.02));
  int held = 0;
  for (int run = 0; run < runs; ++run) {
    Projector projector;
    double total = 0;
    int last = 0;
    for (int step = 1; step <= steps; ++step) {
      const double drift = std::sin(run + 3.3 * step / steps) / 2;
      const auto ns = std::llround(100'000 * (1 + drift) * noise(random));
      total += static_cast<double>(ns);
      if (step >= head && step % spacing == 0 && step < steps)
        projector.add(window_of(ns, 1000), 1, step - std::exchange(last, step), 0);
    }
    const Approximate found = a_in(projector.finish(steps - last, {})).gpu_ns;
    held += holds(found, total) ? 1 : 0;
    REQUIRE(found.error.value() < 0.2 * total);
  }
  CHECK(held >= 0.93 * runs);
}

TEST_CASE("rows past the limit are left out, and that is known") {
  Totals window;
  for (std::size_t name = 0; name <= Projector::max_rows; ++name)
    window.child(Totals::whole, std::to_string(name));
  Projector projector;
  projector.add(window, 1, 1, 0);
  CHECK(projector.overflowed());
  CHECK(projector.finish(0, {}).rows.size() == Projector::max_rows);
}
