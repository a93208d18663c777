// The tables in a text file, among whatever else a program and a profiler printed there.
#pragma once

#include <array>
#include <map>

#include "import/imported_window.hpp"
#include "import/parsing/csv_cells.hpp"
#include "import/parsing/input.hpp"

namespace gpuprof::importing {

/// All calls throw Error, with the line.
class CsvFile {
 public:
  /// A position in the header; empty if it has no such column.
  using Column = std::optional<std::size_t>;

  explicit CsvFile(Input& input) : input_(input) {}

  /// Whether a known header is among these lines.
  static bool has_header(std::string_view text);

  /// Moves to the next known header.
  std::optional<TableKind> next_table();
  /// Moves to the table's next row with a number in it. With `or_words`, any row will do.
  bool next_row(bool or_words = false);

  /// The first of these column keys that the header has.
  Column column(std::initializer_list<std::string_view> names) const;
  Column column(std::string_view name) const { return column({name}); }
  /// The columns NAMEx, NAMEy and NAMEz, for the first of these names whose NAMEx exists.
  std::array<Column, 3> columns_xyz(std::initializer_list<std::string_view> names) const;

  // Cells of the current row. An empty one, or "-", has no value.
  std::string_view text(Column at) const;
  std::optional<std::uint64_t> count(Column at) const;
  std::optional<std::int64_t> scaled(Column at, int power) const;
  std::optional<double> real(Column at) const;
  std::optional<Dim3> dimensions(const std::array<Column, 3>& at) const;
  /// Integer nanoseconds, which must be there with all their digits.
  std::int64_t timestamp(Column at) const;

  /// Whether the table is text with its columns lined up, as nvprof prints it without --csv.
  bool is_aligned() const { return separator_ == aligned_columns; }

  /// Whether the current line is the last, and has no line end.
  bool may_be_cut() const { return unterminated_; }
  [[noreturn]] void fail(const std::string& cause) const;
  [[noreturn]] void fail_at(Column at, const std::string& cause) const;
  /// Throws the error for a file without any known table.
  [[noreturn]] void refuse() const;

  /// From the lines outside the tables: the process id in the latest banner, and the value of a
  /// comment such as "# CUDA_DEVICE 0 Tesla".
  std::uint64_t process() const { return process_; }
  std::optional<std::string> comment(const std::string& key) const;
  /// Gives the window the profiler's warnings, and the count of lines that were not rows.
  void pass_warnings_to(ImportedWindow& window);

 private:
  bool next_line();
  /// False if the line is neither a banner nor a comment.
  bool take_banner_or_comment();
  bool take_keyed_row();
  bool take_aligned_row();
  bool split_row();
  bool is_row(bool closed) const;
  void check_width(bool closed) const;
  void find_decimal_mark();
  std::optional<std::string> number(Column at, bool is_whole) const;

  Input& input_;
  std::string line_;
  std::uint64_t line_number_ = 0;
  bool unterminated_ = false;
  bool line_is_unused_ = false;

  std::optional<TableKind> kind_;
  char separator_ = ',';
  std::optional<char> decimal_mark_;
  bool saw_decimals_ = false;  // false if the mark was inferred from thousands separators
  std::string first_cell_;     // of the row before
  bool ended_full_ = false;    // whether that row's last cell had a value
  std::vector<std::string> titles_;
  std::vector<std::string> keys_;
  std::vector<std::string> cells_;

  std::uint64_t process_ = 0;
  std::map<std::string, std::string> comments_;
  std::vector<std::string> warnings_;
  std::uint64_t stray_lines_ = 0;
  const char* hint_ = nullptr;  // the error to give if the file is in a related format
};

}  // namespace gpuprof::importing
