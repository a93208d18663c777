#include <algorithm>
#include <utility>

#include "analysis/advice/evidence.hpp"
#include "analysis/critical_path/what_if.hpp"

namespace gpuprof::advice {
namespace {

using analysis::HostCall;

bool counts(const Evidence& evidence, Index call) {
  const HostCall& one = evidence.timeline.calls[call];
  return one.kept() && !one.nested && evidence.selection.holds(one.span);
}

/// Counts the groups of some calls that launches separate. Set-up and tear-down are one group each.
class Rounds {
 public:
  void note_launch() { launched_ = true; }
  void note_call() { count_ += std::exchange(launched_, false) ? 1 : 0; }
  bool is_loop() const { return count_ >= many / 2; }

 private:
  bool launched_ = true;
  std::uint64_t count_ = 0;
};

void check_synchronising(const Evidence& evidence, std::vector<Finding>& findings) {
  const critical_path::Graph& graph = evidence.graph;
  critical_path::Changes without;
  without.never_waits.resize(evidence.timeline.calls.size());
  for (const Index call : analysis::synchronising_calls(evidence.timeline))
    without.never_waits[call] = counts(evidence, call) && !graph.roles[call].frees;
  Candidate waits;
  Rounds rounds;
  for (Index call = 0; call < without.never_waits.size(); ++call) {
    if (graph.launched[call] != no_index && !without.never_waits[call]) rounds.note_launch();
    if (!without.never_waits[call]) continue;
    rounds.note_call();
    waits.add_call(evidence, call, evidence.timeline.calls[call].length());
  }
  if (waits.count < many || !rounds.is_loop()) return;
  waits.stake_ns = evidence.selection.length() -
                   critical_path::WhatIfModel(graph, evidence.selection).predict(without);
  waits.report(evidence, "sync_in_loop", "Synchronising in a loop",
               "The host waits for the device " + counted(waits.count, "time") + ", mostly in " +
                   waits.name(evidence) + ", for " + time_text(waits.total_ns) +
                   " in all. After a wait, the device has nothing to do until the next launch.",
               "Wait once, after the loop. Keep results on the device or read them back "
               "asynchronously, and order streams with events.",
               findings);
}

void check_allocating(const Evidence& evidence, std::vector<Finding>& findings) {
  Candidate calls;
  Rounds allocations;
  Rounds releases;
  for (Index call = 0; call < evidence.timeline.calls.size(); ++call) {
    if (!counts(evidence, call)) continue;
    const core::CallRole& role = evidence.graph.roles[call];
    if (evidence.graph.launched[call] != no_index) {
      allocations.note_launch();
      releases.note_launch();
    }
    if (!role.allocates && !role.frees) continue;
    (role.allocates ? allocations : releases).note_call();
    calls.add_call(evidence, call, evidence.call_ns[call]);
  }
  if (!allocations.is_loop()) return;
  calls.report(evidence, "allocation_in_loop", "Allocating in a loop",
               counted(calls.count, "call") +
                   " allocate or free memory between launches, and take " +
                   time_text(calls.total_ns) + ", most of it in " + calls.name(evidence) + ".",
               releases.is_loop() ? "Allocate once and reuse the buffers, or use a pool such as "
                                    "cudaMallocAsync's. A free also waits for the device."
                                  : "Allocate before the loop. If this is a framework's pool "
                                    "growing, warm up before the window.",
               findings);
}

void check_compiling(const Evidence& evidence, std::vector<Finding>& findings) {
  Candidate loading;
  for (Index call = 0; call < evidence.timeline.calls.size(); ++call) {
    if (counts(evidence, call) && evidence.graph.roles[call].compiles)
      loading.add_call(evidence, call, evidence.call_ns[call]);
  }
  const std::uint64_t calls = loading.count;
  std::string seen = calls != 0 ? "Compiling or loading code takes " + time_text(loading.total_ns) +
                                      " in " + counted(calls, "call") + ". "
                                : "";
  for (const auto& [first, excess] : evidence.slow_first_launches)
    loading.add_operation(evidence, first, excess);
  if (loading.count == 0) return;
  if (loading.count > calls) {
    seen += "The first launch of " + counted(loading.count - calls, "kernel") +
            " costs over ten times the usual, as when its code is compiled or loaded then. ";
  }
  loading.report(evidence, "compilation", "Compiling or loading code inside the window",
                 seen + "Most is for " + shortened(loading.name(evidence)) + ".",
                 "Warm up before the window, build each program once, and ship binaries for this "
                 "device. CUDA_MODULE_LOADING=EAGER moves CUDA's loading to start-up.",
                 findings);
}

void check_host_code(const Evidence& evidence, std::vector<Finding>& findings) {
  Candidate code;
  for (const critical_path::Step& step : evidence.path) {
    if (step.cause == Cause::host)
      code.add(critical_path::name_of(evidence.timeline, step, true),
               evidence.timeline.spans[step.span].path, step.length());
  }
  const std::int64_t window = evidence.selection.length();
  std::int64_t busiest = 0;
  for (const critical_path::DeviceLoad& load : evidence.loads)
    busiest = std::max(busiest, load.whole.busy_ns);
  // Host code that the devices' work hides is no loss, wherever the path runs.
  code.stake_ns = std::min(code.stake_ns, window - busiest);
  if (code.stake_ns <= window / 3) return;
  code.report(evidence, "host_code", "The device waits for host code",
              "The busiest device works for " + percent_text(busiest, window) +
                  " of the run, and the program's own code is on the critical path in " +
                  counted(code.count, "stretch", "stretches") + ".",
              "Speed that code up, move it to the device or to another thread, or launch the "
              "device's work ahead of it. More scopes, or `perf record`, narrow it down.",
              findings);
}

}  // namespace

void check_host(const Evidence& evidence, std::vector<Finding>& findings) {
  check_synchronising(evidence, findings);
  check_allocating(evidence, findings);
  check_compiling(evidence, findings);
  check_host_code(evidence, findings);
}

}  // namespace gpuprof::advice
