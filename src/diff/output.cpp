// A comparison as text, Markdown and JSON.
#include <gpuprof/diff.hpp>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/escape.hpp"
#include "report/render/json.hpp"
#include "report/render/table.hpp"
#include "report/views/notes.hpp"

namespace gpuprof {
namespace {

using namespace report;
using Gate = DiffRow::Gate;

constexpr std::string_view sides = "lrrrrrlll";

std::string name_of(DiffRow::Type type) {
  return std::array{"total", "scope", "benchmark", "kernel", "transfer"}.at(
      static_cast<std::size_t>(type));
}

std::string name_of(DiffRow::Verdict verdict) {
  return std::array{"same", "faster", "slower", "cannot_tell", "new", "vanished"}.at(
      static_cast<std::size_t>(verdict));
}

std::string name_of(Gate gate) {
  return std::array{"passed", "cannot_tell", "failed"}.at(static_cast<std::size_t>(gate));
}

std::string change_text(double change) {
  if (change >= 999) return "over 1000x";
  if (change >= 9) return with_decimals(change + 1, 0) + "x";
  const std::string size = with_decimals(100 * std::abs(change), 1);
  return (change < 0 && size != "0.0" ? "-" : "+") + size + "%";
}

std::string verdict_text(const DiffRow& row) {
  if (row.gate == Gate::failed && row.verdict != DiffRow::Verdict::slower) return "more";
  if (row.gate == Gate::cannot_tell || row.verdict == DiffRow::Verdict::cannot_tell)
    return "cannot tell";
  return row.verdict ? name_of(*row.verdict) : "-";
}

Grid grid_of(const Diff& found) {
  Grid grid{{"Verdict", "Change", "Interval", "Base", "New", "Samples", "Type", "Name", "Note"}};
  for (const DiffRow& row : found.rows) {
    if (row.type == DiffRow::Type::total && row.note.empty()) continue;
    const auto time = [](const std::optional<DiffFigures>& side) {
      return time_text(side ? side->median_ns : std::nullopt);
    };
    const auto samples = [](const std::optional<DiffFigures>& side) {
      return side && side->samples != 0 ? std::to_string(side->samples) : "-";
    };
    const auto& interval = row.change_interval;
    grid.push_back(
        {verdict_text(row), row.change ? change_text(*row.change) : "-",
         interval ? change_text(interval->first) + " … " + change_text(interval->second) : "-",
         time(row.base), time(row.current), samples(row.base) + " / " + samples(row.current),
         name_of(row.type), row.name, row.note});
  }
  return grid;
}

/// The gate's condition, worded to follow "is" or "be", such as "over 5% slower".
std::string gate_condition(const DiffOptions& options) {
  std::string counts;
  for (const auto& [gated, name] :
       {std::pair(options.fail_on_launches, "launches"), std::pair(options.fail_on_bytes, "bytes"),
        std::pair(options.fail_on_synchronisations, "synchronisations")}) {
    if (gated) counts.append(counts.empty() ? "higher in " : " or ").append(name);
  }
  if (!options.fail_over) return counts;
  return "over " + count_text(100 * *options.fail_over) + "% slower" +
         (counts.empty() ? "" : ", or " + counts);
}

std::string conclusion_of(const Diff& found) {
  const std::string condition = gate_condition(found.options);
  const auto rows = std::ranges::count(found.rows, found.gate, &DiffRow::gate);
  if (found.gate == Gate::failed)
    return "Regression: " + counted(rows, "row is", "rows are") + " " + condition + ".";
  if (found.gate == Gate::passed)
    return condition.empty() ? "Nothing was gated." : "Passed: no row is " + condition + ".";
  const auto noisy = [](const DiffRow& row) { return row.gate == Gate::cannot_tell && row.change; };
  if (condition.empty() || std::ranges::none_of(found.rows, noisy))
    return "Cannot tell, for the reasons above.";
  return "Cannot tell: " + counted(rows, "row") + " might be " + condition +
         ". More calls, or folders of repeated runs, narrow an interval.";
}

void write_figures(JsonWriter& json, const DiffFigures& figures) {
  json.begin_object()
      .member("runs", figures.runs)
      .member("samples", figures.samples)
      .member("median_ns",
              figures.median_ns ? std::optional(std::llround(*figures.median_ns)) : std::nullopt)
      .member("launches", figures.launches)
      .member("bytes", figures.bytes)
      .member("synchronisations", figures.synchronisations)
      .end();
}

void write_row(JsonWriter& json, const DiffRow& row) {
  json.begin_object()
      .member("type", name_of(row.type))
      .member("name", row.name)
      .member("verdict", row.verdict ? Cell(name_of(*row.verdict)) : Cell())
      .member("gate", name_of(row.gate))
      .member("change", row.change)
      .member("change_interval", row.change_interval)
      .member("base", row.base, write_figures)
      .member("new", row.current, write_figures)
      .member("note", unless_empty(row.note))
      .end();
}

}  // namespace

std::string Diff::text() const {
  const Grid grid = grid_of(*this);
  std::string text = grid.size() > 1 ? aligned(grid, sides) + "\n" : "";
  for (const Diagnostic& diagnostic : diagnostics) text += printable(describe(diagnostic)) + "\n";
  return text + conclusion_of(*this) + "\n";
}

std::string Diff::markdown() const {
  Grid grid = grid_of(*this);
  for (auto row = grid.begin() + 1; row != grid.end(); ++row) {
    if (row->front() == "slower" || row->front() == "more")
      row->front() = "**" + row->front() + "**";
    (*row)[7] = markdown_code((*row)[7]);
    (*row)[8] = markdown_text((*row)[8]);
  }
  std::string text = grid.size() > 1 ? markdown_table(grid, sides) + "\n" : "";
  for (const Diagnostic& diagnostic : diagnostics)
    text += markdown_text(describe(diagnostic)) + "\n\n";
  return text + "**" + conclusion_of(*this) + "**\n";
}

std::string Diff::json() const {
  return JsonWriter()
      .begin_object()
      .member("schema", 1)
      .member("gate", name_of(gate))
      .member("exit_status", exit_status())
      .member("fail_over", options.fail_over)
      .array("rows", rows, 2, write_row)
      .array("base_devices", base_devices, 2)
      .array("new_devices", current_devices, 2)
      .array("diagnostics", diagnostics, 2)
      .end_document()
      .take();
}

}  // namespace gpuprof
