// Projects scopes onto the device: when, and for how long, the work that each call launched ran.
#pragma once

#include "export/model/model.hpp"

namespace gpuprof::exporting {

/// The timed operations that one call of a scope launched, in itself and in the scopes below it.
struct LaunchedWork {
  std::int64_t ns = 0;  // their sum
  std::uint64_t operations = 0;
};

/// One for each span.
std::vector<LaunchedWork> work_of_spans(const Timeline& timeline);

/// From the start of a span's first operation in one queue to the end of its last.
struct ProjectedScope : Interval {
  Index span;
  LaunchedWork work;
};

/// `operations` are one queue's. Nothing overlaps within a row, and a scope is below its parent.
std::vector<std::vector<ProjectedScope>> project_scopes(const Timeline& timeline,
                                                        const std::vector<Index>& operations);

}  // namespace gpuprof::exporting
