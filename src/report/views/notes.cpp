#include "report/views/notes.hpp"

#include <cmath>

#include "analysis/aggregate/stats.hpp"

namespace gpuprof::report {
namespace {

/// Once any backend has recorded work, a note on an unavailable one is not worth showing.
bool only_explains_absence(const Diagnostic& diagnostic) {
  return diagnostic.severity == Severity::info &&
         (diagnostic.code == "backend_unavailable" || diagnostic.code == "backend_not_built");
}

}  // namespace

const char* severity_name(Severity severity) {
  return severity == Severity::info ? "info" : severity == Severity::warning ? "warning" : "error";
}

std::string describe(const Diagnostic& diagnostic) {
  return std::string(severity_name(diagnostic.severity)) + " [" + diagnostic.backend + ": " +
         diagnostic.code + "] " + diagnostic.message + " Fix: " + diagnostic.fix;
}

std::string own_cost_note(const analysis::Timeline& timeline) {
  const std::optional<analysis::OwnCost> cost = analysis::own_cost_of(timeline);
  const std::int64_t recorded_ns = timeline.duration_ns - timeline.unread_ns;
  if (!cost || cost->ns == 0 || recorded_ns <= 0) return {};
  const auto ns = static_cast<double>(cost->ns);
  // The model is good for two digits.
  const double step = std::pow(10, std::floor(std::log10(ns)) - 1);
  std::string time = with_own_unit(std::round(ns / step) * step, Quantity::time);
  if (const std::size_t unit = time.find_first_not_of("0123456789.");
      time.find('.') != std::string::npos) {
    const std::size_t last = time.find_last_not_of('0', unit - 1);
    const std::size_t cut = time[last] == '.' ? last : last + 1;
    time.erase(cut, unit - cut);
  }
  const double percent = 100 * ns / static_cast<double>(recorded_ns);
  return std::string("gpuprof's own cost: ") + (cost->is_lower_bound ? "at least " : "about ") +
         time + " of host time, " + (percent < 1 ? "under 1" : with_decimals(percent, 0)) +
         "% of the recorded time (modelled).";
}

std::vector<std::string> notes_on(const Document& document, const analysis::Timeline& timeline) {
  std::vector<std::string> lines;
  const Completeness& counts = timeline.completeness;
  const bool counted = (counts.dropped | counts.invalid | counts.untimed | counts.pending) != 0;
  if (!timeline.complete() && !counted) {
    lines.emplace_back("This profile is incomplete. The notes below say why.");
  } else if (!timeline.complete()) {
    lines.push_back("This profile is incomplete: " + std::to_string(counts.kept) + " kept, " +
                    std::to_string(counts.dropped) + " dropped, " + std::to_string(counts.invalid) +
                    " invalid, " + std::to_string(counts.untimed) + " untimed, " +
                    std::to_string(counts.pending) + " pending.");
  }
  for (const Diagnostic& diagnostic : document.diagnostics) lines.push_back(describe(diagnostic));
  const bool has_work = timeline.totals.scopes[analysis::Totals::whole].figures.operations != 0;
  for (const Diagnostic& diagnostic : timeline.diagnostics) {
    if (!has_work || !only_explains_absence(diagnostic)) {
      lines.push_back(describe(diagnostic));
    }
  }
  return lines;
}

void note_missing_events(Document& document, const analysis::Timeline& timeline) {
  if (!timeline.lacks_events()) return;
  document.diagnostics.push_back({"summary_only", Severity::info, "core",
                                  "Windows that kept only totals are missing from this view.",
                                  "Record without Options::summary_only."});
}

void note_work_beside_scopes(Document& document, const analysis::Totals& totals) {
  const std::int64_t beside_ns = totals.window.beside_scopes_ns;
  const std::int64_t all_ns = totals.scopes[analysis::Totals::whole].figures.gpu_ns.value_or(0);
  if (beside_ns == 0 || beside_ns < all_ns / 10) return;
  document.diagnostics.push_back(
      {"work_outside_scopes", Severity::info, "core",
       time_text(beside_ns) + " of device time (" + percent_text(beside_ns, all_ns) +
           ") is in no scope, although another thread's scope or a start/end range was open at its "
           "launch. A scope gets only its own thread's launches, and a range gets none.",
       "Pass --attribute time, or set the report's attribution to Attribution::time, to give that "
       "work to what was open. Or open a scope on the launching thread."});
}

Document as_trace(Document document, const analysis::Timeline& timeline) {
  if (timeline.lacks_events()) document.if_empty = "There are no single events to list.";
  note_missing_events(document, timeline);
  return document;
}

}  // namespace gpuprof::report
