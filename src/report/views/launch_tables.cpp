#include "report/views/launch_tables.hpp"

#include <array>
#include <charconv>
#include <cmath>

namespace gpuprof::report {

std::string marked_time_text(const Launches& row) {
  return time_text(row.time_ns) + (row.replayed ? "*" : "");
}

std::string calls_text(const Launches& row) {
  return std::to_string(row.calls) +
         (row.calls_left_out != 0 ? " of " + std::to_string(row.calls + row.calls_left_out) : "");
}

Cell whole(std::optional<double> amount) {
  if (amount >= 0 && amount < 1e19) return static_cast<std::uint64_t>(std::round(*amount));
  return amount;
}

std::string value_text(std::optional<double> value) {
  if (!value) return "-";
  if (std::abs(*value) < 1e15 && (std::abs(*value) >= 1e5 || *value == std::round(*value)))
    return with_decimals(*value, 0);
  std::array<char, 32> text{};
  return {text.data(),
          std::to_chars(text.begin(), text.end(), *value, std::chars_format::general, 6).ptr};
}

std::vector<Column> launch_columns(std::function<const Launches&(std::size_t)> at, Format format,
                                   bool of_scopes) {
  std::vector<Column> columns;
  const auto add = [&](const char* title, const char* key, auto read) {
    columns.push_back({"", 0, title, key, Quantity::plain,
                       [at, read](std::size_t row) { return Cell(std::invoke(read, at(row))); }});
  };
  if (format == Format::csv) {
    add("Type", "",
        [](const Launches& row) { return std::string(row.name.empty() ? "scope" : "kernel"); });
    add("Name", "",
        [](const Launches& row) { return row.name.empty() ? label_of(row.scope) : row.name; });
  } else if (of_scopes) {
    add("", "path", &Launches::scope);
  } else {
    add("", "name", &Launches::name);
  }
  const auto add_to_both = [&](const char* name, auto read) { add(name, name, read); };
  add_to_both("backend", &Launches::backend);
  add_to_both("device", &Launches::device);
  add_to_both("calls", &Launches::calls);
  add_to_both("calls_left_out", &Launches::calls_left_out);
  add_to_both("time_ns", &Launches::time_ns);
  add_to_both("time_source", [](const Launches& row) {
    return unless_empty(!row.time_ns ? "" : row.replayed ? "replayed" : "traced");
  });
  return columns;
}

}  // namespace gpuprof::report
