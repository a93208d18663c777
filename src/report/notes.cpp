#include "report/notes.hpp"

namespace gpuprof::report {
namespace {

/// A backend that the program evidently did not need is no news once another has recorded work.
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

std::vector<std::string> notes_on(const Document& document, const analysis::Timeline& timeline) {
  std::vector<std::string> lines;
  if (!timeline.complete()) {
    const Completeness& counts = timeline.completeness;
    lines.push_back("This profile is incomplete: " + std::to_string(counts.kept) + " kept, " +
                    std::to_string(counts.dropped) + " dropped, " + std::to_string(counts.invalid) +
                    " invalid, " + std::to_string(counts.untimed) + " untimed, " +
                    std::to_string(counts.pending) + " pending.");
  }
  for (const Diagnostic& diagnostic : document.diagnostics) lines.push_back(describe(diagnostic));
  const bool has_work = !timeline.operations.empty() ||
                        timeline.folded.scopes[analysis::Totals::whole].figures.operations != 0;
  for (const Diagnostic& diagnostic : timeline.diagnostics) {
    if (!has_work || !only_explains_absence(diagnostic)) {
      lines.push_back(describe(diagnostic));
    }
  }
  return lines;
}

}  // namespace gpuprof::report
