// What stands for a long profile in an analysis: an excerpt of it, a sample, or its totals.
// All of these throw Error if the choice is not there.
#pragma once

#include "analysis/critical_path/part_filter.hpp"

namespace gpuprof::critical_path {

struct Excerpt {
  core::Captures stretches;          // with the losses of the whole profile
  std::vector<std::size_t> windows;  // from which each was cut
  Timeline timeline;
};

/// The parts that have something of the choice. Empty if they do not fit into `max_bytes`.
std::optional<Excerpt> excerpt_of(const analysis::PartSource& source, const Choice& choice,
                                  std::uint64_t max_bytes);

/// The same if they fit into memory, and otherwise some of them, evenly spread.
Excerpt excerpt_or_sample_of(const analysis::PartSource& source, const Choice& choice);

/// Parts that are evenly spread over the profile, of about `max_bytes` in all.
Excerpt sample_of(const analysis::PartSource& source, std::uint64_t max_bytes);

/// The totals of just the chosen events, as a capture.
std::shared_ptr<const core::Capture> chosen_totals(const analysis::PartSource& source,
                                                   const Choice& choice);

}  // namespace gpuprof::critical_path
