#include "support/files.hpp"
#include "support/profiles.hpp"
#include "support/readers.hpp"
#include "support/results.hpp"
#include "support/steps.hpp"

using namespace gpuprof;
using namespace test;
using Verdict = DiffRow::Verdict;
using Gate = DiffRow::Gate;

namespace {

DiffRow row_of(const Diff& found, const std::string& name) {
  INFO(found.text());
  const auto row = std::ranges::find(found.rows, name, &DiffRow::name);
  REQUIRE(row != found.rows.end());
  return *row;
}

bool says(const Diff& found, std::string_view code) {
  return std::ranges::count(found.diagnostics, code, &Diagnostic::code) != 0;
}

/// Calls of a scope "step", whose body gets the steps and a few nanoseconds that vary.
template <class Body>
Steps repeated(int calls, Body body) {
  static std::minstd_rand random(1);
  Steps steps;
  for (int call = 0; call < calls; ++call)
    steps.scope("step", [&] { body(steps, static_cast<int>(random() % 50)); });
  return steps;
}

Steps two_kernels(int first_ns, int second_ns, int calls = 30) {
  return repeated(calls, [&](Steps& steps, int jitter) {
    steps.kernel("a", first_ns + jitter).kernel("b", second_ns + jitter);
  });
}

}  // namespace

TEST_CASE("real captures: unchanged passes, and 10% more work in one short kernel fails") {
  const Profile base = Profile::load(data_file("gate-base.gpuprof"));
  const Diff same = diff(base, Profile::load(data_file("gate-unchanged.gpuprof")));
  CHECK(same.exit_status() == 0);
  CHECK(same.diagnostics.empty());

  const auto load = GENERATE(&Profile::load, &Profile::load_totals);
  const Diff slower = diff(base, load(data_file("gate-planted.gpuprof")));
  CHECK(slower.exit_status() == 1);
  CHECK(slower.rows.front().name == "brief(float*, int)");
  CHECK(std::ranges::count(slower.rows, Gate::passed, &DiffRow::gate) + 1 ==
        std::ssize(slower.rows));
  CHECK(std::abs(*slower.rows.front().change - 0.095) < 0.003);
  CHECK(row_of(slower, "step").base->synchronisations == 1);
  CHECK(row_of(slower, "step").current->bytes == 1 << 20);
}

