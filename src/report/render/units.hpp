// nvprof's rules for numbers and units. Nothing here looks at the locale.
#pragma once

#include <string>

#include "report/render/table.hpp"

namespace gpuprof::report {

struct Unit {
  std::string name;
  double size = 1;
};

std::string with_decimals(double value, int decimals);

/// In its own unit, with the suffix: "999ns", "1.2346ms", "39.063KB", "76.294MB/s", "50.18%".
std::string with_own_unit(double value, Quantity quantity);

/// With as many decimals as make `width` characters; a number too large for that has none.
std::string in_width(double value, std::size_t width);

/// One unit for a whole column: the chosen one for times, or else that of its largest value.
Unit column_unit(const Table& table, const Column& column, TimeUnit chosen);

/// The value of a numeric cell.
std::optional<double> number_in(const Cell& cell);

}  // namespace gpuprof::report
