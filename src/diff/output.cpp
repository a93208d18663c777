// A comparison as text, Markdown and JSON.
#include <gpuprof/diff.hpp>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/escape.hpp"
#include "diff/names.hpp"
#include "diff/wording.hpp"
#include "report/render/json.hpp"
#include "report/render/text_writer.hpp"
#include "report/views/notes.hpp"

namespace gpuprof {
namespace {

using namespace report;
using namespace diffing;

constexpr std::string_view sides = "lrrrrrrrrlll";
constexpr std::size_t name_column = 10;
constexpr std::size_t note_column = 11;

Grid grid_of(const Listing& listing, GatedTime gated) {
  Grid grid{{"Verdict", "Change", gated == GatedTime::host ? "Host interval" : "Interval", "Base",
             "New", "Host change", "Host base", "Host new", "Samples", "Type", "Name", "Note"}};
  for (const DiffRow* listed : listing.rows) {
    const DiffRow& row = *listed;
    const auto time = [](const std::optional<DiffFigures>& side) {
      return time_text(side ? side->median_ns : std::nullopt);
    };
    const auto host_time = [](const std::optional<DiffFigures>& side) {
      return side && side->host_median_ns ? time_text(side->host_median_ns) : "";
    };
    const auto samples = [](const std::optional<DiffFigures>& side) {
      return side && side->samples != 0 ? std::to_string(side->samples) : "-";
    };
    const auto& interval =
        gated == GatedTime::host ? row.host_change_interval : row.change_interval;
    grid.push_back({verdict_text(row, gated), row.change ? change_text(*row.change) : "-",
                    interval_text(interval), time(row.base), time(row.current),
                    row.host_change ? change_text(*row.host_change) : "", host_time(row.base),
                    host_time(row.current), samples(row.base) + " / " + samples(row.current),
                    name_of(row.type), row.name, row.note});
  }
  return grid;
}

/// The grid as a table that can be fitted to a terminal, with each note after its name.
Table table_of(const Grid& grid, const Listing& listing, GatedTime gated) {
  Table table{"", grid.size() - 1};
  for (std::size_t column = 0; column <= name_column; ++column) {
    if (std::all_of(grid.begin() + 1, grid.end(),
                    [&](const auto& row) { return row[column].empty(); }))
      continue;
    table.columns.push_back({grid[0][column], column == name_column ? 0 : 1, "", "",
                             Quantity::plain,
                             [&grid, column](std::size_t row) { return grid[row + 1][column]; }});
  }
  table.columns.back().cell = [&listing](std::size_t row) {
    return name_parts_of(*listing.rows[row]).middle;
  };
  table.columns.back().around_name = [&listing](std::size_t row) {
    const NameParts name = name_parts_of(*listing.rows[row]);
    const std::string& note = listing.rows[row]->note;
    return std::pair(name.before, name.after + (note.empty() ? "" : "  " + note));
  };
  table.expendable = {"Samples", "Host base", "Host new", "Type", "Interval"};
  if (gated == GatedTime::host)
    table.expendable = {"Samples", "Base", "New", "Change", "Type", "Host interval"};
  return table;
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
      .member("host_median_ns", figures.host_median_ns
                                    ? std::optional(std::llround(*figures.host_median_ns))
                                    : std::nullopt)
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
      .member("host_verdict", row.host_verdict ? Cell(name_of(*row.host_verdict)) : Cell())
      .member("host_change", row.host_change)
      .member("host_change_interval", row.host_change_interval)
      .member("by_total", row.by_total)
      .member("grown_counts", Cell(row.grown_counts))
      .end();
}

}  // namespace

std::string Diff::text() const {
  const Listing listing = listing_of(*this, options.top);
  const Grid grid = grid_of(listing, options.time);
  std::string text = grid.size() > 1 ? aligned(grid, sides) + "\n" : "";
  if (!listing.omission.empty()) text += listing.omission + "\n";
  for (const Diagnostic& diagnostic : diagnostics) text += printable(describe(diagnostic)) + "\n";
  return text + conclusion_of(*this) + "\n";
}

std::ostream& operator<<(std::ostream& out, const Diff& found) {
  if (terminal_width_of(out) == 0) {
    write_bytes(out, found.text());
    return out;
  }
  TextWriter writer(out, {});
  for (const DiffRow& row : found.rows) {
    if (row.type == DiffRow::Type::kernel) writer.kernels.add(name_parts_of(row).middle);
  }
  const Listing listing = listing_of(found, found.options.top);
  if (const Grid grid = grid_of(listing, found.options.time); grid.size() > 1) {
    writer.write_table(table_of(grid, listing, found.options.time));
    writer.write_line({});
  }
  if (!listing.omission.empty()) writer.write_line(listing.omission);
  if (!writer.omissions().empty())
    writer.write_line("The table is cut to fit the terminal. A pipe shows all of it.");
  for (const Diagnostic& diagnostic : found.diagnostics) writer.write_line(describe(diagnostic));
  writer.write_line(conclusion_of(found));
  return out;
}

std::string Diff::markdown() const {
  const Listing listing = listing_of(*this, options.top);
  Grid grid = grid_of(listing, options.time);
  for (auto row = grid.begin() + 1; row != grid.end(); ++row) {
    if (row->front().ends_with("slower") || row->front() == "more")
      row->front() = "**" + row->front() + "**";
    (*row)[name_column] = markdown_code((*row)[name_column]);
    (*row)[note_column] = markdown_text((*row)[note_column]);
  }
  std::string text = grid.size() > 1 ? markdown_table(grid, sides) + "\n" : "";
  if (!listing.omission.empty()) text += listing.omission + "\n\n";
  for (const Diagnostic& diagnostic : diagnostics)
    text += markdown_text(describe(diagnostic)) + "\n\n";
  return text + "**" + conclusion_of(*this, markdown_code) + "**\n";
}

std::string Diff::json() const {
  return JsonWriter()
      .begin_object()
      .member("schema", 1)
      .member("gate", name_of(gate))
      .member("exit_status", exit_status())
      .member("fail_over", options.fail_over)
      .member("time",
              std::array{"device", "host", "both"}.at(static_cast<std::size_t>(options.time)))
      .array("rows", rows, 2, write_row)
      .array("base_devices", base_devices, 2)
      .array("new_devices", current_devices, 2)
      .array("diagnostics", diagnostics, 2)
      .end_document()
      .take();
}

}  // namespace gpuprof
