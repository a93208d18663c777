// What the views of counters share: tables with a row for a kernel's or a scope's launches.
#pragma once

#include "analysis/counters/grouping.hpp"
#include "report/views/cause_tables.hpp"
#include "report/views/notes.hpp"
#include "report/views/shaping.hpp"

namespace gpuprof::report {

/// With an asterisk after a time that comes from counter replay, which the legend explains.
std::string marked_time_text(const Launches& row);
inline constexpr const char* replay_legend =
    "* The time is from counter replay, and is not traced.";

/// "3", or "3 of 21" if the row leaves some out.
std::string calls_text(const Launches& row);

/// Rounded to a whole number if that fits one.
Cell whole(std::optional<double> amount);

/// With six significant digits, and all the digits of a whole number.
std::string value_text(std::optional<double> value);

/// The columns that identify a row and its launches, for JSON or for CSV.
std::vector<Column> launch_columns(std::function<const Launches&(std::size_t)> at, Format format,
                                   bool of_scopes);

inline constexpr const char* how_to_count =
    "On NVIDIA, set Options::counters or pass --metrics to gpuprof run";

/// Adds a table of all rows for CSV, and "kernels" and "scopes" for JSON. `figures(rows)` gives the
/// columns that follow the common ones.
template <class Row, class Figures>
void add_launch_tables(Document& document, const counters::KernelsAndScopes<Row>& found,
                       Figures&& figures) {
  const auto add = [&](std::string key, std::vector<Row> listed, Format format) {
    const Rows<Row> rows = share(std::move(listed));
    std::vector<Column> columns =
        launch_columns([rows](std::size_t row) -> const Launches& { return (*rows)[row]; }, format,
                       key == "scopes");
    std::ranges::move(figures(rows), std::back_inserter(columns));
    document.tables.push_back({std::move(key), rows->size(), std::move(columns)});
  };
  std::vector<Row> all = found.kernels;
  all.insert(all.end(), found.scopes.begin(), found.scopes.end());
  add("", std::move(all), Format::csv);
  add("kernels", found.kernels, Format::json);
  add("scopes", found.scopes, Format::json);
}

/// A column for CSV and JSON, under one name.
template <class Row, class Read>
Column figure(const Rows<Row>& rows, const std::string& name, Read read) {
  return {"", 0, name, name, Quantity::plain, member(rows, read)};
}

}  // namespace gpuprof::report
