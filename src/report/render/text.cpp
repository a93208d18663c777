#include <algorithm>
#include <utility>

#include "base/escape.hpp"
#include "report/views/notes.hpp"

namespace gpuprof::report {
namespace {

std::string text_of(const Cell& cell, Quantity quantity, const std::optional<Unit>& unit) {
  if (const auto* text = cell.get<std::string>()) return printable(*text);
  if (const auto* size = cell.get<Dim3>()) {
    return '(' + std::to_string(size->x) + " " + std::to_string(size->y) + " " +
           std::to_string(size->z) + ")";
  }
  if (const auto* count = cell.get<std::uint64_t>();
      count != nullptr && quantity == Quantity::plain) {
    return std::to_string(*count);
  }
  const auto number = number_in(cell);
  if (!number) return "-";
  if (!unit) return with_own_unit(*number, quantity);
  if (quantity == Quantity::percent) return with_decimals(*number, 2);
  if (unit->size == 1) return with_decimals(*number, 0);
  return in_width(*number / unit->size, quantity == Quantity::throughput ? 10 : 8);
}

template <class TextOf>
void write_line(std::ostream& out, const std::vector<const Column*>& columns, TextOf&& text_at) {
  std::string line;
  for (std::size_t index = 0; index < columns.size(); ++index) {
    const std::string text = text_at(index);
    const auto characters = static_cast<std::ptrdiff_t>(characters_in(text));
    const int width = columns[index]->width;
    const auto padding =
        width == 0 ? 2 : std::max<std::ptrdiff_t>(width - characters, index == 0 ? 0 : 1);
    line.append(static_cast<std::size_t>(padding), ' ').append(text);
  }
  line.erase(line.find_last_not_of(' ') + 1).push_back('\n');
  write_bytes(out, line);
}

void write_table(std::ostream& out, const Table& table, TimeUnit time_unit) {
  const auto columns = table.columns_with(&Column::table_title);
  write_line(out, columns, [&](std::size_t index) { return columns[index]->table_title; });

  std::vector<std::optional<Unit>> units(columns.size());
  if (time_unit != TimeUnit::automatic) {
    for (std::size_t index = 0; index < columns.size(); ++index) {
      units[index] = column_unit(table, *columns[index], time_unit);
    }
    write_line(out, columns, [&](std::size_t index) { return units[index]->name; });
  }
  for (std::size_t row = 0; row < table.rows && out; ++row) {
    write_line(out, columns, [&](std::size_t index) {
      return text_of(columns[index]->cell(row), columns[index]->quantity, units[index]);
    });
  }
}

void write_paragraph(std::ostream& out, const std::vector<std::string>& lines) {
  if (!lines.empty()) write_bytes(out, "\n");
  for (const std::string& line : lines) write_bytes(out, printable(line) + "\n");
}

}  // namespace

void write_text(std::ostream& out, const Document& document, const analysis::Timeline& timeline,
                TimeUnit unit) {
  for (const std::string& line : document.lead) write_bytes(out, printable(line) + "\n");
  if (document.tables.front().rows == 0 && !document.has_rows) {
    write_bytes(out, document.if_empty + "\n");
  } else {
    bool first = document.lead.empty();
    for (const Table& table : document.tables) {
      if (table.rows == 0 || table.columns_with(&Column::table_title).empty()) continue;
      if (!std::exchange(first, false)) write_bytes(out, "\n");
      if (!table.heading.empty()) write_bytes(out, printable(table.heading) + "\n");
      write_table(out, table, unit);
    }
    write_paragraph(out, document.legend);
  }
  std::vector<std::string> notes = notes_on(document, timeline);
  if (std::string cost = own_cost_note(timeline); !cost.empty()) notes.push_back(std::move(cost));
  write_paragraph(out, notes);
}

}  // namespace gpuprof::report
