#include "report/render/units.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

namespace gpuprof::report {
namespace {

constexpr std::array time_names{"ns", "us", "ms", "s"};
constexpr std::array size_names{"B", "KB", "MB", "GB", "TB"};

std::string format(double value, std::chars_format style, int precision) {
  std::array<char, 400> text{};  // room for any double
  return {text.data(), std::to_chars(text.begin(), text.end(), value, style, precision).ptr};
}

/// Chosen before rounding, and sizes go by 1024 although they change unit at 1000.
Unit unit_for(double value, Quantity quantity) {
  if (quantity == Quantity::percent) return {"%"};
  if (quantity == Quantity::plain || quantity == Quantity::dimensions) return {};
  const bool time = quantity == Quantity::time;
  const std::size_t last = (time ? time_names.size() : size_names.size()) - 1;
  std::size_t step = 0;
  double size = 1;
  for (; step < last && std::abs(value) / size >= 1000; ++step) size *= time ? 1000 : 1024;
  const std::string name = time ? time_names[step] : size_names[step];
  return {quantity == Quantity::throughput ? name + "/s" : name, size};
}

}  // namespace

std::string with_decimals(double value, int decimals) {
  return format(value, std::chars_format::fixed, decimals);
}

std::string with_own_unit(double value, Quantity quantity) {
  const Unit unit = unit_for(value, quantity);
  const double scaled = value / unit.size;
  if (quantity == Quantity::percent) return with_decimals(scaled, 2) + unit.name;
  if (unit.size == 1) return with_decimals(scaled, 0) + unit.name;
  if (unit.name != "s") return in_width(scaled, 6) + unit.name;
  return (scaled < 1000 ? in_width(scaled, 7) : format(scaled, std::chars_format::scientific, 1)) +
         "s";
}

std::string in_width(double value, std::size_t width) {
  for (int decimals = static_cast<int>(width) - 2;; --decimals) {
    // An exact half goes up, as in 39.0625 to 39.063; to_chars alone would take it to even.
    std::string text = with_decimals(std::nextafter(value, 2 * value), decimals);
    if (text.size() <= width || decimals == 0) return text;
  }
}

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
