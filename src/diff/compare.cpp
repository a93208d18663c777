#include "diff/compare.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>

#include "analysis/aggregate/sample_stats.hpp"
#include "base/escape.hpp"
#include "base/pattern.hpp"
#include "diff/regrouping.hpp"
#include "report/render/table.hpp"

namespace gpuprof::diffing {
namespace {

using Gate = DiffRow::Gate;
using Verdict = DiffRow::Verdict;

struct Count {
  const char* name;
  std::optional<double> Row::*in_run;
  std::optional<double> DiffFigures::*in_result;
  bool DiffOptions::*gated;
  double Unevenness::*unevenness;
};
constexpr std::array counts{
    Count{"launches", &Row::launches, &DiffFigures::launches, &DiffOptions::fail_on_launches,
          &Unevenness::launches},
    Count{"bytes", &Row::bytes, &DiffFigures::bytes, &DiffOptions::fail_on_bytes,
          &Unevenness::copied_bytes},
    Count{"synchronisations", &Row::synchronisations, &DiffFigures::synchronisations,
          &DiffOptions::fail_on_synchronisations, &Unevenness::synchronisations}};

/// The count in each of the side's runs, sorted. Empty if any run lacks it.
std::vector<double> values_of(const Side& side, const Count& count) {
  std::vector<double> values;
  for (const Row* row : side.rows) {
    if (!(row->*count.in_run)) return {};
    values.push_back(*(row->*count.in_run));
  }
  std::ranges::sort(values);
  return values;
}

/// The host's times, which are as noisy as those of a CPU device.
Side host_side_of(const Side& side) {
  Side host{.on_cpu = true};
  for (const Row* row : side.rows) {
    for (const Row& times : row->host) host.rows.push_back(&times);
  }
  return host;
}

DiffTimes times_of(const Side& side) {
  DiffTimes times;
  for (const Row* row : side.rows) {
    std::ranges::copy(row->quantiles_ns, std::back_inserter(times.samples_ns));
    if (row->median_ns) times.runs_ns.push_back(*row->median_ns);
  }
  times.samples_ns = thinned(std::move(times.samples_ns));
  std::ranges::sort(times.runs_ns);
  return times;
}

std::optional<DiffFigures> figures_of(const Side& side) {
  if (side.rows.empty()) return std::nullopt;
  DiffFigures figures{.runs = side.rows.size(),
                      .median_ns = median_ns(side),
                      .host_median_ns = median_ns(host_side_of(side)),
                      .times = times_of(side),
                      .host_times = times_of(host_side_of(side))};
  for (const Row* row : side.rows) figures.samples += row->samples;
  for (const Count& count : counts) {
    if (const auto values = values_of(side, count); !values.empty())
      figures.*count.in_result = analysis::quantile(values, 0.5);
  }
  return figures;
}

struct TimeVerdict {
  std::optional<double> change;
  std::optional<std::pair<double, double>> interval;
  Verdict verdict = Verdict::cannot_tell;
  std::string doubt;
};

bool have_same_samples(const Side& base, const Side& current) {
  const auto prints = [](const Side& side) {
    std::multiset<std::tuple<std::size_t, std::uint64_t, std::optional<double>>> all;
    for (const Row* row : side.rows) all.emplace(row->fingerprint, row->samples, row->median_ns);
    return all;
  };
  return prints(base) == prints(current);
}

TimeVerdict judge_times(const Side& base, const Side& current, const DiffOptions& options) {
  const std::optional<double> before = median_ns(base);
  const std::optional<double> after = median_ns(current);
  TimeVerdict judged;
  if (before > 0 && after) judged.change = *after / *before - 1;
  const std::optional<Change> change = before && have_same_samples(base, current)
                                           ? Change{{1, 1}}
                                           : change_between(base, current, options.run_noise);
  if (!change) {
    judged.doubt = before && after ? "under 3 samples" : "no times";
    return judged;
  }
  const double tick_ns = std::max(base.rows.front()->tick_ns, current.rows.front()->tick_ns);
  const double share = options.fail_over.value_or(*DiffOptions{}.fail_over);
  const double limit =
      1 + std::max(share, std::max(options.ignore_under_ns, tick_ns) / std::max(*before, 1.0));
  const auto [low, high] = change->ratio;
  if (judged.change) judged.interval = {low - 1, high - 1};
  if (tick_ns != 0 && std::abs(*after - *before) <= tick_ns && tick_ns > share * *before) {
    judged.verdict = Verdict::same;  // rounding alone can do that
  } else if (low > limit) {
    judged.verdict = Verdict::slower;
  } else if (high <= limit) {
    judged.verdict = high < 1 && *after * limit < *before ? Verdict::faster : Verdict::same;
  } else {
    judged.doubt = change->busy_host        ? "the host was busy"
                   : high - low < limit - 1 ? "too near the threshold"
                                            : "too noisy";
  }
  return judged;
}

/// The same row in the base runs and in the new runs.
class Pair {
 public:
  Side base;
  Side current;

