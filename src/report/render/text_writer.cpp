#include "report/render/text_writer.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <iostream>

#include "base/escape.hpp"

namespace gpuprof::report {
namespace {

constexpr std::size_t column_gap = 2;
/// Below this, not even a time and a name fit on a line.
constexpr std::size_t narrowest = 40;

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

/// A wrapped line goes on under its text, or under what follows a label such as "Fix:".
std::size_t hanging_indent_of(std::string_view line) {
  constexpr std::size_t longest_label = 14;
  const std::size_t indent = std::min(line.find_first_not_of(' '), longest_label);
  const std::size_t colon = line.find(": ");
  if (indent == 0 || colon > longest_label) return indent + 2;
  return std::min(line.find_first_not_of(' ', colon + 1), longest_label);
}

}  // namespace

std::size_t terminal_width_of(const std::ostream& out) {
  constexpr std::size_t usual_width = 80;
  const bool is_error = &out == &std::cerr || &out == &std::clog;
  winsize size{};
  if ((&out != &std::cout && !is_error) ||
      ioctl(is_error ? STDERR_FILENO : STDOUT_FILENO, TIOCGWINSZ, &size) != 0)
    return 0;
  return size.ws_col != 0 ? size.ws_col : usual_width;
}

TextWriter::TextWriter(std::ostream& out, const ReportOptions& options)
    : out_(out),
      time_unit_(options.time_unit),
      width_(options.width ? *options.width : terminal_width_of(out)),
      shortens_names_(options.names == KernelNames::shortened ||
                      (options.names == KernelNames::automatic && width_ != 0)) {
  if (width_ != 0) width_ = std::max(width_, narrowest);
}

void TextWriter::write_line(std::string_view text) {
  std::string rest = printable(text);
  const std::size_t indent = hanging_indent_of(rest);
  while (width_ != 0 && display_width(rest) > width_) {
    std::size_t fitting = 0;
    for (std::size_t used = 0; used + 2 <= width_;) {
      const std::size_t size = character_size(std::string_view(rest).substr(fitting));
      used += display_width(std::string_view(rest).substr(fitting, size));
      fitting += size;
    }
    const std::size_t space = rest.rfind(' ', fitting);
    const std::size_t end = space != std::string::npos && space > indent ? space : fitting;
    write_bytes(out_, rest.substr(0, rest.find_last_not_of(' ', end - 1) + 1) + "\n");
    rest.replace(0, std::min(rest.find_first_not_of(' ', end), rest.size()), indent, ' ');
  }
  write_bytes(out_, rest + "\n");
}

std::string TextWriter::name_cell(const Column& column, std::size_t row,
                                  std::optional<std::size_t> room) {
  const Cell cell = column.cell(row);
  const std::string full = text_of(cell, column.quantity, {});
  auto [before, after] =
      column.around_name ? column.around_name(row) : std::pair<std::string, std::string>();
  before = printable(before);
  after = printable(after);
  if (!shortens_names_) return before + full + after;

  std::size_t own = usual_name_width;
  if (room) {
    before = without_front(before, *room / 2);
    own = *room - display_width(before);
    own -= display_width(after) <= own / 2 ? display_width(after) : own / 3;
  }
  const auto* name = cell.get<std::string>();
  const std::string shown = name != nullptr && kernels.has(*name)
                                ? kernels.fit(*name, std::min(own, usual_name_width))
                            : !room                               ? full
                            : full.find('/') != std::string::npos ? without_front(full, own)
                                                                  : without_middle(full, own);
  has_shortened_ = has_shortened_ || shown != full;
  const auto shorten = column.keeps_front ? without_end : without_middle;
  return before + shown + (room ? shorten(after, *room - display_width(before + shown)) : after);
}

void TextWriter::fit_columns(const Table& table, std::vector<Placed>& columns) {
  std::size_t name_width = 0;
  for (Placed& placed : columns) {
    const bool is_name = placed.column->width == 0;
    std::size_t widest = display_width(placed.column->table_title);
    for (std::size_t row = 0; row < table.rows; ++row) {
      if (table.is_in_text && !table.is_in_text(row)) continue;
      widest =
          std::max(widest, display_width(is_name ? name_cell(*placed.column, row, {})
                                                 : text_of(placed.column->cell(row),
                                                           placed.column->quantity, placed.unit)));
    }
    // Later batches have larger counts, and times in other units.
    if (table.batches && !is_name) widest = std::max<std::size_t>(widest, 8);
    placed.width = is_name ? 0 : std::min(widest, width_ / 2) + column_gap;
    if (is_name) name_width = widest + column_gap;
  }
  const auto drop_while_over = [&](std::size_t name_room, auto next_to_drop) {
    for (;;) {
      std::size_t used = std::min(name_width, name_room);
      for (const Placed& placed : columns) used += placed.width;
      const auto dropped = used > width_ ? next_to_drop() : columns.end();
      if (dropped == columns.end()) return;
      const std::string& title = dropped->column->table_title;
      if (std::ranges::count(dropped_columns_, title) == 0) dropped_columns_.push_back(title);
      columns.erase(dropped);
    }
  };
  drop_while_over(width_ / 2 - 2, [&] {
    for (const std::string_view title : table.expendable) {
      const auto found = std::ranges::find(columns, title, [](const Placed& one) {
        return std::string_view(one.column->table_title);
      });
      if (found != columns.end()) return found;
    }
    return columns.end();
  });
  drop_while_over(width_ / 3,
                  [&] { return columns.size() > 2 ? columns.end() - 2 : columns.end(); });
}

void TextWriter::write_table(const Table& table) {
  std::vector<Placed> columns;
  for (const Column* column : table.columns_with(&Column::table_title)) {
    columns.push_back({column, {}, static_cast<std::size_t>(column->width)});
    if (time_unit_ != TimeUnit::automatic)
      columns.back().unit = column_unit(table, *column, time_unit_);
  }
  const bool fits = width_ != 0 && shortens_names_;
  if (fits) fit_columns(table, columns);

  const auto write_row = [&](auto&& text_in) {
    std::string line;
    for (const Placed& placed : columns) {
      const auto room =
          fits ? std::optional(placed.width != 0 ? placed.width - column_gap
                                                 : width_ - display_width(line) - column_gap)
               : std::nullopt;
      std::string text = text_in(placed, room);
      if (room) text = without_middle(text, *room);
      const std::size_t used = fits ? display_width(text) : characters_in(text);
      const std::size_t least_gap = &placed == columns.data() ? 0 : 1;
      line.append(placed.width == 0 ? column_gap : std::max(placed.width, used + least_gap) - used,
                  ' ')
          .append(text);
    }
    line.erase(line.find_last_not_of(' ') + 1).push_back('\n');
    write_bytes(out_, line);
  };
  if (!table.heading.empty()) write_line(table.heading);
  write_row([](const Placed& placed, auto) { return placed.column->table_title; });
  if (time_unit_ != TimeUnit::automatic)
    write_row([](const Placed& placed, auto) { return placed.unit.value_or(Unit{}).name; });
  std::size_t left_out = 0;
  std::size_t position = 0;
  table.for_each_row([&](std::size_t row) {
    if (table.is_in_text && !table.is_in_text(position++)) {
      ++left_out;
      return true;
    }
    write_row([&](const Placed& placed, std::optional<std::size_t> room) {
      return placed.width == 0
                 ? name_cell(*placed.column, row, room)
                 : text_of(placed.column->cell(row), placed.column->quantity, placed.unit);
    });
    return out_.good();
  });
  if (left_out != 0) write_line(counted(left_out, "more row is", "more rows are") + " left out.");
}

std::vector<std::string> TextWriter::omissions() const {
  if (width_ == 0 || (!has_shortened_ && dropped_columns_.empty())) return {};
  std::string text = "To fit " + std::to_string(width_) + " columns, ";
  if (has_shortened_)
    text += dropped_columns_.empty() ? "names are shortened" : "names are shortened and ";
  if (!dropped_columns_.empty()) text += "these are left out: " + comma_separated(dropped_columns_);
  return {text + ". --names full, or a pipe, shows all."};
}

}  // namespace gpuprof::report
