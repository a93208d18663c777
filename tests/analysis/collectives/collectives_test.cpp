// The analysis of collectives, against a simulated job and made-up ranks.
#include "analysis/collectives/simulated_job.hpp"
#include "support/profiles.hpp"

using namespace gpuprof;

namespace {

using core::CollectiveKind;

test::JobPlan random_job(unsigned seed) {
  std::mt19937 random(seed);
  test::JobPlan plan{.group_size = std::size_t{1} << random() % 3, .seed = seed};
  plan.ranks = plan.group_size * (2 + random() % 3);
  plan.ranks_per_node = 1 + random() % 3;
  plan.late_rank = random() % plan.ranks;
  plan.is_late_on_device = random() % 2 == 0;
  plan.max_offset_s = 30;
  plan.max_drift = 2e-4;
  plan.lost_share = seed % 3 == 0 ? 0.08 : 0;
  return plan;
}

/// One rank of a made-up job on one node.
struct MadeUpRank : test::MadeUpWindow {
  MadeUpRank(std::uint64_t rank, std::uint64_t ranks) {
    add(core::WindowBegin{100 + rank, start_ns, 1'700'000'000'000'000'000, "node", "train", rank,
                          ranks});
  }

  void enter(const core::Collective& record) { add(record); }

  void communicate(std::vector<core::Collective> records, std::int64_t start, std::int64_t end) {
    call("cudaLaunchKernel", ++launches, start - 20, 10);
    kernel("ncclDevKernel_Generic", launches, start, end - start, 9);
    for (core::Collective& record : records) {
      enter(record);
      record.source = source;
      record.correlation = core::Correlation{launches};
      add(record);
    }
  }

  std::uint64_t launches = 0;
};

core::Collective collective(CollectiveKind kind, std::uint64_t bytes, std::uint64_t sequence,
                            core::MaybeCount ranks) {
  return {.kind = kind, .bytes = bytes, .communicator = 77, .sequence = sequence, .ranks = ranks};
}

}  // namespace

TEST_CASE(
    "the late rank and its scope are named through sub-groups, clock offsets, drift and lost "
    "records") {
  for (unsigned seed = 1; seed <= (GPUPROF_TEST_SAMPLED ? 9 : 45); ++seed) {
    CAPTURE(seed);
    const test::JobPlan plan = random_job(seed);
    const test::SimulatedJob job(plan);
    const CollectiveReport report = job.profile().collectives();
    REQUIRE(report.straggler);
    CHECK(report.straggler->rank == plan.late_rank);
    CHECK(report.straggler->scope ==
          ScopePath{"step", plan.is_late_on_device ? "forward" : "input"});
    CHECK(report.straggler->lost_on_device == plan.is_late_on_device);
    CHECK(std::ranges::max_element(report.ranks, {}, &RankCommunication::critical_ns)->rank ==
          plan.late_rank);
    std::int64_t time = 0;
    for (const RankSegment& segment : report.critical_path)
      CHECK(std::exchange(time, time + segment.duration_ns) == segment.start_ns);
    if (plan.lost_share != 0) continue;

    // Each wait is right to within the errors of the two clocks, and of the kernels' ends.
    const std::int64_t error_ns =
        std::ranges::max(report.ranks, {}, &RankCommunication::clock_error_ns).clock_error_ns;
    CHECK(error_ns < 5 * test::SimulatedJob::end_jitter_ns);
    for (std::size_t rank = 0; rank < plan.ranks; ++rank) {
      const test::SimulatedJob::Rank& truth = job.ranks()[rank];
      CHECK(std::abs(report.ranks[rank].wait_ns.value() - truth.wait_ns) <=
            static_cast<std::int64_t>(truth.kernels) * 2 * error_ns + truth.wait_ns / 1000);
    }
  }
}

TEST_CASE("a rank that loses its time in many scopes is a straggler without a scope") {
  // The delay is shorter than the transfer, so only the rank's own extra work shows its guilt.
  constexpr std::int64_t step_ns = 10'000'000;
  constexpr std::int64_t parts = 8;
  Profile profile;
  for (std::uint64_t rank = 0; rank < 2; ++rank) {
    MadeUpRank window(rank, 2);
    const std::int64_t part_ns = rank == 1 ? 400'000 : 100'000;
    for (std::int64_t step = 0; step < 10; ++step) {
      std::int64_t time = step * step_ns;
      for (std::int64_t part = 0; part < parts; ++part) {
        window.begin("part " + std::to_string(part), time);
        window.end(time += part_ns);
      }
      const std::int64_t end = (step + 1) * step_ns - 1000;
      window.communicate({collective(CollectiveKind::all_reduce, 1000, step, 2)}, time + 100, end);
      window.call("cudaDeviceSynchronize", ++window.launches, time + 200, end - time);
    }
    profile += window.stop(10 * step_ns);
  }
  const Straggler straggler = profile.collectives().straggler.value();
  CHECK(straggler.rank == 1U);
  CHECK_FALSE(straggler.scope);
}

