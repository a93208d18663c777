#pragma once

#include <map>
#include <set>

#include "analysis/timeline/timeline.hpp"

namespace gpuprof::analysis {

/// Gathers what the windows lack, and puts it into counts and words.
class Losses {
 public:
  void add(const core::Loss& loss);
  /// Repeats, as from many windows, are kept once.
  void add(Diagnostic diagnostic);
  void add(const Losses& other);

  /// As records, from which they can be gathered again.
  void write(core::Capture& capture) const;

  /// Fills in the completeness and the diagnostics of a timeline that has all its events.
  void conclude(Timeline& timeline);

 private:
  std::map<core::LossCause, std::uint64_t> counts_;
  std::set<std::tuple<std::string, std::string, std::string>> seen_;
  std::vector<Diagnostic> diagnostics_;
};

}  // namespace gpuprof::analysis
