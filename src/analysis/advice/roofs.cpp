#include "analysis/advice/evidence.hpp"
#include "analysis/counters/analyses.hpp"

namespace gpuprof::advice {
namespace {

constexpr double far_below = 0.25;
// Tuned kernels seldom get nearer to a roof than this.
constexpr double reachable = 0.7;
// A shorter launch is mostly its own start and end.
constexpr std::int64_t shortest_ns = 20'000;
constexpr double many_idle_lanes = 0.4;

/// Only `gpuprof peaks` knows the caches' ceilings. A kernel at one of those, and far below the
/// others, reads the same data too often, so it is a finding anyway.
bool is_judged(const RooflinePoint& point) {
  return std::ranges::all_of(point.missing, [](const std::string& what) {
    return what == "l1 ceiling" || what == "l2 ceiling";
  });
}

std::string subject_of(const Launches& row) {
  return row.name.empty() ? label_of(row.scope) : short_name(row.name);
}

class Rules {
 public:
  Rules(const counters::Launched& launched, std::vector<Finding>& findings)
      : launched_(launched), findings_(findings), slots_(counters::top_down_of(launched)) {
    launched.for_each([&](const analysis::DeviceOperation& operation) {
      const std::int64_t time = launched.time_of(operation).second;
      all_ns_ = analysis::saturating_add(all_ns_, time);
      std::int64_t& in_scope =
          time_in_[launched.name_of(operation)][launched.timeline.spans[operation.span].path];
      in_scope = analysis::saturating_add(in_scope, time);
    });
  }

  void check_divergence() {
    for (const SlotBreakdown& row : slots_.kernels) {
      const double idle =
          row.share("divergence").value_or(0) + row.share("predication").value_or(0);
      const double issued = row.share("retiring").value_or(0) + row.share("lost").value_or(0);
      if (idle <= many_idle_lanes * issued) continue;
      report(row, "divergence", "Warps run with many idle lanes", idle,
             subject_of(row) + " leaves " + share_text(idle / issued) +
                 " of its instructions' lanes idle, which takes " + share_text(idle) +
                 " of its issue slots.",
             "Let the threads of a warp take the same branches and loop equally often, as by "
             "sorting or regrouping the work.");
    }
  }

  void check_roof(const RooflinePoint& point) {
    if (!is_judged(point) || !point.roof || point.share >= far_below ||
        *point.time_ns / static_cast<std::int64_t>(point.calls) < shortest_ns)
      return;
    const auto tree = std::ranges::find(slots_.kernels, point.name, &Launches::name);
    const bool has_tree = tree != slots_.kernels.end();
    // Such a kernel is at a limit that a roofline does not draw, as that of integer arithmetic.
    if (has_tree && tree->dominant == "retiring" && tree->active > reachable) return;
    const Demand& bound = *point.demand(*point.roof);
    std::string seen = subject_of(point) + " reaches " + share_text(point.share) + " of its " +
                       to_string(*point.roof) + " roof, " +
                       rate_text(bound.per_second, bound.resource) + " of " +
                       rate_text(bound.ceiling, bound.resource) + ", by " +
                       (point.declared ? "declared" : "measured") + " figures.";
    if (has_tree)
      seen += " " + share_text(tree->share(tree->dominant)) + " of its issue slots go to " +
              tree->dominant + ".";
    report(point, "below_roof", "Far below the device's limits", 1 - *point.share / reachable, seen,
           has_tree                 ? tree->explanation
           : is_memory(*point.roof) ? "Let neighbouring threads use neighbouring addresses, read "
                                      "each value once, and keep more loads in flight."
                                    : "Keep operands in registers or shared memory, and give each "
                                      "thread independent arithmetic.");
  }

 private:
  void report(const Launches& row, const char* code, const char* title, double part,
              std::string seen, std::string fix) {
    const auto stake = static_cast<std::int64_t>(static_cast<double>(row.time_ns.value_or(0)) *
                                                 std::min(part, 0.999));
    if (stake < std::max<std::int64_t>(all_ns_ / 20, 1000)) return;
    if (row.replayed) seen += " The time at stake is from counter replay.";
    ScopePath scope = row.scope;
    if (const auto times = time_in_.find(launched_.timeline.names.find(row.name));
        !row.name.empty() && times != time_in_.end()) {
      scope = launched_.timeline.path_names(
          std::ranges::max_element(times->second, {}, [](const auto& entry) {
            return entry.second;
          })->first);
    }
    findings_.push_back(
        {code, title, stake, row.calls, row.name, scope, std::move(seen), std::move(fix)});
  }

  const counters::Launched& launched_;
  std::vector<Finding>& findings_;
  counters::KernelsAndScopes<SlotBreakdown> slots_;
  std::int64_t all_ns_ = 0;
  std::map<Index, std::map<Index, std::int64_t>> time_in_;  // by name and path
};

}  // namespace

void check_roofs(const counters::Launched& launched, const std::vector<SuppliedCeiling>& supplied,
                 std::vector<Finding>& findings) {
  const counters::RooflineAnalysis roofline = counters::roofline_of(launched, supplied);
  Rules rules(launched, findings);
  rules.check_divergence();
  for (const RooflinePoint& point : roofline.kernels) {
    // Its counters say more, and one finding is enough.
    const auto is_counted = [&](const RooflinePoint& other) {
      return other.name == point.name && !other.declared && is_judged(other);
    };
    if (!point.declared || std::ranges::none_of(roofline.kernels, is_counted))
      rules.check_roof(point);
  }
  for (const RooflinePoint& point : roofline.mixed) rules.check_roof(point);
}

}  // namespace gpuprof::advice