TEST_CASE("each verdict, and its exit status") {
  const Profile base = two_kernels(100'000, 10'000).stop();
  const auto judged = [&](int first_ns, Verdict verdict, int status,
                          const DiffOptions& options = {}) {
    const Diff found = diff(base, two_kernels(first_ns, 10'000).stop(), options);
    CAPTURE(first_ns, found.text());
    CHECK(row_of(found, "a").verdict == verdict);
    CHECK(row_of(found, "b").verdict == Verdict::same);
    CHECK(found.exit_status() == status);
    CHECK(Json::parse(found.json())["exit_status"] == status);
  };
  judged(100'000, Verdict::same, 0);
  judged(102'000, Verdict::same, 0);
  judged(105'000, Verdict::cannot_tell, 3);
  judged(108'000, Verdict::slower, 1);
  judged(80'000, Verdict::faster, 0);
  judged(108'000, Verdict::same, 0, {.fail_over = 0.2});
  judged(108'000, Verdict::same, 0, {.ignore_under_ns = 20'000});
  judged(200'000, Verdict::slower, 0, {.fail_over = std::nullopt});
  judged(106'000, Verdict::slower, 1, {.run_noise = 0});
  CHECK_THROWS_AS(diff(base, base, {.fail_over = -1}), Error);
  CHECK_THROWS_AS(diff(std::vector{base}, std::vector<Profile>{}), Error);
}

TEST_CASE("a few calls decide nothing, unless there are several runs") {
  const auto runs = [](int ns, int count) {
    std::vector<Profile> profiles(count);
    for (Profile& profile : profiles) profile = two_kernels(ns, 10'000, 1).stop();
    return profiles;
  };
  const Diff single = diff(runs(10'000, 1), runs(20'000, 1));
  CHECK(single.exit_status() == 3);
  CHECK(row_of(single, "a").note == "under 3 samples");
  CHECK(diff(runs(10'000, 5), runs(20'000, 5)).exit_status() == 1);
  CHECK(diff(runs(10'000, 5), runs(10'000, 5)).exit_status() == 0);
  const std::vector<Profile> one = runs(10'000, 1);
  CHECK(diff(one, one).exit_status() == 0);
  CHECK(diff(two_kernels(10'000, 10'000, 3).stop(), two_kernels(20'000, 10'000, 3).stop())
            .exit_status() == 1);
}

TEST_CASE("new and vanished rows are listed, and their scope is what gates") {
  const Profile base = two_kernels(10'000, 10'000).stop();
  const auto renamed = [](int ns) {
    return repeated(30, [&](Steps& steps,
                            int jitter) { steps.kernel("a", 10'000 + jitter).kernel("c", ns); })
        .stop();
  };
  const Diff found = diff(base, renamed(10'000));
  CHECK(row_of(found, "b").verdict == Verdict::vanished);
  CHECK(row_of(found, "c").verdict == Verdict::added);
  CHECK(found.exit_status() == 0);
  CHECK(diff(base, renamed(20'000)).rows.front().name == "step");
  CHECK(diff(base, renamed(20'000)).exit_status() == 1);
}

TEST_CASE("an undecided comparison still names a scope that is surely faster") {
  const auto run = [](std::int64_t large_ns, std::int64_t small_ns) {
    return repeated(30,
                    [&](Steps& steps, int jitter) {
                      steps.kernel("large", large_ns + jitter).kernel("small", small_ns + jitter);
                    })
        .stop();
  };
  const Diff found = diff(run(900'000, 100'000), run(400'000, 105'000));
  CHECK(found.exit_status() == 3);
  CHECK(row_of(found, "small").note == "too near the threshold");
  CHECK_THAT(found.text(), has_text("The device time of step surely fell"));
}

TEST_CASE("a step that waits on the host passes with a warning, and fails when host time gates") {
  const auto waiting = [](std::int64_t ns) {
    return repeated(
               30, [&](Steps& steps, int jitter) { steps.pause(ns).kernel("a", 100'000 + jitter); })
        .stop();
  };
  const Profile base = waiting(0);
  const Profile starved = waiting(600'000);
  const Diff by_default = diff(base, starved);
  CHECK(by_default.exit_status() == 0);
  CHECK_THAT(by_default.text(), has_text("the host time of step surely grew"));
  CHECK_THAT(by_default.html(), has_text("<p id=tally>1 host slower, not gated"));
  CHECK(std::abs(row_of(by_default, "step").host_change.value() - 6) < 0.01);
  for (const GatedTime time : {GatedTime::host, GatedTime::both}) {
    CHECK(diff(base, starved, {.time = time}).exit_status() == 1);
    CHECK(diff(base, waiting(10), {.fail_over = 0.25, .time = time}).exit_status() == 0);
  }
  const Profile slow_kernel = two_kernels(150'000, 1000).stop();
  CHECK(diff(two_kernels(100'000, 50'000).stop(), slow_kernel, {.time = GatedTime::both})
            .exit_status() == 1);
}

TEST_CASE("waits that scatter widely are still slower, if all of them are far longer") {
  const auto loading = [](std::int64_t least_ns, std::int64_t scatter_ns) {
    return repeated(10,
                    [&](Steps& steps, int jitter) {
                      steps.pause(least_ns + std::int64_t{jitter} * jitter * scatter_ns)
                          .kernel("a", 1000);
                    })
        .stop();
  };
  CHECK(diff(loading(200'000, 50), loading(1'500'000, 50'000), {.time = GatedTime::host})
            .exit_status() == 1);
}

TEST_CASE("renamed kernels that no scope covers cannot pass") {
  const auto run = [](const char* heavy) {
    Steps steps;
    for (int call = 0; call < 30; ++call) steps.kernel(heavy, 90'000).kernel("light", 10'000);
    return steps.stop();
  };
  const Diff found = diff(run("old"), run("renamed"));
  CHECK((found.exit_status() == 3 && says(found, "mostly_vanished")));
  CHECK(diff(run("old"), run("renamed"), {.ignore = {"old"}}).exit_status() == 0);
}

TEST_CASE("a scope that begins to use the device is slower") {
  const Profile idle = repeated(30, [](Steps&, int) {}).stop();
  const Diff found = diff(idle, two_kernels(10'000, 10'000).stop());
  CHECK(row_of(found, "step").verdict == Verdict::slower);
  CHECK(!row_of(found, "step").change);
}

TEST_CASE("a kernel that runs at two sizes is not taken for noise") {
  const auto run = [](double factor) {
    return repeated(30,
                    [&](Steps& steps, int jitter) {
                      steps.scope("small", [&] {
                        steps.kernel("k", std::lround(10'000 * factor) + jitter);
                      });
                      steps.scope("large", [&] {
                        steps.kernel("k", std::lround(90'000 * factor) + jitter);
                      });
                    })
        .stop();
  };
  CHECK(row_of(diff(run(1), run(1)), "k").verdict == Verdict::same);
  CHECK(row_of(diff(run(1), run(1.1)), "k").verdict == Verdict::slower);
}

TEST_CASE("a comparison that may hide something does not pass") {
  const Profile base = two_kernels(10'000, 10'000).stop();
  const Diff lossy = diff(base, two_kernels(10'000, 10'000).lose().stop());
  CHECK(lossy.exit_status() == 3);
  CHECK(says(lossy, "buffer_full"));
  CHECK(diff(base, two_kernels(20'000, 10'000).lose().stop()).exit_status() == 1);

  for (const DiffOptions& options :
       {DiffOptions{}, DiffOptions{.fail_over = std::nullopt, .fail_on_launches = true}}) {
    CHECK(diff(base, Steps().stop(), options).exit_status() == 3);
    CHECK(diff(Profile(), Profile(), options).exit_status() == 3);
  }
  CHECK(says(diff(base, Steps().kernel("other", 1).stop()), "nothing_compared"));
  CHECK(diff(base, base, {.only = {"a", "typo"}}).exit_status() == 3);
  CHECK(
      diff(base, base, {.fail_over = std::nullopt, .fail_on_synchronisations = true, .only = {"a"}})
          .exit_status() == 3);

  const BenchmarkResult threw{.status = BenchmarkResult::Status::threw, .message = "It threw."};
  const Diff failed = diff(result_of("x", {1, 2, 3, 4, 5}), threw);
  CHECK(failed.exit_status() == 3);
  CHECK_THAT(failed.text(), has_text("the new run failed: It threw.") && !has_text("might be"));
}

TEST_CASE("patterns choose the rows") {
  const Profile base = two_kernels(10'000, 10'000).stop();
  const Profile slower = two_kernels(20'000, 10'000).stop();
  CHECK(diff(base, slower, {.only = {"b"}}).exit_status() == 0);
  CHECK(diff(base, slower, {.only = {"st*"}}).exit_status() == 1);
  CHECK(diff(base, slower, {.ignore = {"a", "step"}}).exit_status() == 0);
}

TEST_CASE("counts gate exactly, and only when asked") {
  const auto run = [](int launches, int bytes, int waits, int calls = 1) {
    return repeated(calls, [&](Steps& steps, int) {
      for (int launch = 0; launch < launches; ++launch) steps.kernel("k", 1000);
      steps.copy(ActivityKind::copy_htod, static_cast<std::uint64_t>(bytes));
      for (int wait = 0; wait < waits; ++wait) steps.call("cuStreamSynchronize");
    });
  };
  const Profile base = run(2, 100, 1).stop();
  const DiffOptions all{.fail_over = std::nullopt,
                        .fail_on_launches = true,
                        .fail_on_bytes = true,
                        .fail_on_synchronisations = true};
  CHECK(diff(base, run(2, 100, 1).stop(), all).exit_status() == 0);
  CHECK(diff(base, run(1, 99, 0).stop(), all).exit_status() == 0);
  for (const auto& [more, gate, note] :
       {std::tuple(run(3, 100, 1).stop(), &DiffOptions::fail_on_launches, "launches 2 → 3"),
        std::tuple(run(2, 101, 1).stop(), &DiffOptions::fail_on_bytes, "bytes 100 → 101"),
        std::tuple(run(2, 100, 2).stop(), &DiffOptions::fail_on_synchronisations,
                   "synchronisations 1 → 2")}) {
    CHECK(diff(base, more, all).exit_status() == 1);
    CHECK_THAT(row_of(diff(base, more, all), "step").note, has_text(note));
    DiffOptions others = all;
    others.*gate = false;
    CHECK(diff(base, more, others).exit_status() == 0);
    CHECK(diff(run(2, 100, 1).lose().stop(), more, all).exit_status() == 3);
    CHECK(diff({base, base}, std::vector{base, more}, all).exit_status() == 3);
  }
  CHECK(row_of(diff(base, run(2, 100, 1, 9).stop(), all), "step").gate == Gate::passed);
}

TEST_CASE("another device or driver is reported") {
  Device updated = some_gpu;
  updated.driver = "driver 9";
  const BenchmarkResult base = result_of("x", {1, 2, 3});
  const Diff driver = diff(base, result_of("x", {1, 2, 3}, updated));
  CHECK_THAT(driver.text(),
             has_text(R"(The driver differs: "driver 1" for the base, and "driver 9")"));
  CHECK(!says(driver, "devices_differ"));
  CHECK(says(diff(base, result_of("x", {1, 2, 3}, some_cpu)), "devices_differ"));
}

TEST_CASE("a slowdown at a kernel's rarer size is seen") {
  const bool knows_grid = GENERATE(true, false);
  const auto run = [&](std::int64_t large_ns) {
    MadeUpWindow window;
    for (std::int64_t call = 1; call <= 40; ++call) {
      const bool large = call % 4 == 0;
      window.call("cuLaunchKernel", call, call * 1'000'000, 10);
      const auto config = window.config(
          {.kind = ActivityKind::kernel,
           .name = window.string("k"),
           .grid = large && !knows_grid ? std::nullopt : std::optional(Dim3{large ? 64U : 2U}),
           .block = Dim3{32}});
      window.add(core::Operation{config, window.queue(7), static_cast<core::Correlation>(call),
                                 core::Stamp{call * 1'000'000 + 20}, large ? large_ns : 10'000});
    }
    return window.stop(50'000'000);
  };
  const Diff found = diff(run(100'000), run(150'000));
  CHECK(row_of(found, "k").verdict == Verdict::same);
  CHECK(row_of(found, knows_grid ? "k with (64 1 1) by (32 1 1)" : "k of unknown size").verdict ==
        Verdict::slower);
  CHECK(diff(run(100'000), run(150'000), {.ignore = {"k"}}).exit_status() != 1);
}

TEST_CASE("work that a benchmark does now and then is not counted as exact") {
  const auto run = [](double waits, double unevenness) {
    BenchmarkResult result = result_of("x", std::vector<double>(100, 1000));  // 400 evaluations
    result.synchronisations = waits / 400;
    result.unevenness.synchronisations = unevenness;
    return result;
  };
  const DiffOptions options{.fail_on_synchronisations = true};
  CHECK(diff(run(7, 1), run(8, 1), options).exit_status() == 0);
  CHECK(diff(run(0, 0), run(1, 1), options).exit_status() == 0);
  CHECK(diff(run(7, 1), run(14, 1), options).exit_status() == 1);
}

TEST_CASE("results of one name are compared one by one") {
  BenchmarkResults base;
  base += result_of("g", {1000, 1000, 1000});
  base += base;
  BenchmarkResults more = base;
  more.rows[1].launches = 2;
  CHECK(row_of(diff(base, more, {.fail_on_launches = true}), "g #2").gate == Gate::failed);
  CHECK_THAT(more.json(), has_text("g #2"));
}

TEST_CASE("a flight recorder's counts are those of a scope's calls, and of no whole run") {
  const auto run = [](int calls) {
    Steps steps = two_kernels(10'000, 10'000, calls);
    steps.window.add(
        core::DiagnosticRecord{Severity::info, "flight_recorder", "core", "It forgot.", "None."});
    return steps.stop();
  };
  const Diff found = diff(run(30), run(60), {.fail_on_launches = true, .ignore = {"(total)"}});
  CHECK(found.exit_status() == 0);
  CHECK(says(found, "flight_recorder"));
  CHECK(diff(run(30), run(60), {.fail_on_launches = true}).exit_status() == 3);
}
