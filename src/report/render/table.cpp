#include "report/render/table.hpp"

#include <algorithm>

namespace gpuprof::report {

Unit column_unit(const Table& table, const Column& column, TimeUnit chosen) {
  if (column.quantity == Quantity::time) {
    if (chosen == TimeUnit::s) return unit_for(1e9, Quantity::time);
    if (chosen == TimeUnit::ms) return unit_for(1e6, Quantity::time);
    if (chosen == TimeUnit::us) return unit_for(1e3, Quantity::time);
    if (chosen == TimeUnit::ns) return unit_for(1, Quantity::time);
  }
  double largest = 0;
  if (column.quantity != Quantity::plain && column.quantity != Quantity::dimensions) {
    for (std::size_t row = 0; row < table.rows; ++row) {
      largest = std::max(largest, number_in(column.cell(row)).value_or(0));
    }
  }
  return unit_for(largest, column.quantity);
}

std::optional<double> number_in(const Cell& cell) {
  if (const auto* value = cell.get<double>()) return *value;
  if (const auto* value = cell.get<std::int64_t>()) return static_cast<double>(*value);
  if (const auto* value = cell.get<std::uint64_t>()) return static_cast<double>(*value);
  return std::nullopt;
}

}  // namespace gpuprof::report
