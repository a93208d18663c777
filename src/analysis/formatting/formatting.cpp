#include "analysis/formatting/formatting.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "analysis/aggregate/stats.hpp"

namespace gpuprof::formatting {
namespace {

constexpr std::array time_names{"ns", "us", "ms", "s"};
constexpr std::array size_names{"B", "KB", "MB", "GB", "TB"};

std::string format(double value, std::chars_format style, int precision) {
  std::array<char, 400> text{};  // room for any double
  return {text.data(), std::to_chars(text.begin(), text.end(), value, style, precision).ptr};
}

}  // namespace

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

std::optional<double> share_of(std::int64_t part, std::int64_t whole) {
  if (whole <= 0) return std::nullopt;
  return 100 * static_cast<double>(part) / static_cast<double>(whole);
}

std::string percent_text(std::int64_t part, std::int64_t whole) {
  return with_decimals(share_of(part, whole).value_or(0), 1) + "%";
}

std::string label_of(Cause cause) {
  if (cause == Cause::host) return "host code";
  if (cause == Cause::api_call) return "API call";
  std::string label = to_string(cause);
  std::ranges::replace(label, '_', ' ');
  return label;
}

std::string label_of(const ScopePath& path) {
  return path.empty() ? "(no scope)" : analysis::joined(path);
}

std::string label_of(const Device& device) {
  return (device.name.empty() ? "Device" : device.name) + " (" + std::to_string(device.index) + ")";
}

std::string first_bytes(const std::string& text, std::size_t size) {
  while (size > 0 && size < text.size() && (text[size] & 0xc0) == 0x80) --size;
  return text.substr(0, size);
}

std::string shortened(const std::string& name) {
  return name.size() <= 100 ? name : first_bytes(name, 100) + "...";
}

std::string label_of(const Launches& row) {
  return row.name.empty() ? label_of(row.scope) : row.name;
}

std::string generic_name(std::string_view backend_label, ActivityKind kind) {
  std::string name = std::string("[").append(backend_label).append(" ");
  name += is_copy(kind) ? "memcpy" : kind == ActivityKind::fill ? "memset" : to_string(kind);
  if (const std::string direction = direction_of(kind); !direction.empty())
    name.append(" ").append(direction);
  return name + "]";
}

std::string direction_of(ActivityKind kind) {
  if (!is_copy(kind) || kind == ActivityKind::copy_unknown) return {};
  const std::string_view name = to_string(kind);  // such as "copy_htod"
  const auto capital = [](char letter) { return static_cast<char>(letter - 'a' + 'A'); };
  return {capital(name[5]), 't', 'o', capital(name.back())};
}

}  // namespace gpuprof::formatting