TEST_CASE("a balanced job has no straggler") {
  for (unsigned seed = 1; seed <= (GPUPROF_TEST_SAMPLED ? 6 : 30); ++seed) {
    CAPTURE(seed);
    test::JobPlan plan = random_job(seed);
    plan.late_rank.reset();
    const Profile profile = test::SimulatedJob(plan).profile();
    CHECK_FALSE(profile.collectives().straggler);
    CHECK_FALSE(profile.ranks().straggler);
  }
}

TEST_CASE("kernels without records are matched by name and order, or by time if some are lost") {
  for (const double lost_share : {0.0, 0.1}) {
    const CollectiveReport report =
        test::SimulatedJob(
            {.ranks_per_node = 4, .late_rank = 2, .lost_share = lost_share, .has_records = false})
            .profile()
            .collectives();
    CHECK(report.straggler.value().rank == 2U);
    CHECK(std::tie(report.rows.at(0).name, report.rows.at(0).bytes) ==
          std::tuple("AllReduce", std::nullopt));
    CHECK_THAT(report.text(), has_text("collectives_by_name"));
    CHECK((report.text().find("collectives_by_time") != std::string::npos) == (lost_share != 0));
  }
}

TEST_CASE("the ranks, the advice and the critical path name the straggler too") {
  const Profile profile = test::SimulatedJob({.late_rank = 3}).profile();
  CHECK(profile.ranks().straggler == 3U);
  const std::vector<Finding> findings = profile.advice().findings;
  const auto late = std::ranges::find(findings, "late_rank", &Finding::code);
  REQUIRE(late != findings.end());
  CHECK(std::tie(late->name, late->scope) == std::tuple("rank 3", ScopePath{"step", "input"}));
  CHECK_THAT(profile.advice().text(), has_text("This advice is on rank 3"));

  // The path is as long as the job and not as all its ranks, and has the late rank's input and no
  // wait.
  const CriticalPath path = profile.critical_path();
  CHECK_THAT(path.text(), has_text("% in rank 3, "));
  const RankSegment last = profile.collectives().critical_path.back();
  CHECK(std::abs(path.window_ns - last.start_ns - last.duration_ns) <
        test::SimulatedJob::end_jitter_ns);
  std::map<std::string, std::int64_t> times;
  for (const Segment& segment : path.segments()) times[segment.name] += segment.duration_ns;
  CHECK(std::ranges::is_sorted(path.segments(), {}, &Segment::start_ns));
  CHECK(std::abs(path.segments().back().start_ns - path.window_ns) < 100'000);
  const Prediction prediction = profile.what_if({{"scope:input", 100}});
  CHECK(prediction.window_ns < path.window_ns + 50'000'000);
  CHECK(times["input"] > std::int64_t{19} * 3'400'000);
  CHECK(std::abs(times["ncclDevKernel_AllReduce_Sum_f32_RING_LL"] -
                 20 * test::SimulatedJob::transfer_ns) < 200'000);
}

TEST_CASE("sizes and bandwidths are those of nccl-tests, over the time after the last rank came") {
  const auto [kind, size, factor] = GENERATE(
      table<CollectiveKind, std::uint64_t, double>({{CollectiveKind::all_reduce, 1000, 1.5},
                                                    {CollectiveKind::all_gather, 4000, 0.75},
                                                    {CollectiveKind::reduce_scatter, 4000, 0.75},
                                                    {CollectiveKind::all_to_all, 4000, 0.75},
                                                    {CollectiveKind::broadcast, 1000, 1},
                                                    {CollectiveKind::reduce, 1000, 1}}));
  Profile profile;
  for (std::uint64_t rank = 0; rank < 4; ++rank) {
    MadeUpRank window(rank, 4);
    window.communicate({collective(kind, 1000, 0, std::nullopt)}, rank == 1 ? 3000 : 1000, 4000);
    window.kernel("gemm", 50, 500, 1000);
    profile += window.stop(5000);
  }
  const CollectiveReport report = profile.collectives();
  const CollectiveStats& row = report.rows.at(0);
  CHECK(std::tie(row.ranks, row.bytes, row.calls, row.rank_calls) == std::tuple(4U, size, 1U, 4U));
  CHECK(std::tie(row.total_ns, row.wait_ns, row.transfer_ns) == std::tuple(10'000, 6000, 4000));
  CHECK(row.algorithm_bytes_per_second == 1e6 * static_cast<double>(size));
  CHECK(row.bus_bytes_per_second == 1e6 * static_cast<double>(size) * factor);
  const RankCommunication& first = report.ranks.at(0);
  CHECK(std::tie(first.compute_ns, first.communication_ns, first.overlap_ns, first.exposed_ns,
                 first.wait_ns) == std::tuple(1000, 3000, 500, 2500, 2000));
}

TEST_CASE("kernels without records are not matched by an order that their times refute") {
  Profile profile;
  for (std::int64_t rank = 0; rank < 2; ++rank) {
    MadeUpRank window(rank, 2);
    // Rank 1's window begins and ends one collective later, and it is 1 ms late for each.
    for (std::int64_t step = rank; step < rank + 5; ++step)
      window.communicate({}, 1'000'000 * (10 * step + rank + 1), 1'000'000 * (10 * step + 3));
    profile += window.stop(100'000'000);
  }
  const CollectiveReport report = profile.collectives();
  CHECK(std::tie(report.rows.at(0).calls, report.rows.at(0).wait_ns) == std::tuple(6U, 4'000'000));
}

TEST_CASE("a send meets its receive, also in a split communicator and in a shared kernel") {
  Profile profile;
  for (std::uint64_t rank = 0; rank < 2; ++rank) {
    MadeUpRank window(rank, 2);
    // The split has reversed the ranks, so each one's peer has its own number in the job.
    core::Collective send =
        collective(CollectiveKind::send, rank == 0 ? 2999 : 999, 0, std::nullopt);
    send.peer = rank;
    send.rank_order = 10 - rank;
    core::Collective receive = send;
    receive.kind = CollectiveKind::receive;
    receive.bytes = rank == 0 ? 999 : 2999;
    window.communicate({send, receive}, rank == 0 ? 1000 : 5000, 9000);
    profile += window.stop(10'000);
  }
  const CollectiveReport report = profile.collectives();
  REQUIRE(report.rows.size() == 2);
  CHECK(std::tie(report.rows[0].name, report.rows[0].bytes, report.rows[0].calls,
                 report.rows[0].total_ns,
                 report.rows[0].wait_ns) == std::tuple("SendRecv", 2999U, 1U, 9000, 3000));
  CHECK(std::tie(report.ranks[0].wait_ns, report.ranks[1].wait_ns) == std::tuple(4000, 0));
}

TEST_CASE(
    "a hung job names the collective that a rank never entered, and the ranks that are missing or "
    "killed") {
  Profile profile;
  for (std::uint64_t rank = 0; rank < 3; ++rank) {
    MadeUpRank window(rank, 4);
    window.communicate({collective(CollectiveKind::all_reduce, 64, 6, 3)}, 1000, 2000);
    if (rank == 1) window.begin("checkpoint", 2500);
    if (rank != 1) window.enter(collective(CollectiveKind::broadcast, 2048, 7, 3));
    if (rank == 2) window.add(core::WindowFact{core::Fact::end_missing});
    profile += window.stop(3000);
  }
  const std::string text = profile.collectives().text();
  CHECK_THAT(
      text,
      has_text(
          "Broadcast number 8 of its communicator, of 2.0000KB, never finished. It was entered by "
          "rank 0, rank 2, and never by rank 1. At its end, rank 1 was in the scope checkpoint."));
  CHECK_THAT(text, has_text("these are not here: 3."));
  CHECK_THAT(text, has_text("may be missing: rank 2."));
}

TEST_CASE("a rank whose window ends earlier is no hang, and a rank alone has no waits") {
  std::vector<Profile> ranks;
  for (std::uint64_t rank = 0; rank < 2; ++rank) {
    MadeUpRank window(rank, 2);
    window.communicate({collective(CollectiveKind::all_reduce, 64, 0, 2)}, 1000, 2000);
    if (rank == 0)
      window.communicate({collective(CollectiveKind::all_reduce, 64, 1, 2)}, 3000, 9000);
    ranks.push_back(window.stop(10'000));
  }
  CHECK_THAT((ranks[0] + ranks[1]).collectives().text(), !has_text("never finished"));
  const CollectiveReport alone = ranks[0].collectives();
  CHECK(std::tie(alone.rows.at(0).calls, alone.rows.at(0).wait_ns) == std::tuple(2U, std::nullopt));
  const std::vector<Finding> findings = ranks[0].advice().findings;
  const auto exposed = std::ranges::find(findings, "exposed_communication", &Finding::code);
  REQUIRE(exposed != findings.end());
  CHECK(exposed->at_stake_ns == 7000);
}