  const Row& any() const { return *(base.rows.empty() ? current : base).rows.front(); }

  /// Whether the row is a scope with no device work, or a launch size on one side only.
  bool is_omitted() const {
    if (any().only_if_paired) return base.rows.empty() || current.rows.empty();
    return any().type == DiffRow::Type::scope && !some([](const Row& row) {
             return row.gates_on_time || row.launches > 0 || row.bytes > 0 ||
                    row.synchronisations > 0;
           });
  }

  DiffRow judge(const DiffOptions& options, bool base_complete) const {
    const Regrouping regrouping = regrouping_between(base, current);
    if (regrouping.base_totals.empty()) return judge_as_it_is(options, base_complete, regrouping);
    Pair totals{{.on_cpu = base.on_cpu}, {.on_cpu = current.on_cpu}};
    for (const Row& row : regrouping.base_totals) totals.base.rows.push_back(&row);
    for (const Row& row : regrouping.current_totals) totals.current.rows.push_back(&row);
    return totals.judge_as_it_is(options, base_complete, regrouping);
  }

 private:
  DiffRow judge_as_it_is(const DiffOptions& options, bool base_complete,
                         const Regrouping& regrouping) const {
    DiffRow row{.type = any().type,
                .name = any().name,
                .base = figures_of(base),
                .current = figures_of(current),
                .note = regrouping.note,
                .by_total = !regrouping.base_totals.empty(),
                .kernel_name = any().kernel_name};
    if (const Row* failed = failure_in(current))
      return undecided(std::move(row), "the new run failed: " + failed->failure);
    if (!row.base || !row.current) {
      row.verdict = row.base ? Verdict::vanished : Verdict::added;
      return row;
    }
    if (const Row* failed = failure_in(base))
      return undecided(std::move(row), "the base run failed: " + failed->failure);
    judge_time(row, options, regrouping.may_be_merged);
    judge_host_time(row, options);
    for (const Count& count : counts) judge_count(row, count, options.*count.gated, base_complete);
    return row;
  }

  template <class Test>
  bool some(Test test) const {
    const auto passes = [&](const Row* row) { return test(*row); };
    return std::ranges::any_of(base.rows, passes) || std::ranges::any_of(current.rows, passes);
  }

  static const Row* failure_in(const Side& side) {
    const auto found =
        std::ranges::find_if(side.rows, [](const Row* row) { return !row->failure.empty(); });
    return found != side.rows.end() ? *found : nullptr;
  }

  static DiffRow undecided(DiffRow row, std::string why) {
    row.verdict = Verdict::cannot_tell;
    row.gate = Gate::cannot_tell;
    row.note = std::move(why);
    return row;
  }

  static void note(DiffRow& row, const std::string& text) {
    row.note.append(row.note.empty() ? "" : "; ").append(text);
  }

  static void gate_on(const TimeVerdict& judged, const char* doubt_prefix, DiffRow& row,
                      const DiffOptions& options) {
    if (!judged.doubt.empty()) note(row, doubt_prefix + judged.doubt);
    if (!options.fail_over) return;
    if (judged.verdict == Verdict::slower) row.gate = Gate::failed;
    if (judged.verdict == Verdict::cannot_tell) row.gate = std::max(row.gate, Gate::cannot_tell);
  }

