#include "report/render/json.hpp"

#include "analysis/aggregate/stats.hpp"
#include "report/views/notes.hpp"

namespace gpuprof {

void write_json_value(JsonWriter& json, const Device& device) {
  json.begin_object()
      .member("backend", device.backend)
      .member("index", device.index)
      .member("name", report::unless_empty(device.name))
      .member("driver", report::unless_empty(device.driver))
      .member("compute_units", device.compute_units)
      .member("memory_bytes", device.memory_bytes)
      .member("is_cpu", device.is_cpu)
      .end();
}

void write_json_value(JsonWriter& json, const Diagnostic& diagnostic) {
  json.begin_object()
      .member("code", diagnostic.code)
      .member("severity", report::severity_name(diagnostic.severity))
      .member("backend", diagnostic.backend)
      .member("message", diagnostic.message)
      .member("fix", diagnostic.fix)
      .end();
}

}  // namespace gpuprof

namespace gpuprof::report {
namespace {

struct CellWriter {
  JsonWriter& json;

  void operator()(std::monostate) const { json.null(); }
  void operator()(double value) const { json.floating_point(value); }
  void operator()(const Dim3& size) const {
    json.begin_array().value(size.x).value(size.y).value(size.z).end();
  }
  void operator()(const auto& value) const { json.value(value); }
};

void write_rows(JsonWriter& json, const Table& table, const std::ostream& out) {
  const auto columns = table.columns_with(&Column::json_key);
  json.new_line(1).key(table.json_key).begin_array();
  table.for_each_row([&](std::size_t row) {
    json.new_line(2).begin_object();
    for (const Column* column : columns) json.member(column->json_key, column->cell(row));
    json.end();
    return out.good();
  });
  json.end();
}

void write_clock(JsonWriter& json, const Clock& clock) {
  json.begin_object()
      .member("backend", clock.backend)
      .member("name", clock.name)
      .member("uncertainty_ns", clock.uncertainty_ns)
      .end();
}

}  // namespace

void write_json_value(JsonWriter& json, const Cell& cell) {
  std::visit(CellWriter{json}, cell.value);
}

void write_json(std::ostream& out, const Document& document, const analysis::Timeline& timeline) {
  JsonWriter json([&](std::string_view text) { write_bytes(out, text); });
  json.begin_object().member("schema", 1);
  for (const Table& table : document.tables) {
    if (!table.json_key.empty()) write_rows(json, table, out);
  }
  for (const auto& [key, cell] : document.json_values) json.new_line(1).member(key, cell);
  const std::optional<analysis::OwnCost> cost = analysis::own_cost_of(timeline);
  json.new_line(1).member("duration_ns", timeline.duration_ns);
  json.new_line(1).member("own_cost_ns", cost ? Cell(cost->ns) : Cell());
  json.new_line(1).member("complete", timeline.complete());
  const Completeness& counts = timeline.completeness;
  json.new_line(1)
      .key("completeness")
      .begin_object()
      .member("kept", counts.kept)
      .member("dropped", counts.dropped)
      .member("invalid", counts.invalid)
      .member("untimed", counts.untimed)
      .member("pending", counts.pending)
      .end();
  std::vector<Diagnostic> diagnostics = timeline.diagnostics;
  diagnostics.insert(diagnostics.end(), document.diagnostics.begin(), document.diagnostics.end());
  json.new_line(1).array("diagnostics", diagnostics, 2);
  json.new_line(1).array("devices", timeline.devices, 2);
  json.new_line(1).array("clocks", timeline.clocks, 2, write_clock).end_document();
}

}  // namespace gpuprof::report
