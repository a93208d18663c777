#include "diff/wording.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "analysis/formatting/formatting.hpp"
#include "diff/names.hpp"

namespace gpuprof::diffing {
namespace {

using namespace formatting;
using Gate = DiffRow::Gate;
using Verdict = DiffRow::Verdict;

/// "a", "a or b", "a, b or c".
std::string as_list(const std::vector<std::string>& items, const std::string& conjunction) {
  if (items.size() < 2) return comma_separated(items);
  return comma_separated(std::span(items).first(items.size() - 1)) + " " + conjunction + " " +
         items.back();
}

std::vector<std::string> gated_counts(const DiffOptions& options) {
  std::vector<std::string> names;
  if (options.fail_on_launches) names.emplace_back("launches");
  if (options.fail_on_bytes) names.emplace_back("bytes");
  if (options.fail_on_synchronisations) names.emplace_back("synchronisations");
  return names;
}

/// Times must be gated.
std::string over_limit(const DiffOptions& options) {
  return "over " + count_text(100 * *options.fail_over) + "% slower";
}

/// All that the gate checks, such as "is over 5% slower, or has more launches".
std::string gate_condition(const DiffOptions& options, const char* be, const char* have) {
  const char* where = options.time == GatedTime::host   ? " on the host"
                      : options.time == GatedTime::both ? " on the device or the host"
                                                        : "";
  const std::string time = options.fail_over ? be + (" " + over_limit(options)) + where : "";
  const std::string counts = as_list(gated_counts(options), "or");
  return counts.empty() ? time : time + (time.empty() ? "" : ", or ") + have + " more " + counts;
}

/// Only what has happened, such as "1 row is over 5% slower and 2 rows have more launches".
std::string regressions_in(const Diff& found) {
  std::vector<std::string> clauses;
  const DiffOptions& options = found.options;
  for (const auto& [verdict, where] :
       {std::pair("slower", options.time == GatedTime::both ? " on the device" : ""),
        std::pair("host slower", " on the host")}) {
    const std::string_view wanted = verdict;
    const auto rows = std::ranges::count_if(
        found.rows, [&](const DiffRow& row) { return verdict_text(row, options.time) == wanted; });
    if (options.fail_over && rows != 0)
      clauses.push_back(counted(rows, "row is", "rows are") + " " + over_limit(options) + where);
  }
  for (const std::string& count : gated_counts(options)) {
    const auto grown = std::ranges::count_if(found.rows, [&](const DiffRow& row) {
      return std::ranges::count(row.grown_counts, count) != 0;
    });
    if (grown != 0) clauses.push_back(counted(grown, "row has", "rows have") + " more " + count);
  }
  return as_list(clauses, "and");
}

std::string gate_conclusion(const Diff& found) {
  if (found.gate == Gate::failed) return "Regression: " + regressions_in(found) + ".";
  const std::string condition = gate_condition(found.options, "is", "has");
  if (found.gate == Gate::passed)
    return condition.empty() ? "Nothing was gated." : "Passed: no row " + condition + ".";
  const auto noisy = [](const DiffRow& row) {
    return row.gate == Gate::cannot_tell && (row.change || row.host_change);
  };
  if (condition.empty() || std::ranges::none_of(found.rows, noisy))
    return "Cannot tell, for the reasons above.";
  return "Cannot tell: " +
         counted(std::ranges::count(found.rows, found.gate, &DiffRow::gate), "row") + " might " +
         gate_condition(found.options, "be", "have") +
         ". More calls, or folders of repeated runs, narrow an interval.";
}

/// An undecided gate must not hide that a scope has become faster.
std::string largest_gain(const Diff& found, std::string (*escape)(std::string_view)) {
  const auto gain_ns = [](const DiffRow& row) {
    return row.type == DiffRow::Type::scope && row.verdict == Verdict::faster
               ? row.base->median_ns.value_or(0) - row.current->median_ns.value_or(0)
               : 0;
  };
  const auto best = std::ranges::max_element(found.rows, {}, gain_ns);
  if (found.gate != Gate::cannot_tell || best == found.rows.end() || gain_ns(*best) <= 0) return "";
  return " The device time of " + escape(best->name) + " surely fell, from " +
         time_text(best->base->median_ns) + " to " + time_text(best->current->median_ns) + ".";
}

std::string ungated_loss(const Diff& found, std::string (*escape)(std::string_view)) {
  const auto slowest = std::ranges::max_element(found.rows, {}, [](const DiffRow& row) {
    return row.host_verdict == Verdict::slower
               ? *row.current->host_median_ns - *row.base->host_median_ns
               : -1;
  });
  if (found.options.time != GatedTime::device || slowest == found.rows.end() ||
      slowest->host_verdict != Verdict::slower)
    return "";
  return (found.gate == Gate::failed ? " Also, the host time of " : " But the host time of ") +
         escape(slowest->name) + " surely grew, from " + time_text(slowest->base->host_median_ns) +
         " to " + time_text(slowest->current->host_median_ns) + "; --time both gates on that.";
}

}  // namespace

std::string change_text(double change) {
  if (change >= 999) return "over 1000x";
  if (change >= 9) return with_decimals(change + 1, 0) + "x";
  const std::string size = with_decimals(100 * std::abs(change), 1);
  return (change < 0 && size != "0.0" ? "-" : "+") + size + "%";
}

std::string verdict_text(const DiffRow& row, GatedTime gated) {
  using enum DiffRow::Verdict;
  const bool on_device = row.verdict && (gated != GatedTime::host || !row.base || !row.current);
  const bool on_host = row.host_verdict && gated != GatedTime::device;
  if (on_device && row.verdict == slower) return "slower";
  if (on_host && row.host_verdict == slower) return "host slower";
  if (row.gate == Gate::failed) return "more";
  if (on_device && row.verdict == faster && row.gate == Gate::cannot_tell)
    return "faster, host unsure";
  if (row.gate == Gate::cannot_tell || (on_device && row.verdict == cannot_tell))
    return "cannot tell";
  return on_device ? name_of(*row.verdict) : on_host ? name_of(*row.host_verdict) : "-";
}

std::string interval_text(const std::optional<std::pair<double, double>>& interval) {
  return interval ? change_text(interval->first) + " … " + change_text(interval->second) : "-";
}

NameParts name_parts_of(const DiffRow& row) {
  const std::string& kernel = row.kernel_name;
  if (kernel.empty() || row.name.size() <= kernel.size()) return {.middle = row.name};
  const std::size_t rest = row.name.size() - kernel.size();
  if (row.name.ends_with(": " + kernel)) return {row.name.substr(0, rest), kernel};
  return {"", kernel, row.name.substr(kernel.size())};
}

Group group_of(const DiffRow& row, GatedTime gated) {
  const std::string verdict = verdict_text(row, gated);
  if (row.gate == Gate::failed || verdict.ends_with("slower")) return Group::worse;
  if (row.host_verdict == Verdict::slower) return Group::worse_but_not_gated;
  if (verdict.starts_with("faster")) return Group::better;
  if (!row.base || !row.current) return Group::one_sided;
  if (verdict == "cannot tell") return Group::undecided;
  const auto counts = [](const DiffFigures& side) {
    return std::tuple(side.launches, side.bytes, side.synchronisations);
  };
  // A count that differs by less than its margin gets no note.
  const bool counts_changed = !row.note.empty() && counts(*row.base) != counts(*row.current);
  return counts_changed || row.by_total ? Group::changed_otherwise : Group::same;
}

Listing listing_of(const Diff& found, std::size_t top) {
  const GatedTime gated = found.options.time;
  Listing listing;
  for (const DiffRow& row : found.rows) {
    if (gated == GatedTime::host && verdict_text(row, gated) == "-") continue;
    const bool shows_host =
        row.host_verdict && (gated != GatedTime::device || row.host_verdict == Verdict::slower);
    if (row.type != DiffRow::Type::total || !row.note.empty() || shows_host)
      listing.rows.push_back(&row);
  }
  std::ranges::stable_sort(listing.rows, {},
                           [&](const DiffRow* row) { return group_of(*row, gated); });
  if (top != 0 && top < listing.rows.size()) {
    listing.omission =
        counted(listing.rows.size() - top, "more row is", "more rows are") + " left out.";
    listing.rows.resize(top);
  }
  return listing;
}

std::string conclusion_of(const Diff& found, std::string (*escape)(std::string_view)) {
  return gate_conclusion(found) + largest_gain(found, escape) + ungated_loss(found, escape);
}

}  // namespace gpuprof::diffing