  void judge_time(DiffRow& row, const DiffOptions& options, bool may_be_merged) const {
    const bool kept_only_counts =
        some([](const Row& one) { return !one.gates_on_time && !one.median_ns; });
    if (kept_only_counts || !some([](const Row& one) { return one.gates_on_time; })) return;
    TimeVerdict judged = judge_times(base, current, options);
    if (may_be_merged && judged.verdict == Verdict::slower) judged.verdict = Verdict::cannot_tell;
    std::tie(row.change, row.change_interval, row.verdict) =
        std::tie(judged.change, judged.interval, judged.verdict);
    if (options.time != GatedTime::host) gate_on(judged, "", row, options);
  }

  void judge_host_time(DiffRow& row, const DiffOptions& options) const {
    // A framework has hundreds of brief scopes, which would only add chances of a false alarm.
    if (!row.base->host_median_ns || !row.current->host_median_ns ||
        !some([](const Row& one) { return !one.host.empty() && !one.host.front().is_brief; }))
      return;
    const TimeVerdict judged = judge_times(host_side_of(base), host_side_of(current), options);
    std::tie(row.host_change, row.host_change_interval, row.host_verdict) =
        std::tie(judged.change, judged.interval, judged.verdict);
    if (options.time != GatedTime::device) gate_on(judged, "host time: ", row, options);
  }

  /// Work that a callable does only occasionally may occur once more in one run than in another.
  double margin_of(const Count& count) const {
    double uneven = 0;
    double share = 0;
    for (const Side* side : {&base, &current}) {
      double fewest = HUGE_VAL;
      for (const Row* row : side->rows) {
        uneven = std::max(uneven, row->unevenness.*count.unevenness);
        fewest = std::min(fewest, std::max(row->evaluations, 1.0));
      }
      share += 1 / fewest;
    }
    return uneven * share;
  }

