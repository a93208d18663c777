// A comparison as text, Markdown and JSON.
#include <gpuprof/diff.hpp>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/escape.hpp"
#include "diff/names.hpp"
#include "report/render/json.hpp"
#include "report/render/text_writer.hpp"
#include "report/views/notes.hpp"

namespace gpuprof {
namespace {

using namespace report;
using diffing::name_of;
using Gate = DiffRow::Gate;

constexpr std::string_view sides = "lrrrrrrrrlll";
constexpr std::size_t name_column = 10;
constexpr std::size_t note_column = 11;

std::string change_text(double change) {
  if (change >= 999) return "over 1000x";
  if (change >= 9) return with_decimals(change + 1, 0) + "x";
  const std::string size = with_decimals(100 * std::abs(change), 1);
  return (change < 0 && size != "0.0" ? "-" : "+") + size + "%";
}

std::string verdict_text(const DiffRow& row, GatedTime gated) {
  using enum DiffRow::Verdict;
  const bool on_device = row.verdict && (gated != GatedTime::host || !row.base || !row.current);
  const bool on_host = row.host_verdict && gated != GatedTime::device;
  if (on_device && row.verdict == slower) return "slower";
  if (on_host && row.host_verdict == slower) return "host slower";
  if (row.gate == Gate::failed) return "more";
  if (on_device && row.verdict == faster && row.gate == Gate::cannot_tell)
    return "faster, host unsure";
  if (row.gate == Gate::cannot_tell || (on_device && row.verdict == cannot_tell))
    return "cannot tell";
  return on_device ? name_of(*row.verdict) : on_host ? name_of(*row.host_verdict) : "-";
}

Grid grid_of(const Diff& found) {
  const GatedTime gated = found.options.time;
  Grid grid{{"Verdict", "Change", gated == GatedTime::host ? "Host interval" : "Interval", "Base",
             "New", "Host change", "Host base", "Host new", "Samples", "Type", "Name", "Note"}};
  // A framework has many rows that cannot be judged, and they must not bury a gain.
  std::vector<DiffRow> rows = found.rows;
  // NOLINTNEXTLINE(modernize-use-ranges): clang 14 cannot compile the subrange that it would return
  std::stable_partition(rows.begin(), rows.end(), [](const DiffRow& row) {
    return row.gate == Gate::failed || row.verdict == DiffRow::Verdict::faster;
  });
  for (const DiffRow& row : rows) {
    if (gated == GatedTime::host && verdict_text(row, gated) == "-") continue;
    const bool shows_host = row.host_verdict && (gated != GatedTime::device ||
                                                 row.host_verdict == DiffRow::Verdict::slower);
    if (row.type == DiffRow::Type::total && row.note.empty() && !shows_host) continue;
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
    grid.push_back(
        {verdict_text(row, gated), row.change ? change_text(*row.change) : "-",
         interval ? change_text(interval->first) + " … " + change_text(interval->second) : "-",
         time(row.base), time(row.current), row.host_change ? change_text(*row.host_change) : "",
         host_time(row.base), host_time(row.current),
         samples(row.base) + " / " + samples(row.current), name_of(row.type), row.name, row.note});
  }
  return grid;
}

/// The grid as a table that can be fitted to a terminal, with each note after its name.
Table table_of(const Grid& grid, GatedTime gated) {
  Table table{"", grid.size() - 1};
  for (std::size_t column = 0; column <= name_column; ++column) {
    if (std::all_of(grid.begin() + 1, grid.end(),
                    [&](const auto& row) { return row[column].empty(); }))
      continue;
    table.columns.push_back({grid[0][column], column == name_column ? 0 : 1, "", "",
                             Quantity::plain,
                             [&grid, column](std::size_t row) { return grid[row + 1][column]; }});
  }
  table.columns.back().around_name = [&grid](std::size_t row) {
    const std::string& note = grid[row + 1][note_column];
    return std::pair(std::string(), note.empty() ? "" : "  " + note);
  };
  table.expendable = {"Samples", "Host base", "Host new", "Type", "Interval"};
  if (gated == GatedTime::host)
    table.expendable = {"Samples", "Base", "New", "Change", "Type", "Host interval"};
  return table;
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
         (options.time == GatedTime::host   ? " on the host"
          : options.time == GatedTime::both ? " on the device or the host"
                                            : "") +
         (counts.empty() ? "" : ", or " + counts);
}

std::string gate_conclusion(const Diff& found) {
  const std::string condition = gate_condition(found.options);
  const auto rows = std::ranges::count(found.rows, found.gate, &DiffRow::gate);
  if (found.gate == Gate::failed)
    return "Regression: " + counted(rows, "row is", "rows are") + " " + condition + ".";
  if (found.gate == Gate::passed)
    return condition.empty() ? "Nothing was gated." : "Passed: no row is " + condition + ".";
  const auto noisy = [](const DiffRow& row) {
    return row.gate == Gate::cannot_tell && (row.change || row.host_change);
  };
  if (condition.empty() || std::ranges::none_of(found.rows, noisy))
    return "Cannot tell, for the reasons above.";
  return "Cannot tell: " + counted(rows, "row") + " might be " + condition +
         ". More calls, or folders of repeated runs, narrow an interval.";
}

std::string conclusion_of(const Diff& found, std::string (*escape)(std::string_view) = printable) {
  const auto slowest = std::ranges::max_element(found.rows, {}, [](const DiffRow& row) {
    return row.host_verdict == DiffRow::Verdict::slower
               ? *row.current->host_median_ns - *row.base->host_median_ns
               : -1;
  });
  if (found.options.time != GatedTime::device || slowest == found.rows.end() ||
      slowest->host_verdict != DiffRow::Verdict::slower)
    return gate_conclusion(found);
  return gate_conclusion(found) + (found.gate == Gate::failed ? " Also, " : " But ") +
         "the host time of " + escape(slowest->name) + " surely grew, from " +
         time_text(slowest->base->host_median_ns) + " to " +
         time_text(slowest->current->host_median_ns) + "; --time both gates on that.";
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
      .end();
}

}  // namespace

std::string Diff::text() const {
  const Grid grid = grid_of(*this);
  std::string text = grid.size() > 1 ? aligned(grid, sides) + "\n" : "";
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
    if (row.type == DiffRow::Type::kernel) writer.kernels.add(row.name);
  }
  if (const Grid grid = grid_of(found); grid.size() > 1) {
    writer.write_table(table_of(grid, found.options.time));
    writer.write_line({});
  }
  if (!writer.omissions().empty())
    writer.write_line("The table is cut to fit the terminal. A pipe shows all of it.");
  for (const Diagnostic& diagnostic : found.diagnostics) writer.write_line(describe(diagnostic));
  writer.write_line(conclusion_of(found));
  return out;
}

std::string Diff::markdown() const {
  Grid grid = grid_of(*this);
  for (auto row = grid.begin() + 1; row != grid.end(); ++row) {
    if (row->front().ends_with("slower") || row->front() == "more")
      row->front() = "**" + row->front() + "**";
    (*row)[name_column] = markdown_code((*row)[name_column]);
    (*row)[note_column] = markdown_text((*row)[note_column]);
  }
  std::string text = grid.size() > 1 ? markdown_table(grid, sides) + "\n" : "";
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
