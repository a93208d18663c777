// Reading a long profile's events one part at a time.
#pragma once

#include "analysis/timeline/timeline_builder.hpp"

namespace gpuprof::analysis {

struct PartSource {
  core::Captures windows;
  Attribution attribution = Attribution::thread;
  const char* stage = "analysing";  // for the progress meter
  /// Where each window starts. If this is empty, they are laid end to end from 0.
  std::vector<std::int64_t> starts_ns = {};
};

class Part {
 public:
  std::size_t window = 0;
  bool is_first = false;                   // of its window
  std::optional<std::int64_t> horizon_ns;  // as for `tally`; empty for a window's last part
  Interval reach;                          // a generous bound on its events' times
  Interval launched;                       // from the cut before it to the cut after it
  std::uint64_t bytes = 0;

  /// Its events, at the times that they have in the whole profile, and without totals.
  Timeline& timeline();

 private:
  friend class PartReader;
  core::Capture records_{0};
  Losses* losses_ = nullptr;
  Attribution attribution_{};
  std::int64_t start_ns_ = 0;
  std::optional<Timeline> timeline_;
};

enum class PartAction { drop, keep, stop };

struct PartsRead {
  /// The parts that were kept, with neighbours joined, and the window of each.
  core::Captures stretches;
  std::vector<std::size_t> windows;
  /// What the parts that were looked at have shown, apart from the losses that were recorded.
  std::vector<Diagnostic> diagnostics;
  std::optional<std::int64_t> end_ns;  // of the profile, unless reading stopped early
};

PartsRead read_in_parts(const PartSource& source, const std::function<PartAction(Part&)>& visit);

/// The losses and diagnostics that the windows state. This is far quicker than reading their
/// events.
Losses recorded_losses(const core::Captures& windows);

}  // namespace gpuprof::analysis
