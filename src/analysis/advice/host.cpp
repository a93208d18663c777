#include <algorithm>
#include <utility>

#include "analysis/advice/evidence.hpp"
#include "analysis/critical_path/what_if.hpp"
#include "analysis/stacks/host_stretches.hpp"
#include "base/pattern.hpp"
#include "core/device/frameworks.hpp"

namespace gpuprof::advice {
namespace {

void check_synchronising(const Evidence& evidence, std::vector<Finding>& findings) {
  const critical_path::Graph& graph = evidence.graph;
  critical_path::Changes without;
  without.never_waits.resize(evidence.timeline.calls.size());
  for (const Index call : analysis::synchronising_calls(evidence.timeline))
    without.never_waits[call] = evidence.counts_call(call) && !graph.roles[call].frees;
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
  waits.report(
      evidence, "sync_in_loop", "Synchronising in a loop",
      "The host waits for the device " + counted(waits.count, "time") + ", mostly in " +
          waits.name(evidence) + ", for " + time_text(waits.total_ns) +
          " in all. After a wait, the device has nothing to do until the next launch.",
      evidence.dialect.word(
          {.any = "Wait once, after the loop. Keep results on the device or read them back "
                  "asynchronously, and order streams with events.",
           .opencl = "Wait once, after the loop. Keep results on the device or read them back "
                     "without blocking, and order queues with events.",
           .pytorch =
               "Keep .item(), .cpu(), printing and conditions on tensors out of the loop, or do "
               "them only every so many steps. torch.cuda.set_sync_debug_mode(1) shows each one.",
           .jax = "Keep float(), printing and block_until_ready out of the loop, or do them only "
                  "every so many steps."}),
      findings);
}

/// For each path, whether it is a framework's compiler or lies inside one.
std::vector<bool> compiler_paths(const analysis::Timeline& timeline) {
  std::vector<bool> compiles(timeline.paths.size());
  for (Index path = analysis::root_path + 1; path < compiles.size(); ++path) {
    compiles[path] = compiles[timeline.paths[path].parent] ||
                     core::is_compiler_scope(timeline.names[timeline.paths[path].name]);
  }
  return compiles;
}

void check_compiling(const Evidence& evidence, const std::vector<bool>& compilers,
                     std::vector<Finding>& findings) {
  const analysis::Timeline& timeline = evidence.timeline;
  Candidate loading;
  std::string seen;
  for (const critical_path::Step& step : evidence.path) {
    if (step.cause != Cause::host || !compilers[timeline.spans[step.span].path]) continue;
    Index path = timeline.spans[step.span].path;
    while (compilers[timeline.paths[path].parent]) path = timeline.paths[path].parent;
    loading.add(timeline.paths[path].name, path, step.length());
  }
  if (loading.count != 0)
    seen = "The framework's compiler takes " + time_text(loading.stake_ns) + ". ";

  std::uint64_t before = loading.count;
  for (Index call = 0; call < timeline.calls.size(); ++call) {
    if (evidence.counts_call(call) && evidence.graph.roles[call].compiles)
      loading.add_call(evidence, call, evidence.call_ns[call]);
  }
  if (loading.count > before) {
    seen += "Compiling or loading code takes " + time_text(loading.total_ns) + " in " +
            counted(loading.count - before, "call") + ". ";
  }
  before = loading.count;
  // The launch in which PC sampling started is slow because of us.
  const bool has_own_launch =
      std::ranges::count(timeline.diagnostics, "sampling_started_late", &Diagnostic::code) != 0;
  for (const auto& [first, excess] : evidence.slow_first_launches) {
    if (!has_own_launch || excess < timeline.measured_cost_ns / 2)
      loading.add_operation(evidence, first, excess);
  }
  if (loading.count > before) {
    seen += "The first launch of " + counted(loading.count - before, "kernel") +
            " costs over ten times the usual, as when its code is compiled or loaded then. ";
  }
  if (loading.count == 0) return;
  loading.report(
      evidence, "compilation", "Compiling or loading code inside the window",
      seen + "Most is for " + short_name(loading.name(evidence)) + ".",
      evidence.dialect.word(
          {.any = "Warm up before the window, build each program once, and ship binaries for this "
                  "device.",
           .cuda = "Warm up before the window, build each module once, and ship binaries for this "
                   "device. CUDA_MODULE_LOADING=EAGER moves CUDA's loading to start-up.",
           .opencl = "Warm up before the window, build each program once, and keep its binary for "
                     "clCreateProgramWithBinary.",
           .pytorch = "Run a few steps before the window. If it goes on, keep shapes fixed, and "
                      "look for recompiles with TORCH_LOGS=recompiles.",
           .jax = "Set JAX_COMPILATION_CACHE_DIR to keep compiled code between runs, and keep "
                  "shapes fixed so that each function compiles once."}),
      findings);
}

/// The host code on the critical path, outside compilers.
struct HostCode {
  Candidate candidate;
  std::int64_t total_ns = 0;
  std::int64_t brief_ns = 0;  // in stretches that are only the overhead between two calls
  std::int64_t in_host_functions_ns = 0;
  std::int64_t longest_ns = 0;
};

HostCode host_code_of(const Evidence& evidence, const std::vector<bool>& compilers) {
  constexpr std::int64_t longest_brief_ns = 200'000;
  HostCode code;
  for (const critical_path::Step& step : evidence.path) {
    if (step.cause != Cause::host || compilers[evidence.timeline.spans[step.span].path]) continue;
    const bool is_host_function = step.call != no_index || step.operation != no_index;
    const bool is_brief = step.length() <= longest_brief_ns && !is_host_function;
    code.total_ns += step.length();
    code.brief_ns += is_brief ? step.length() : 0;
    code.in_host_functions_ns += is_host_function ? step.length() : 0;
    code.longest_ns = std::max(code.longest_ns, step.length());
    // Tracing inflates the brief stretches, and no one change removes them all.
    code.candidate.add(critical_path::name_of(evidence.timeline, step, true),
                       evidence.timeline.spans[step.span].path,
                       is_brief ? step.length() / 2 : step.length());
  }
  return code;
}

bool mostly_runs_graphs(const Evidence& evidence) {
  std::int64_t balance = 0;
  evidence.for_each_operation([&](Index, const DeviceOperation& operation) {
    const bool in_graph =
        operation.call != no_index && evidence.graph.roles[operation.call].launches_graph;
    balance += in_graph ? 1 : -1;
  });
  return balance > 0;
}

Wording fix_for(const HostCode& code, const std::string& scope, bool runs_graphs,
                const std::vector<critical_path::HostStretch>& stretches) {
  if (code.in_host_functions_ns > code.total_ns / 2)
    return {
        "A host function holds up its stream. Let it only signal another thread, or launch it into "
        "a stream of its own."};
  if (code.brief_ns > code.total_ns / 2 && runs_graphs)
    return {
        "The work is replayed as a graph already. Put several steps in one graph, use a larger "
        "batch, or do less on the host between replays."};
  if (code.brief_ns > code.total_ns / 2) {
    return {
        .any = "Do less on the host for each launch, or give each launch more work.",
        .cuda = "Do less on the host for each launch, or replay the launches as a CUDA graph.",
        .hip = "Do less on the host for each launch, or replay the launches as a HIP graph.",
        .pytorch =
            "This is Python and the dispatcher. Replay the step as a CUDA graph, with "
            "torch.compile(mode=\"reduce-overhead\") or torch.cuda.graph, or use a larger batch.",
        .jax =
            "This is Python and dispatch. Put several steps inside one jax.jit, with jax.lax.scan, "
            "or use a larger batch."};
  }
  if (has_any(scope, {"data", "Data", "batch", "Batch"})) {
    return {.any =
                "If that code prepares input, do it on another thread while the device works on "
                "the input before.",
            .pytorch =
                "If that code waits for a DataLoader, raise its num_workers and prefetch_factor, "
                "or make the dataset's __getitem__ cheaper."};
  }
  if (std::ranges::any_of(stretches, [](const auto& one) { return one.blocked_share > 0.5; }))
    return {
        "A blocked thread waits for a lock, a file, a pipe, a sleep or a free core: start that "
        "wait "
        "earlier or on another thread. Speed up code that runs, or launch the device's work ahead "
        "of it."};
  if (!stretches.empty())
    return {
        "Speed that code up, move it to the device or to another thread, or launch the device's "
        "work ahead of it."};
  return {
      .any =
          "Speed that code up, move it to the device or to another thread, or launch the device's "
          "work ahead of it. More scopes, or recording with --stacks, narrow it down.",
      .pytorch =
          "Speed that code up, move it to another thread or process, or launch the device's work "
          "ahead of it. More torch.cuda.nvtx ranges, or recording with --stacks, narrow it down.",
      .jax =
          "Speed that code up, or launch the device's work ahead of it. py-spy narrows it down."};
}

std::string stretch_text(const critical_path::HostStretch& stretch, std::int64_t all_ns) {
  std::string text = " " + percent_text(stretch.total_ns, all_ns) + " of that code lies";
  const std::string from = stretch.from ? analysis::label_of(*stretch.from) : "";
  const std::string to = stretch.to ? analysis::label_of(*stretch.to) : "";
  if (from == to) {
    text += " between calls that " + from + " makes";
  } else {
    if (!from.empty()) text += " after the call at " + from + (to.empty() ? "" : " and");
    if (!to.empty()) text += " before the call at " + to;
  }
  if (stretch.longest.length() > stretch.total_ns / 2)
    text += ", most of it in one stretch at " + time_text(stretch.longest.start);
  text += ".";
  if (stretch.blocked_share) {
    const bool is_blocked = *stretch.blocked_share > 0.5;
    text += (is_blocked ? " There the thread was blocked, and not on a CPU, for "
                        : " There the thread was running for ") +
            share_text(is_blocked ? *stretch.blocked_share : 1 - *stretch.blocked_share) +
            " of the time.";
  }
  if (stretch.at)
    text += " " + share_text(stretch.at_share) + " of the samples of its stack found it at " +
            analysis::label_of(*stretch.at) + ".";
  return text;
}

void check_host_code(const Evidence& evidence, const std::vector<bool>& compilers,
                     std::vector<Finding>& findings) {
  HostCode code = host_code_of(evidence, compilers);
  const std::int64_t window = evidence.selection.length();
  std::int64_t busiest = 0;
  for (const critical_path::DeviceLoad& load : evidence.loads)
    busiest = std::max(busiest, load.whole.busy_ns);
  // Host code that the devices' work hides is no loss, wherever the path runs.
  Candidate& found = code.candidate;
  const std::int64_t all_ns =
      std::exchange(found.stake_ns, std::min(found.stake_ns, window - busiest));
  if (found.stake_ns <= window / 20) return;
  // The cure for too many calls also removes the code between them.
  const auto covers_it = [&](const Finding& other) {
    return is_one_of(other.code, {"launch_bound", "small_copies"}) &&
           other.at_stake_ns > found.stake_ns;
  };
  if (code.brief_ns > code.total_ns / 2 && std::ranges::any_of(findings, covers_it)) return;

  const auto [path, in_path_ns] = found.heaviest_path();
  const std::string scope = label_of(evidence.timeline.path_names(path));
  std::string seen =
      "The busiest device works for " + percent_text(busiest, window) + " of the time. ";
  if (code.in_host_functions_ns > code.total_ns / 2) {
    seen += "Host functions (" + found.name(evidence) + ") hold up their stream for " +
            time_text(code.in_host_functions_ns) + ".";
  } else {
    seen += "The program's own code is on the critical path for " + time_text(code.total_ns) +
            ", in " + counted(found.count, "stretch", "stretches") + " of up to " +
            time_text(code.longest_ns) + ".";
    if (code.brief_ns > code.total_ns / 2) {
      seen += " Most is overhead between calls, of which half is counted as at stake.";
    } else if (path != analysis::root_path) {
      seen += " That scope has " + percent_text(in_path_ns, all_ns) + " of the stake.";
    }
  }
  auto stretches = critical_path::host_stretches(
      evidence.timeline, evidence.path, evidence.stacks, [&](const critical_path::Step& step) {
        return step.call == no_index && step.operation == no_index &&
               !compilers[evidence.timeline.spans[step.span].path];
      });
  std::erase_if(stretches, [&](const auto& one) { return one.total_ns <= code.total_ns / 5; });
  for (const critical_path::HostStretch& stretch : stretches)
    seen += stretch_text(stretch, code.total_ns);
  found.report(evidence, "host_code", "The device waits for host code", std::move(seen),
               evidence.dialect.word(fix_for(code, scope, mostly_runs_graphs(evidence), stretches)),
               findings);
  if (stretches.empty()) return;
  const critical_path::HostStretch& longest = stretches.front();
  findings.back().call_site = longest.at ? longest.at : longest.to ? longest.to : longest.from;
}

}  // namespace

void check_host(const Evidence& evidence, std::vector<Finding>& findings) {
  const std::vector<bool> compilers = compiler_paths(evidence.timeline);
  check_synchronising(evidence, findings);
  check_compiling(evidence, compilers, findings);
  check_host_code(evidence, compilers, findings);
}

}  // namespace gpuprof::advice
