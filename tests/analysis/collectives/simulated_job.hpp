// A training job whose true straggler, waits and clocks are known.
//
// In each step a rank prepares input on the host, runs a kernel, joins a collective of its
// sub-group, runs another kernel, joins one of the ranks at its place in all sub-groups, and waits
// for its device.
#pragma once

#include <random>

#include "core/capture/collective_records.hpp"
#include "support/made_up.hpp"

namespace test {

struct JobPlan {
  std::size_t ranks = 4;
  std::size_t group_size = 1;  // 1 for no sub-groups
  std::size_t ranks_per_node = 1;
  std::size_t steps = 20;
  std::size_t layers = 1;  // kernels in each of the two phases
  std::optional<std::size_t> late_rank;
  bool is_late_on_device = false;
  std::int64_t delay_ns = 3'000'000;
  double max_offset_s = 0;
  double max_drift = 0;
  double lost_share = 0;  // of the kernels of collectives, with their records
  bool has_records = true;
  unsigned seed = 1;
};

class SimulatedJob {
 public:
  static constexpr std::int64_t transfer_ns = 400'000;
  static constexpr std::int64_t end_jitter_ns = 4000;
  static constexpr std::uint64_t gradient_bytes = 4 << 20;
  static constexpr std::uint64_t shard_bytes = 1 << 16;

  struct Rank {
    gpuprof::Profile profile;
    std::int64_t wait_ns = 0;  // in the kernels that were not lost
    std::uint64_t kernels = 0;
  };

  explicit SimulatedJob(const JobPlan& plan)
      : plan_(plan), random_(plan.seed), states_(plan.ranks), ranks_(plan.ranks) {
    for (std::size_t rank = 0; rank < plan.ranks; ++rank) begin_rank(rank);
    const std::size_t groups = plan.ranks / plan.group_size;
    for (std::uint64_t step = 0; step < plan.steps; ++step) {
      for (std::size_t rank = 0; rank < plan.ranks; ++rank) begin_step(rank);
      for (std::size_t group = 0; plan.group_size > 1 && group < groups; ++group)
        meet(group * plan.group_size, 1, plan.group_size,
             {.kind = core::CollectiveKind::all_gather,
              .bytes = shard_bytes,
              .communicator = 1 + group,
              .sequence = step});
      for (std::size_t rank = 0; rank < plan.ranks; ++rank) compute(rank, "backward", 0);
      for (std::size_t place = 0; place < plan.group_size; ++place)
        meet(place, plan.group_size, groups,
             {.kind = core::CollectiveKind::all_reduce,
              .bytes = gradient_bytes,
              .communicator = 100'000 + place,
              .sequence = step});
      for (State& state : states_) end_step(state);
    }
    for (std::size_t rank = 0; rank < plan.ranks; ++rank)
      ranks_[rank].profile =
          states_[rank].window.stop(states_[rank].local(states_[rank].host + 1000));
  }

  const std::vector<Rank>& ranks() const { return ranks_; }

  gpuprof::Profile profile() const {
    gpuprof::Profile all;
    for (const Rank& rank : ranks_) all += rank.profile;
    return all;
  }

 private:
  struct State {
    MadeUpWindow window;
    std::int64_t offset_ns = 0;
    double drift = 0;
    std::int64_t host = 0;  // these two are true times
    std::int64_t device = 0;
    std::uint64_t correlation = 0;
    core::QueueId queue{};
    std::map<std::string, core::LaunchConfigId> configs;
    std::map<std::string, core::StringId> calls;

    std::int64_t local(std::int64_t time) const {
      return time + offset_ns + std::llround(drift * static_cast<double>(time));
    }

    void call(const std::string& name, std::int64_t end) {
      if (!calls.contains(name)) calls[name] = window.string(name);
      window.add(core::Call{MadeUpWindow::source, calls[name], core::Correlation{++correlation},
                            core::Stamp{local(host)}, local(end) - local(host), 0});
      host = end + 1000;
    }

