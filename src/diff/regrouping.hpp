// Rows whose calls were merged or split, so that the time of one call says nothing.
#pragma once

#include "diff/compare.hpp"

namespace gpuprof::diffing {

struct Regrouping {
  /// The row in each run, with totals in place of the figures for one call. Empty unless the sides
  /// do the same job in calls of different sizes.
  std::vector<Row> base_totals;
  std::vector<Row> current_totals;
  /// The calls are fewer, longer, and take less time in all. But nothing shows whether each does
  /// more work, or has become slower.
  bool may_be_merged = false;
  std::string note;
};

Regrouping regrouping_between(const Side& base, const Side& current);

}  // namespace gpuprof::diffing
