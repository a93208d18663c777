#include <array>
#include <charconv>

#include "analysis/aggregate/own_cost.hpp"
#include "base/escape.hpp"
#include "report/render/json_object.hpp"
#include "report/render/units.hpp"

namespace gpuprof::report {
namespace {

struct ToJson {
  std::string operator()(std::monostate) const { return "null"; }
  std::string operator()(bool value) const { return value ? "true" : "false"; }
  std::string operator()(std::uint64_t value) const { return std::to_string(value); }
  std::string operator()(std::int64_t value) const { return std::to_string(value); }
  std::string operator()(double value) const { return with_decimals(value, 6); }
  std::string operator()(const std::string& text) const { return json_string(text); }
  std::string operator()(const Dim3& size) const {
    return '[' + std::to_string(size.x) + ", " + std::to_string(size.y) + ", " +
           std::to_string(size.z) + "]";
  }
  std::string operator()(const std::vector<std::string>& texts) const {
    std::string list = "[";
    for (const std::string& text : texts)
      list.append(list.size() > 1 ? ", " : "").append(json_string(text));
    return list + "]";
  }
  std::string operator()(const std::map<std::string, double>& values) const {
    std::string object = "{";
    for (const auto& [name, value] : values) {
      std::array<char, 32> digits{};
      object.append(object.size() > 1 ? ", " : "")
          .append(json_string(name))
          .append(": ")
          .append(digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr);
    }
    return object + "}";
  }
};

void write_array(std::ostream& out, const Table& table) {
  const auto columns = table.columns_with(&Column::json_key);
  write_bytes(out, ",\n \"" + table.json_key + "\": [");
  for (std::size_t row = 0; row < table.rows && out; ++row) {
    std::string line = row == 0 ? "\n  {" : ",\n  {";
    for (const Column* column : columns) {
      line.append(column == columns.front() ? "\"" : ", \"")
          .append(column->json_key)
          .append("\": ");
      line += json_of(column->cell(row));
    }
    write_bytes(out, line += '}');
  }
  write_bytes(out, "]");
}

Table table_of(const std::vector<Clock>& clocks) {
  using Row = std::size_t;
  return {"clocks",
          clocks.size(),
          {json_column("backend", [&](Row row) { return clocks[row].backend; }),
           json_column("name", [&](Row row) { return clocks[row].name; }),
           json_column("uncertainty_ns", [&](Row row) { return clocks[row].uncertainty_ns; })}};
}

}  // namespace

std::string json_of(const Cell& cell) {
  return std::visit(ToJson{}, cell.value);
}

void write_json(std::ostream& out, const Document& document, const analysis::Timeline& timeline) {
  write_bytes(out, "{\"schema\": 1");
  for (const Table& table : document.tables) {
    if (!table.json_key.empty()) write_array(out, table);
  }
  for (const auto& [key, cell] : document.json_values)
    write_bytes(out, ",\n \"" + key + "\": " + json_of(cell));
  const Completeness& counts = timeline.completeness;
  const ToJson json;
  const std::optional<analysis::OwnCost> cost = analysis::own_cost_of(timeline);
  write_bytes(out, ",\n \"duration_ns\": " + json(timeline.duration_ns) +
                       ",\n \"own_cost_ns\": " + json_of(cost ? Cell(cost->ns) : Cell()) +
                       ",\n \"complete\": " + json(timeline.complete()) +
                       ",\n \"completeness\": {\"kept\": " + json(counts.kept) + ", \"dropped\": " +
                       json(counts.dropped) + ", \"invalid\": " + json(counts.invalid) +
                       ", \"untimed\": " + json(counts.untimed) +
                       ", \"pending\": " + json(counts.pending) + "}");
  std::vector<Diagnostic> diagnostics = timeline.diagnostics;
  diagnostics.insert(diagnostics.end(), document.diagnostics.begin(), document.diagnostics.end());
  write_bytes(out, ",\n \"diagnostics\": " + json_diagnostics(diagnostics, 2) +
                       ",\n \"devices\": " + json_devices(timeline.devices, 2));
  write_array(out, table_of(timeline.clocks));
  write_bytes(out, "}\n");
}

}  // namespace gpuprof::report
