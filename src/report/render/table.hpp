// What a view makes, and the three renderers that serve every view.
#pragma once

#include <gpuprof/report.hpp>

#include <functional>
#include <optional>
#include <ostream>
#include <string>
#include <variant>
#include <vector>

#include "analysis/formatting/formatting.hpp"
#include "analysis/timeline/timeline.hpp"

namespace gpuprof::report {

using namespace formatting;

/// monostate is "not known": `-` in a table, empty in CSV, null in JSON.
struct Cell {
  using Value = std::variant<std::monostate, bool, std::uint64_t, std::int64_t, double, std::string,
                             Dim3, std::vector<std::string>, std::map<std::string, double>>;
  Value value;

  Cell() = default;
  Cell(const char* text) : value(std::string(text)) {}
  template <class T>
  Cell(T known) : value(std::move(known)) {}
  template <class T>
  Cell(std::optional<T> maybe) : value(maybe ? Value(*maybe) : Value()) {}

  template <class T>
  const T* get() const {
    return std::get_if<T>(&value);
  }
};

/// A column is left out of each format in which it has no title.
struct Column {
  std::string table_title;
  int width = 0;  // in a table; 0 for the last column, which is aligned left
  std::string csv_title;
  std::string json_key;
  Quantity quantity = Quantity::plain;
  std::function<Cell(std::size_t row)> cell;
  /// The last column of a text table holds a name, which may be shortened. These give the text
  /// around it, such as an indent or a remark.
  std::function<std::pair<std::string, std::string>(std::size_t row)> around_name = {};
  bool keeps_front = false;  // of the text after the name, where that must be shortened
};

inline Column json_column(std::string key, std::function<Cell(std::size_t row)> cell) {
  return {"", 0, "", std::move(key), Quantity::plain, std::move(cell)};
}

inline Cell unless_empty(const std::string& text) {
  return text.empty() ? Cell() : Cell(text);
}

struct Table {
  std::string json_key;
  std::size_t rows = 0;
  std::vector<Column> columns;
  std::string heading = {};  // a line above it, in text
  /// Titles of the columns that a narrow terminal does without, the least useful first.
  std::vector<std::string_view> expendable = {};
  /// If set, text has only the rows that pass, and says how many it left out.
  std::function<bool(std::size_t row)> is_in_text = {};

  /// For more rows than fit in memory. This points the cells at one batch after another, and calls
  /// visit(rows) for each until that returns false. Beforehand, `rows` and the cells are the
  /// first's.
  std::function<void(const std::function<bool(std::size_t rows)>& visit)> batches = {};

  /// Calls visit(row) for each row of each batch, until it returns false.
  template <class Visit>
  void for_each_row(Visit&& visit) const {
    const auto visit_batch = [&](std::size_t count) {
      for (std::size_t row = 0; row < count; ++row) {
        if (!visit(row)) return false;
      }
      return true;
    };
    batches ? batches(visit_batch) : void(visit_batch(rows));
  }

  /// The columns that have this title.
  std::vector<const Column*> columns_with(std::string Column::*title) const {
    std::vector<const Column*> chosen;
    for (const Column& column : columns) {
      if (!(column.*title).empty()) chosen.push_back(&column);
    }
    return chosen;
  }
};

/// One view. Text shows each table that has titles for it, CSV the first such, and JSON each that
/// has a key.
struct Document {
  std::vector<Table> tables;
  std::string if_empty;  // shown in place of a table without rows
  std::vector<std::string> legend;
  std::vector<std::pair<std::string, Cell>> json_values;
  std::vector<Diagnostic> diagnostics;  // of this view alone
  bool has_rows = false;                // even if the first table has none
  std::vector<std::string> lead = {};   // lines ahead of the tables, in text
};

/// One unit for a whole column: the chosen one for times, or else that of its largest value.
Unit column_unit(const Table& table, const Column& column, TimeUnit chosen);

/// The value of a numeric cell.
std::optional<double> number_in(const Cell& cell);

/// Unformatted, so that the stream's locale, width and flags change nothing.
inline void write_bytes(std::ostream& out, std::string_view bytes) {
  out.write(bytes.data(), static_cast<std::streamsize>(bytes.size()));
}

/// `cost` is the line on gpuprof's own cost, or empty.
void write_text(std::ostream& out, const Document& document, const analysis::Timeline& timeline,
                const ReportOptions& options, std::string cost);
void write_csv(std::ostream& out, const Document& document, const analysis::Timeline& timeline,
               TimeUnit unit);
void write_json(std::ostream& out, const Document& document, const analysis::Timeline& timeline);

/// The first row holds the titles.
using Grid = std::vector<std::vector<std::string>>;

/// Makes each cell printable, and each column as wide as its widest. `sides` has an l or an r for
/// each column. A column that is empty under its title is left out.
std::string aligned(const Grid& grid, std::string_view sides, std::size_t indent = 0);

/// The same in GitHub's Markdown. The cells must be Markdown already.
std::string markdown_table(const Grid& grid, std::string_view sides);

}  // namespace gpuprof::report
