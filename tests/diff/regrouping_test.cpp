#include "support/catch.hpp"
#include "support/readers.hpp"
#include "support/results.hpp"
#include "support/steps.hpp"

using namespace gpuprof;
using namespace test;

namespace {

/// A program that makes `calls` equal copies or launches in each step.
struct Batches {
  int steps = 10;
  int calls = 1;
  std::uint64_t size = 1;  // bytes, or blocks
  std::int64_t ns = 0;
  bool has_step_scope = true;
  bool has_call_scope = false;  // as a framework puts an operator around each call
  bool is_kernel = false;

  Profile profile() const {
    MadeUpWindow window;
    std::int64_t now = 0;
    std::uint64_t correlation = 0;
    const auto config = window.config({.kind = ActivityKind::kernel,
                                       .name = window.string("k"),
                                       .grid = Dim3{size},
                                       .block = Dim3{32}});
    for (int step = 0; step < steps; ++step) {
      if (has_step_scope) window.begin("step", now += 10);
      for (int call = 0; call < calls; ++call) {
        if (has_call_scope) window.begin("operator", now += 10);
        window.call(is_kernel ? "cuLaunchKernel" : "cuMemcpyAsync", ++correlation, now += 10, 10);
        if (is_kernel) {
          window.add(core::Operation{config, window.queue(7), core::Correlation{correlation},
                                     core::Stamp{now + 20}, ns + step});
        } else {
          window.copy(ActivityKind::copy_htod, correlation, now + 20, ns + step, size);
        }
        now += ns + 100;
        if (has_call_scope) window.end(now += 10);
      }
      if (has_step_scope) window.end(now += 10);
    }
    return window.stop(now + 10);
  }

  Batches with(int new_calls, std::uint64_t new_size, std::int64_t new_ns,
               int new_steps = 10) const {
    return {new_steps, new_calls, new_size, new_ns, has_step_scope, has_call_scope, is_kernel};
  }
};

/// The comparison, and its row for the copy or the kernel.
std::pair<Diff, DiffRow> compare_batches(const Batches& base, const Batches& current,
                                         const DiffOptions& options = {}) {
  const Diff found = diff(base.profile(), current.profile(), options);
  UNSCOPED_INFO(found.text());
  const auto type = base.is_kernel ? DiffRow::Type::kernel : DiffRow::Type::transfer;
  return {found, *std::ranges::find(found.rows, type, &DiffRow::type)};
}

}  // namespace

TEST_CASE("merged or split calls are judged by their total time") {
  const Batches program{.has_step_scope = GENERATE(true, false),
                        .has_call_scope = GENERATE(true, false),
                        .is_kernel = GENERATE(true, false)};
  CAPTURE(program.has_step_scope, program.has_call_scope, program.is_kernel);
  const Batches small = program.with(50, 100, 2000);
  const Batches large = program.with(1, 5000, 10'000);

  const auto [merged, row] = compare_batches(small, large, {.fail_on_bytes = true});
  CHECK(merged.exit_status() == 0);
  CHECK((row.verdict == DiffRow::Verdict::faster && row.by_total));
  CHECK(std::abs(*row.change + 0.9) < 0.001);
  CHECK_THAT(row.note, has_text(program.has_step_scope ? "in each step: calls 50 → 1"
                                                       : "in the run: calls 500 → 10"));
  CHECK(compare_batches(small, large, {.time = GatedTime::both}).first.exit_status() != 1);

  // Each call is faster, and that must not hide ten times the total.
  CHECK(compare_batches(large, small).second.gate == DiffRow::Gate::failed);
  // Fewer and larger calls can also be worse.
  CHECK(compare_batches(small, program.with(1, 5000, 120'000)).second.gate ==
        DiffRow::Gate::failed);
}

TEST_CASE("merging is seen between runs of different lengths, by their steps") {
  const Batches program;
  const auto [found, row] =
      compare_batches(program.with(50, 100, 2000), program.with(1, 5000, 10'000, 200));
  CHECK((found.exit_status() == 0 && row.verdict == DiffRow::Verdict::faster));
}

TEST_CASE("a shorter run does not hide slower calls") {
  const Batches program{.has_step_scope = GENERATE(true, false),
                        .is_kernel = GENERATE(true, false)};
  CAPTURE(program.has_step_scope, program.is_kernel);
  const Batches base = program.with(4, 100, 10'000, 60);
  for (const std::int64_t ns : {12'000, 30'000}) {
    const DiffRow row = compare_batches(base, program.with(4, 100, ns)).second;
    CHECK((row.gate == DiffRow::Gate::failed && !row.by_total));
  }
  // Only steps can show that the larger calls are not merged ones.
  CHECK(compare_batches(base, program.with(4, 200, 20'000)).first.exit_status() ==
        (program.has_step_scope ? 1 : 3));
  CHECK(compare_batches(base, program.with(4, 100, 10'000, 200)).first.exit_status() == 0);
}

TEST_CASE("half the steps with twice the data in each is a regression") {
  const Batches program;
  CHECK(compare_batches(program.with(1, 100, 10'000, 20), program.with(1, 200, 20'000, 10))
            .first.exit_status() == 1);
}

TEST_CASE("fewer and longer launches of one size may be merged, but such copies are slower") {
  for (const bool is_kernel : {true, false}) {
    const Batches program{.is_kernel = is_kernel};
    const auto [found, row] =
        compare_batches(program.with(50, 100, 2000), program.with(1, 100, 10'000));
    CHECK(found.exit_status() == (is_kernel ? 3 : 1));
    CHECK(row.note.starts_with("perhaps merged: calls 50 → 1 in each step") == is_kernel);
  }
}

TEST_CASE("a benchmark's merged copies are judged by their time in an evaluation") {
  const auto result = [](double calls, double ns) {
    BenchmarkResult made = result_of("upload", std::vector<double>(30, calls * ns));
    made.kernels = {
        {"copy", ActivityKind::copy_htod, calls, *timings_of(std::vector<double>(30, ns))}};
    return made;
  };
  const DiffOptions options{.only = {"copy"}};
  CHECK(diff(result(50, 2000), result(1, 10'000), options).exit_status() == 0);
  CHECK(diff(result(1, 10'000), result(50, 2000), options).exit_status() == 1);
  CHECK(diff(result(50, 2000), result(50, 2400), options).exit_status() == 1);
}
