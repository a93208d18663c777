#pragma once

#include "report/render/table.hpp"

namespace gpuprof::report {

/// One unit for a whole column: the chosen one for times, or else that of its largest value.
Unit column_unit(const Table& table, const Column& column, TimeUnit chosen);

/// The value of a numeric cell.
std::optional<double> number_in(const Cell& cell);

}  // namespace gpuprof::report
