#include <gpuprof/external.hpp>

#include "analysis/aggregate/streaming_aggregator.hpp"
#include "support/files.hpp"
#include "support/made_up.hpp"
#include "support/profiles.hpp"
#include "support/readers.hpp"

using namespace gpuprof;
using namespace test;

namespace {

constexpr std::int64_t training_step_ns = 1'000'000;

/// Steps whose backward pass runs on thread 2, while a data loader on thread 3 is in a scope.
Profile training(MadeUpWindow& window, std::string_view worker, std::string_view outermost = {}) {
  window.add(core::ThreadDef{ThreadId{2}, worker, true});
  constexpr int steps = 4;
  std::uint64_t id = 0;
  for (std::int64_t at = 0; at < steps * training_step_ns; at += training_step_ns) {
    window.begin("ProfilerStep#" + std::to_string(at / training_step_ns), at + 1000);
    window.call("cudaLaunchKernel", ++id, at + 2000, 5000);
    window.kernel("forward", id, at + 10'000, 50'000);
    window.begin("backward", at + 100'000);
    window.begin("load", at + 105'000, 3);
    if (!outermost.empty()) window.begin(outermost, at + 108'000, 2);
    window.call("cudaLaunchKernel", ++id, at + 110'000, 5000, 2);
    window.kernel("gradient", id, at + 120'000, 700'000);
    if (!outermost.empty()) window.end(at + 118'000, 2);
    window.end(at + 130'000, 3);
    window.call("cudaDeviceSynchronize", ++id, at + 140'000, 685'000);
    window.end(at + 830'000);
    window.end(at + 840'000);
    window.string(std::string(16, 'x'));
    window.add(core::CompletionWatermark{core::Stamp{at + (id % 2 == 0 ? 850'000 : 109'000)}});
  }
  return window.stop(steps * training_step_ns);
}

}  // namespace

TEST_CASE("an autograd thread's work goes to the waiting scope, and not to a bystander's") {
  const bool is_named = GENERATE(true, false);
  MadeUpWindow window;
  const Profile profile =
      is_named ? training(window, "pt_autograd_0")
               : training(window, "python", "autograd::engine::evaluate_function: MulBackward0");
  const ScopeDetail backward = profile.scope({"ProfilerStep", "backward"});
  CHECK(std::tuple(backward.kernels, backward.gpu_ns, backward.inferred_operations) ==
        std::tuple(4U, 2'800'000, 4U));
  CHECK(profile.scope("load").kernels == 0);
  for (const Activity& one : profile.activities())
    CHECK(one.scope_inferred == (one.name == "gradient"));
  CHECK_THAT(profile.scopes().text(),
             has_text("backward (inferred)") && !has_text("work_outside_scopes"));

  CHECK(profile.summary({.scope = "backward"}).gpu_activities.at(0).name == "gradient");
  CHECK(profile.what_if({{"backward", 2}}).predicted_ns < profile.duration_ns() - 1'400'000);

  analysis::StreamingAggregator aggregator({1, 100'000, 1000, false, false});
  window.capture().for_each_block(
      [&](ThreadId thread, std::string_view records) { aggregator.append(thread, records); });
  const Profile totals =
      detail::ProfileData::make_profile({std::move(aggregator).finish(std::nullopt).to_capture()});
  CHECK(totals.scopes().json() == profile.scopes().json());
}

TEST_CASE("another thread's work stays in no scope, with a note, until it is attributed by time") {
  MadeUpWindow window;
  const Profile profile = training(window, "pool");
  CHECK(profile.scope("backward").kernels == 0);
  CHECK(profile.scope(ScopePath{}).kernels == 4);
  CHECK_THAT(profile.scopes().text(), has_text("work_outside_scopes"));
  CHECK(profile.complete());

  const ScopeTree by_time = profile.scopes({.attribution = Attribution::time});
  const auto latest = std::ranges::find(by_time.rows, ScopePath{"load"}, &ScopeStats::path);
  REQUIRE(latest != by_time.rows.end());
  CHECK((latest->kernels == 4 && latest->inferred_operations == 4));
  CHECK_THAT(by_time.text(), !has_text("work_outside_scopes"));
}

TEST_CASE("live, and with only totals, a named worker is followed, and a range needs the option") {
  ExternalDevice gpu({.name = "GPU"});
  Options options = with_backend("external");
  options.summary_only = GENERATE(false, true);
  const Profile profile = record(options, [&] {
    {
      GPUPROF_SCOPE("backward");
      std::jthread([&] {
        set_thread_name("pt_autograd_0");
        gpu.submit({"gradient"}).finish(1000, 2000);
      }).join();
    }
    const Range request("request");
    gpu.submit({"serve"}).finish(3000, 4000);
  });
  CHECK(profile.scope("backward").kernels == 1);
  CHECK(profile.scope("request").kernels == 0);
  CHECK_THAT(profile.scopes().text(), has_text("work_outside_scopes"));
  if (options.summary_only) return;
  CHECK(profile.summary({.scope = "request", .attribution = Attribution::time})
            .gpu_activities.at(0)
            .name == "serve");
}

TEST_CASE("a framework's numbers and shapes are details of one scope") {
  const auto [full, name] = GENERATE(table<std::string, std::string>(
      {{"ProfilerStep#12", "ProfilerStep"},
       {"aten::mm, seq = 7, op_id = 9, sizes = [[8, 2]], input_op_ids = [(8,0)]", "aten::mm"},
       {"aten::add, op_id = 3", "aten::add"},
       {"MulBackward0, stashed seq = 4", "MulBackward0"},
       {"XlaModule:#hlo_module=jit_f,program_id=3#", "XlaModule"},
       {"Optimizer.step#AdamW.step", "Optimizer.step#AdamW.step"},
       {"tile #3, size = 4", "tile #3, size = 4"}}));
  const Profile profile = record(with_backend("none"), [&full = full, &name = name] {
    for (const std::string& one : {full, name}) {
      GPUPROF_SCOPE(one);
    }
  });
  REQUIRE(profile.scopes().rows.size() == 1);
  CHECK(profile.scope(name).calls == 2);
  CHECK(profile.scope(full).calls == (full == name ? 2 : 1));
  CHECK(full.ends_with(profile.scope_calls().at(0).detail));
  CHECK(profile.scope_calls().at(0).detail.empty() == (full == name));
}

TEST_CASE("scopes add up by name without counting recursion twice, and have a median call") {
  MadeUpWindow window;
  window.begin("solve", 0);
  window.begin("solve", 100);
  window.call("cudaLaunchKernel", 1, 110, 10);
  window.kernel("inner", 1, 130, 500);
  window.end(200);
  window.end(1000);
  for (const std::int64_t length : {10, 20, 90}) {
    window.begin("log", 100 * length);
    window.end(101 * length);
  }
  const ScopeTree tree = window.stop(10'000).scopes({.flat = true});
  REQUIRE(tree.flat.size() == 2);
  const FlatScope& solve = tree.flat[0];
  CHECK(std::tuple(solve.name, solve.calls, solve.host_ns, solve.gpu_ns, solve.own_gpu_ns) ==
        std::tuple("solve", 2U, 1000, 500, 500));
  CHECK(std::pair(tree.flat[1].host_per_call->median_ns, tree.flat[1].host_per_call->max_ns) ==
        std::pair<std::int64_t, std::int64_t>(20, 90));
  CHECK(Json::parse(tree.json())["flat_scopes"][0]["kernels"] == 1);
}