    void kernel(const std::string& name, std::int64_t start, std::int64_t end) {
      if (!configs.contains(name)) configs[name] = window.kernel_config(name);
      window.add(core::Operation{configs[name], queue, core::Correlation{correlation},
                                 core::Stamp{local(start)}, local(end) - local(start)});
    }

    /// Returns when the launched kernel can start.
    std::int64_t launch() {
      call("cudaLaunchKernel", host + 4000);
      return std::max(host + 2000, device + 1000);
    }
  };

  double uniform() { return std::uniform_real_distribution()(random_); }
  std::int64_t about(std::int64_t ns) {
    return std::llround(static_cast<double>(ns) * (0.95 + uniform() / 10));
  }

  void begin_rank(std::size_t rank) {
    State& state = states_[rank];
    const std::size_t node = rank / plan_.ranks_per_node;
    const State& first = states_[node * plan_.ranks_per_node];
    state.offset_ns =
        &first != &state ? first.offset_ns : std::llround(1e9 * plan_.max_offset_s * uniform());
    state.drift = &first != &state ? first.drift : plan_.max_drift * (2 * uniform() - 1);
    state.host = std::llround(5e7 * uniform());  // the ranks start at different times
    const std::string host = "node" + std::to_string(node);
    state.window.add(core::WindowBegin{1000 + rank, MadeUpWindow::start_ns,
                                       1'700'000'000'000'000'000, host, "train", rank,
                                       plan_.ranks});
    state.window.add(core::WindowStart{core::Stamp{state.local(state.host)}});
    state.queue = state.window.queue(7);
  }

  void begin_step(std::size_t rank) {
    State& state = states_[rank];
    const std::int64_t delay_ns = plan_.late_rank == rank ? plan_.delay_ns : 0;
    state.window.begin("step", state.local(state.host));
    state.window.begin("input", state.local(state.host));
    state.host += about(500'000) + (plan_.is_late_on_device ? 0 : delay_ns);
    state.window.end(state.local(state.host));
    compute(rank, "forward", plan_.is_late_on_device ? delay_ns : 0);
  }

  void compute(std::size_t rank, const std::string& name, std::int64_t delay_ns) {
    State& state = states_[rank];
    state.window.begin(name, state.local(state.host));
    for (std::size_t layer = 0; layer < plan_.layers; ++layer) {
      const std::int64_t start = state.launch();
      state.device =
          start + (about(3'000'000) + delay_ns) / static_cast<std::int64_t>(plan_.layers);
      state.kernel(name + "_kernel", start, state.device);
    }
    state.window.end(state.local(state.host));
  }

  void meet(std::size_t first, std::size_t stride, std::size_t count, core::Collective record) {
    std::vector<std::int64_t> starts(count);
    for (std::size_t member = 0; member < count; ++member)
      starts[member] = states_[first + member * stride].launch();
    const std::int64_t last_start = std::ranges::max(starts);
    for (std::size_t member = 0; member < count; ++member) {
      State& state = states_[first + member * stride];
      state.device = last_start + transfer_ns + std::llround(end_jitter_ns * uniform());
      if (uniform() < plan_.lost_share) continue;
      Rank& truth = ranks_[first + member * stride];
      truth.wait_ns += last_start - starts[member];
      ++truth.kernels;
      state.kernel(record.kind == core::CollectiveKind::all_reduce
                       ? "ncclDevKernel_AllReduce_Sum_f32_RING_LL"
                       : "ncclDevKernel_AllGather_RING_LL",
                   starts[member], state.device);
      record.source = MadeUpWindow::source;
      record.correlation = core::Correlation{state.correlation};
      record.ranks = count;
      record.rank = member;
      if (plan_.has_records) state.window.add(record);
    }
  }

  static void end_step(State& state) {
    state.call("cudaDeviceSynchronize", state.device + 3000);
    state.window.add(core::Wait{MadeUpWindow::source, core::Correlation{state.correlation},
                                gpuprof::WaitKind::host_for_context, 1});
    state.window.end(state.local(state.host));
  }

  JobPlan plan_;
  std::mt19937 random_;
  std::vector<State> states_;
  std::vector<Rank> ranks_;
};

}  // namespace test
