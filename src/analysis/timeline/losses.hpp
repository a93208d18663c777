#pragma once

#include <map>
#include <set>

#include "analysis/timeline/timeline.hpp"

namespace gpuprof::analysis {

/// Collects the windows' losses and diagnostics, and turns them into a profile's completeness.
class Losses {
 public:
  void add(const core::Loss& loss);
  /// A diagnostic that several windows repeat is kept once.
  void add(Diagnostic diagnostic);
  void add(const core::DiagnosticRecord& record);
  /// For a diagnostic that gives an example: only the first with its code is kept.
  void add_first(Diagnostic diagnostic);
  void add(const Losses& other);
  /// Takes the other's counts away from these.
  void subtract(const Losses& other);

  const std::vector<Diagnostic>& diagnostics() const { return diagnostics_; }

  /// Writes them as records, which a reader collects again.
  void write(core::Capture& capture) const;

  /// Fills in the completeness and the diagnostics of a timeline whose totals are final.
  void conclude(Timeline& timeline);

 private:
  bool has(std::string_view code) const;

  std::map<core::LossCause, std::uint64_t> counts_;
  std::set<std::tuple<std::string, std::string, std::string>> seen_;
  std::vector<Diagnostic> diagnostics_;
};

}  // namespace gpuprof::analysis