  void judge_count(DiffRow& row, const Count& count, bool gated, bool base_complete) const {
    const std::vector<double> before = values_of(base, count);
    const std::vector<double> after = values_of(current, count);
    if (before.empty() || after.empty()) {
      // A kernel has no bytes, and a copy no launches.
      const bool applies = row.type != DiffRow::Type::kernel && row.type != DiffRow::Type::transfer;
      if (!gated || !applies) return;
      note(row, std::string(count.name) + " not known");
      row.gate = std::max(row.gate, Gate::cannot_tell);
      return;
    }
    const double margin = margin_of(count);
    if (std::abs(before.front() - after.front()) <= margin &&
        std::abs(before.back() - after.back()) <= margin)
      return;
    const auto shown = [](const std::vector<double>& values) {
      return report::count_text(values.front()) +
             (values.front() == values.back() ? "" : " to " + report::count_text(values.back()));
    };
    note(row, std::string(count.name) + " " + shown(before) + " → " + shown(after));
    if (!gated || after.back() <= before.back() + margin) return;
    const bool sure = base_complete && after.front() > before.back() + margin;
    if (sure) row.grown_counts.emplace_back(count.name);
    row.gate = std::max(row.gate, sure ? Gate::failed : Gate::cannot_tell);
  }
};

std::vector<Device> devices_of(const std::vector<Run>& runs) {
  std::vector<Device> devices;
  for (const Run& run : runs) {
    for (const Device& device : run.devices) add_device(devices, device);
  }
  return devices;
}

/// A device that is not known to be a GPU gets the CPU's wider margins.
bool any_cpu(const std::vector<Device>& devices) {
  return devices.empty() || std::ranges::any_of(devices, [](const Device& device) {
           return device.is_cpu.value_or(device.backend != "cuda");
         });
}

std::vector<Pair> pair_rows(const std::vector<Run>& base, const std::vector<Run>& current) {
  std::vector<Pair> pairs;
  std::map<std::pair<DiffRow::Type, std::vector<std::string>>, std::size_t> places;
  for (const auto& [runs, side] :
       {std::pair(&base, &Pair::base), std::pair(&current, &Pair::current)}) {
    const bool on_cpu = any_cpu(devices_of(*runs));
    for (const Run& run : *runs) {
      for (const Row& row : run.rows) {
        const auto [entry, added] = places.try_emplace({row.type, row.path}, pairs.size());
        Pair& pair = added ? pairs.emplace_back() : pairs[entry->second];
        (pair.*side).rows.push_back(&row);
        (pair.*side).on_cpu = on_cpu;
      }
    }
  }
  return pairs;
}

void add_diagnostic(Diff& found, const char* code, Severity severity, std::string message,
                    std::string fix) {
  found.diagnostics.push_back({code, severity, "core", std::move(message), std::move(fix)});
}

void compare_devices(Diff& found) {
  if (found.base_devices.empty() || found.current_devices.empty()) return;
  const auto all = [](const std::vector<Device>& devices, std::string Device::*field) {
    std::set<std::string> distinct;
    for (const Device& device : devices) distinct.insert(device.*field);
    std::string text;
    for (const std::string& one : distinct)
      text.append(text.empty() ? "" : " and ").append(json_string(one));
    return text;
  };
  for (const auto& [code, what, field] :
       {std::tuple("devices_differ", "device", &Device::name),
        std::tuple("drivers_differ", "driver", &Device::driver)}) {
    const std::string before = all(found.base_devices, field);
    const std::string after = all(found.current_devices, field);
    if (before == after) continue;
    add_diagnostic(found, code, Severity::warning,
                   std::string("The ") + what + " differs: " + before + " for the base, and " +
                       after + " for the new side.",
                   "To judge a change of code, measure both sides on one machine.");
  }
}

/// Copies the runs' diagnostics to the result. Returns whether every run is complete.
bool copy_diagnostics(const std::vector<Run>& runs, const std::string& side, Diff& found) {
  std::set<std::string> seen_codes;
  for (const Run& run : runs) {
    for (Diagnostic diagnostic : run.diagnostics) {
      diagnostic.message = "On the " + side + " side: " + diagnostic.message;
      if (seen_codes.insert(diagnostic.code).second)
        found.diagnostics.push_back(std::move(diagnostic));
    }
  }
  if (std::ranges::all_of(runs, &Run::complete)) return true;
  add_diagnostic(found, "incomplete", Severity::warning,
                 "The " + side + " side is incomplete, so a regression may be hidden.",
                 "Fix the cause above, and record again.");
  found.gate = std::max(found.gate, Gate::cannot_tell);
  return false;
}

/// Applies DiffOptions::only and ignore, and tracks the patterns that have matched no row.
class RowFilter {
 public:
  explicit RowFilter(const DiffOptions& options)
      : options_(options), unused_(options.only.begin(), options.only.end()) {}

  bool includes(const Pair& pair) {
    const Row& row = pair.any();
    const auto fits = [&](const std::string& pattern) {
      const auto fits_part = [&](const std::string& part) { return matches_name(pattern, part); };
      return fits_part(row.name) ||
             (row.type != DiffRow::Type::scope && std::ranges::any_of(row.path, fits_part));
    };
    std::erase_if(unused_, fits);
    return (options_.only.empty() || std::ranges::any_of(options_.only, fits)) &&
           std::ranges::none_of(options_.ignore, fits);
  }

  const std::set<std::string>& unused() const { return unused_; }

 private:
  const DiffOptions& options_;
  std::set<std::string> unused_;
};

/// Kernels that were renamed are compared only through a scope around them.
class VanishedWork {
 public:
  void add(const Pair& pair, const DiffRow& row) {
    if (row.type == DiffRow::Type::scope && row.change) compared_scopes_.insert(pair.any().path);
    for (const Row* run : pair.base.rows) {
      for (const auto& [scope, ns] : run->total_ns) {
        all_ns_ += ns;
        if (pair.current.rows.empty()) vanished_ns_[scope] += ns;
      }
    }
  }

