#pragma once

#include "analysis/formatting/short_names.hpp"
#include "report/render/table.hpp"

namespace gpuprof::report {

/// The number of columns if `out` is std::cout or std::cerr and that is a terminal, and otherwise
/// 0.
std::size_t terminal_width_of(const std::ostream& out);

/// Writes tables and lines of text. Given a width, it fits them to that; without one, tables have
/// nvprof's fixed columns.
class TextWriter {
 public:
  TextWriter(std::ostream& out, const ReportOptions& options);

  bool shortens_names() const { return shortens_names_; }
  /// Only the names that are added here are shortened as kernels.
  ShortNames kernels;

  void write_line(std::string_view text);
  void write_table(const Table& table);

  /// Sentences on what has been left out or shortened so far.
  std::vector<std::string> omissions() const;

 private:
  struct Placed {
    const Column* column;
    std::optional<Unit> unit;
    std::size_t width;
  };

  void fit_columns(const Table& table, std::vector<Placed>& columns);
  std::string name_cell(const Column& column, std::size_t row, std::optional<std::size_t> room);

  std::ostream& out_;
  TimeUnit time_unit_;
  std::size_t width_;
  bool shortens_names_;
  bool has_shortened_ = false;
  std::vector<std::string> dropped_columns_;
};

}  // namespace gpuprof::report
