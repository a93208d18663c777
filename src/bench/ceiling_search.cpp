#include "bench/ceiling_search.hpp"

#include <gpuprof/error.hpp>

#include <algorithm>

#include "analysis/aggregate/sample_stats.hpp"
#include "core/device/ceilings.hpp"

namespace gpuprof::bench {
namespace {

constexpr std::uint32_t most_rounds = 1U << 24;

struct Candidate {
  const core::Probe* probe;
  std::uint32_t rounds = 1;
  std::vector<double> rates = {};
  std::string failure = {};

  double best() const { return rates.empty() ? 0 : *std::ranges::max_element(rates); }

  void calibrate(double seconds) {
    probe->run(rounds);  // the first run compiles and loads the kernel
    while (rounds < most_rounds) {
      const double growth = seconds / std::max(probe->run(rounds).seconds, 1e-9);
      if (growth <= 1.25) return;
      rounds = static_cast<std::uint32_t>(
          std::min<double>(rounds * std::min(growth, 16.0) + 1, most_rounds));
    }
  }

  void take_turn() {
    const core::Probe::Run run = probe->run(rounds);
    if (!(run.seconds > 0) || !core::is_rate(run.amount / run.seconds))
      throw Error("the device gave no time for the kernel");
    rates.push_back(run.amount / run.seconds);
  }

  template <class Step>
  void attempt(Step&& step) {
    try {
      if (failure.empty()) step();
    } catch (const Error& error) {
      failure = error.what();
      rates.clear();
    }
  }
};

}  // namespace

CeilingSearch search_ceilings(const std::vector<core::Probe>& probes, const SearchLimits& limits) {
  std::vector<Candidate> candidates;
  for (const core::Probe& probe : probes) {
    Candidate& one = candidates.emplace_back(Candidate{&probe});
    one.attempt([&] { one.calibrate(limits.run.count()); });
  }
  for (int turn = 0; turn < limits.turns; ++turn) {
    for (Candidate& one : candidates) one.attempt([&] { one.take_turn(); });
  }

  CeilingSearch found;
  for (const Resource resource : core::resources) {
    const Candidate* winner = nullptr;
    for (const Candidate& one : candidates) {
      if (one.probe->resource == resource && (winner == nullptr || one.best() >= winner->best()))
        winner = &one;
    }
    if (winner == nullptr) continue;
    if (winner->rates.empty()) {
      found.failures.emplace_back(resource, winner->failure);
      continue;
    }
    found.measured.push_back({.resource = resource, .measured = winner->best()});
    if (analysis::median_of(winner->rates) < 0.7 * winner->best())
      found.unsteady.push_back(resource);
  }
  return found;
}

}  // namespace gpuprof::bench
