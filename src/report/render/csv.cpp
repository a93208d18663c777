#include <algorithm>

#include "base/escape.hpp"
#include "report/views/notes.hpp"

namespace gpuprof::report {
namespace {

std::string title_of(const Column& column) {
  const std::string& title = column.csv_title;
  if (column.quantity != Quantity::dimensions) return csv_string(title);
  return csv_string(title + " X") + "," + csv_string(title + " Y") + "," + csv_string(title + " Z");
}

/// Dimensions take three fields.
std::string empty_field(const Column& column) {
  return column.quantity == Quantity::dimensions ? ",," : "";
}

std::string field_of(const Cell& cell, const Column& column, const Unit& unit) {
  if (const auto* text = cell.get<std::string>()) return text->empty() ? "" : csv_string(*text);
  if (const auto* size = cell.get<Dim3>()) {
    return std::to_string(size->x) + "," + std::to_string(size->y) + "," + std::to_string(size->z);
  }
  if (unit.size == 1) {
    if (const auto* count = cell.get<std::uint64_t>()) return std::to_string(*count);
    if (const auto* time = cell.get<std::int64_t>()) return std::to_string(*time);
  }
  const auto number = number_in(cell);
  return number ? with_decimals(*number / unit.size, 6) : empty_field(column);
}

}  // namespace

void write_csv(std::ostream& out, const Document& document, const analysis::Timeline& timeline,
               TimeUnit unit) {
  const Table& table = *std::ranges::max_element(document.tables, {}, [](const Table& one) {
    return !one.columns_with(&Column::csv_title).empty();
  });
  const auto columns = table.columns_with(&Column::csv_title);
  std::vector<Unit> units;
  units.reserve(columns.size());
  for (const Column* column : columns) units.push_back(column_unit(table, *column, unit));

  const auto write_line = [&](const auto& field_at) {
    std::string line;
    for (std::size_t index = 0; index < columns.size(); ++index) {
      line.append(field_at(*columns[index], units[index]))
          .push_back(index + 1 < columns.size() ? ',' : '\n');
    }
    write_bytes(out, line);
  };
  write_line([](const Column& column, const Unit&) { return title_of(column); });
  write_line([](const Column& column, const Unit& in) { return in.name + empty_field(column); });
  table.for_each_row([&](std::size_t row) {
    write_line([&](const Column& column, const Unit& in) {
      return field_of(column.cell(row), column, in);
    });
    return out.good();
  });
  // As rows of the same width, so that the file stays valid CSV. A complete profile gets none.
  if (timeline.complete() && document.diagnostics.empty()) return;
  for (const std::string& note : notes_on(document, timeline)) {
    write_line([&](const Column& column, const Unit&) {
      return column.csv_title == "Name" ? csv_string("[gpuprof] " + note) : empty_field(column);
    });
  }
}

}  // namespace gpuprof::report