  void judge(Diff& found) const {
    double uncovered_ns = 0;
    for (const auto& [launching, ns] : vanished_ns_) {
      ScopePath scope = launching;
      while (!scope.empty() && !compared_scopes_.contains(scope)) scope.pop_back();
      uncovered_ns += scope.empty() ? ns : 0;
    }
    if (!found.options.fail_over || found.options.time == GatedTime::host ||
        2 * uncovered_ns <= all_ns_)
      return;
    add_diagnostic(found, "mostly_vanished", Severity::warning,
                   report::share_text(uncovered_ns / all_ns_) +
                       " of the base's device time is in rows that the new side lacks, and in no "
                       "scope that was compared.",
                   "Put a scope around that work on both sides, or --ignore the rows if they are "
                   "gone on purpose.");
    found.gate = std::max(found.gate, Gate::cannot_tell);
  }

 private:
  double all_ns_ = 0;
  std::map<ScopePath, double> vanished_ns_;
  std::set<ScopePath> compared_scopes_;
};

/// A gate that has compared nothing must not pass.
void require_comparison(const RowFilter& filter, Diff& found) {
  const DiffOptions& options = found.options;
  const auto compared = [&](const DiffRow& row) {
    if (!row.base || !row.current) return false;
    bool on_counts = false;
    for (const Count& count : counts) {
      on_counts = on_counts || options.*count.gated;
      if (options.*count.gated && (*row.base).*count.in_result && (*row.current).*count.in_result &&
          !found.current_devices.empty())
        return true;
    }
    const bool timed = (options.time != GatedTime::host && row.verdict) ||
                       (options.time != GatedTime::device && row.host_verdict);
    return timed && (options.fail_over || !on_counts);
  };
  for (const std::string& pattern : filter.unused()) {
    add_diagnostic(found, "no_such_row", Severity::warning,
                   "No row matches " + json_string(pattern) + ".",
                   "Check it against the names, or end it with *.");
  }
  const bool any = std::ranges::any_of(found.rows, compared);
  if (!any) {
    add_diagnostic(
        found, "nothing_compared", Severity::warning, "No row has a gated figure on both sides.",
        "Check that both recorded the same program. A scope compares work whose kernels were "
        "renamed.");
  }
  if (!any || !filter.unused().empty()) found.gate = std::max(found.gate, Gate::cannot_tell);
}

}  // namespace

void check_options(const DiffOptions& options) {
  for (const double figure :
       {options.fail_over.value_or(0), options.ignore_under_ns, options.run_noise.value_or(0)}) {
    if (!std::isfinite(figure) || figure < 0)
      throw Error("fail_over, ignore_under_ns and run_noise must be finite, and not negative");
  }
}

Diff compare(const std::vector<Run>& base, const std::vector<Run>& current,
             const DiffOptions& options) {
  check_options(options);
  if (base.empty() || current.empty()) throw Error("each side of a diff needs at least one run");
  Diff found{
      .options = options, .base_devices = devices_of(base), .current_devices = devices_of(current)};
  compare_devices(found);
  const bool base_complete = copy_diagnostics(base, "base", found);
  copy_diagnostics(current, "new", found);

  RowFilter filter(options);
  VanishedWork vanished;
  for (const Pair& pair : pair_rows(base, current)) {
    if (!filter.includes(pair)) continue;
    DiffRow row = pair.judge(options, base_complete);
    const bool matters_on_host = options.time != GatedTime::device
                                     ? row.host_verdict.has_value()
                                     : row.host_verdict == Verdict::slower;
    if (pair.is_omitted() && !matters_on_host) continue;
    vanished.add(pair, row);
    found.gate = std::max(found.gate, row.gate);
    found.rows.push_back(std::move(row));
  }
  vanished.judge(found);
  std::ranges::stable_sort(found.rows, std::greater{}, &DiffRow::gate);
  require_comparison(filter, found);
  return found;
}

}  // namespace gpuprof::diffing
