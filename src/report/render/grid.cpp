#include "report/render/grid.hpp"

#include <algorithm>
#include <array>

#include "base/escape.hpp"
#include "report/render/units.hpp"

namespace gpuprof::report {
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

std::string time_text(std::optional<double> ns) {
  return ns ? with_own_unit(*ns, Quantity::time) : "-";
}

std::string bytes_text(std::optional<double> bytes) {
  return bytes ? with_own_unit(*bytes, Quantity::bytes) : "-";
}

std::string count_text(std::optional<double> count) {
  if (!count) return "-";
  std::string text = with_decimals(*count, 3);
  text.erase(text.find_last_not_of('0') + 1);
  if (text.back() == '.') text.pop_back();
  return text;
}

std::string counted(std::optional<double> count, std::string_view one, std::string_view many) {
  std::string text = count_text(count).append(" ");
  if (count == 1) return text.append(one);
  return many.empty() ? text.append(one).append("s") : text.append(many);
}

std::string rate_text(std::optional<double> rate, std::string_view unit) {
  if (!rate) return "-";
  constexpr std::array prefixes{" ", " k", " M", " G", " T", " P", " E"};
  std::size_t step = 0;
  for (; *rate >= 1000 && step + 1 < prefixes.size(); ++step) *rate /= 1000;
  return in_width(*rate, 5).append(prefixes[step]).append(unit);
}

std::string rate_text(std::optional<double> rate, Resource resource) {
  return rate_text(rate, is_memory(resource) ? "B/s" : "FLOP/s");
}

std::string share_text(std::optional<double> share) {
  return share ? with_decimals(100 * *share, 1) + "%" : "-";
}

std::string device_text(const Device& device) {
  const std::string name = device.name.empty() ? "an unknown device" : device.name;
  return device.driver.empty() ? name : name + ", " + device.driver;
}

}  // namespace gpuprof::report
