// The data that the advice rules examine, and how a rule accumulates a finding.
#pragma once

#include <unordered_map>
#include <utility>

#include "analysis/advice/dialect.hpp"
#include "analysis/counters/grouping.hpp"
#include "analysis/critical_path/loads.hpp"
#include "analysis/critical_path/walk.hpp"
#include "analysis/formatting/formatting.hpp"
#include "analysis/formatting/short_names.hpp"
#include "analysis/stacks/stack_resolver.hpp"

namespace gpuprof::advice {

using namespace formatting;
using analysis::DeviceOperation;
using analysis::Index;
using analysis::no_index;

struct Evidence {
  Evidence(const critical_path::Graph& source, const critical_path::Selection& chosen,
           const Dialect& language, bool demangle);

  const critical_path::Graph& graph;
  const analysis::Timeline& timeline;
  const critical_path::Selection& selection;
  const Dialect& dialect;
  bool demangled;
  mutable analysis::StackResolver stacks{timeline};

  std::vector<critical_path::Step> path;
  std::vector<critical_path::DeviceLoad> loads;
  std::vector<bool> beside_kernel;

  // Time on the critical path.
  std::vector<std::int64_t> running_ns;   // for each operation
  std::vector<std::int64_t> overhead_ns;  // of its launch, the gap before it and the wake-up after
  std::vector<std::int64_t> call_ns;      // for each call

  /// Lazy loading and JIT compilation have no API call of their own. These operations were the
  /// first of their kernel, and took this much longer than usual to launch. That excess is
  /// subtracted from their overhead.
  std::vector<std::pair<Index, std::int64_t>> slow_first_launches;

  /// A finding with less time at stake is not reported.
  std::int64_t least_stake_ns = 0;

  const core::LaunchConfigDef& config_of(Index operation) const {
    return timeline.configs[timeline.operations[operation].config].def;
  }
  const Device& device_of(Index operation) const {
    return timeline.devices[timeline.device_of(timeline.operations[operation])];
  }
  Index name_of(Index operation) const {
    return timeline.configs[timeline.operations[operation].config].shown_name(demangled);
  }

  /// Calls visit(index, operation) for the timed operations of the selection.
  template <class Visit>
  void for_each_operation(Visit&& visit) const {
    for (Index index = 0; index < timeline.operations.size(); ++index) {
      const DeviceOperation& operation = timeline.operations[index];
      if (operation.kept() && selection.holds_event(operation)) visit(index, operation);
    }
  }

  /// Whether the call is a timed, outermost one of the selection.
  bool counts_call(Index call) const {
    const analysis::HostCall& one = timeline.calls[call];
    return one.kept() && !one.nested && selection.holds_event(one);
  }

 private:
  void find_slow_first_launches();
};

/// The time at stake at each of the user's lines.
class CallSiteWeights {
 public:
  void add(Index stack, std::int64_t stake);
  /// Empty unless most of the stake has a line.
  std::optional<StackFrame> heaviest(analysis::StackResolver& stacks) const;

 private:
  std::map<Index, std::int64_t> by_stack_;
};

/// The instances of one problem.
class Candidate {
 public:
  void add_operation(const Evidence& evidence, Index operation, std::int64_t stake);
  void add_call(const Evidence& evidence, Index call, std::int64_t stake);
  void add(Index name, Index path, std::int64_t stake, Index instance = no_index);

  /// The name that has most of the stake.
  std::string name(const Evidence& evidence) const;

  /// The scope that has most of the stake, and its part of it.
  std::pair<Index, std::int64_t> heaviest_path() const {
    const Index path = heaviest(paths_);
    return {path, paths_.at(path).first};
  }

  /// Appends the finding, unless nothing is at stake.
  void report(const Evidence& evidence, const char* code, std::string title, std::string seen,
              std::string fix, std::vector<Finding>& findings) const;

  std::uint64_t count = 0;
  std::int64_t stake_ns = 0;
  std::int64_t total_ns = 0;  // of the operations or calls themselves
  double bytes = 0;
  Index worst = no_index;  // the instance with the largest stake

 private:
  /// Each key's time at stake, and its count to break ties.
  using Weights = std::unordered_map<Index, std::pair<std::int64_t, std::uint64_t>>;
  static Index heaviest(const Weights& weights);

  Weights names_;
  Weights paths_;
  CallSiteWeights call_sites_;
  std::int64_t worst_ns_ = -1;
};

/// Fewer instances than this are no pattern.
inline constexpr std::uint64_t many = 8;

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

inline std::int64_t part_of(std::int64_t time, double share) {
  return static_cast<std::int64_t>(static_cast<double>(time) * share);
}

// The rules, each group in a file of its own.
void check_roofs(const counters::Launched& launched, const std::vector<SuppliedCeiling>& supplied,
                 std::vector<Finding>& findings);  // needs no critical path
/// `evidence` is null if the profile has no usable critical path.
void check_gemms(const counters::Launched& launched, const Evidence* evidence,
                 const Dialect& dialect, std::vector<Finding>& findings);
void check_memory(const Evidence& evidence, std::vector<Finding>& findings);
void check_copies(const Evidence& evidence, std::vector<Finding>& findings);
void check_kernels(const Evidence& evidence, std::vector<Finding>& findings);
void check_streams(const Evidence& evidence, std::vector<Finding>& findings);
void check_host(const Evidence& evidence, std::vector<Finding>& findings);

}  // namespace gpuprof::advice
