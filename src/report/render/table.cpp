#include "report/render/table.hpp"
#include "base/escape.hpp"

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

namespace {

std::vector<std::size_t> used_columns(const Grid& grid) {
  std::vector<std::size_t> used;
  for (std::size_t column = 0; column < grid.front().size(); ++column) {
    const auto has_text = [&](const auto& row) { return !row[column].empty(); };
    if (std::any_of(grid.begin() + 1, grid.end(), has_text)) used.push_back(column);
  }
  return used;
}

}  // namespace

std::string aligned(const Grid& grid, std::string_view sides, std::size_t indent) {
  // One very long name must not push the other rows' cells off the screen.
  constexpr std::size_t widest = 60;
  std::vector<std::string> lines(grid.size(), std::string(indent, ' '));
  for (const std::size_t column : used_columns(grid)) {
    std::vector<std::string> cells;
    std::size_t width = 0;
    for (const auto& row : grid)
      width = std::max(width,
                       std::min(widest, characters_in(cells.emplace_back(printable(row[column])))));
    for (std::size_t row = 0; row < grid.size(); ++row) {
      const std::string padding(width - std::min(width, characters_in(cells[row])), ' ');
      lines[row]
          .append(sides[column] == 'l' ? cells[row] + padding : padding + cells[row])
          .append("  ");
    }
  }
  std::string text;
  for (const std::string& line : lines)
    text.append(line, 0, line.find_last_not_of(' ') + 1).push_back('\n');
  return text;
}

std::string markdown_table(const Grid& grid, std::string_view sides) {
  const std::vector<std::size_t> columns = used_columns(grid);
  std::string text;
  for (const auto& row : grid) {
    for (const std::size_t column : columns) text.append("| ").append(row[column]).append(" ");
    text += "|\n";
    if (&row != &grid.front()) continue;
    for (const std::size_t column : columns) text += sides[column] == 'l' ? "|---" : "|--:";
    text += "|\n";
  }
  return text;
}

}  // namespace gpuprof::report
