// Builds the tables of the C API, column by column.
#pragma once

#include <gpuprof/results.h>

#include <cstdlib>
#include <deque>
#include <memory>

#include "analysis/timeline/names.hpp"
#include "report/render/table.hpp"

namespace gpuprof::api {

/// Set its rows in rising order. Those that are passed over are not known. The first value decides
/// an unknown type, and a later number may widen it.
class ColumnBuilder {
 public:
  explicit ColumnBuilder(std::string name, gpuprof_column_type type = GPUPROF_COLUMN_UNKNOWN,
                         std::size_t expected_rows = 0)
      : name_(std::move(name)), type_(type), expected_rows_(expected_rows) {}

  void set(std::size_t row, bool value);
  void set(std::size_t row, std::int64_t value);
  void set(std::size_t row, std::uint64_t value);
  void set(std::size_t row, double value);
  void set(std::size_t row, const std::string& text) { set_code(row, code_of(text)); }
  void set(std::size_t row, const std::vector<std::string>& list) { set_code(row, code_of(list)); }

  /// With these, a text that many rows share is looked up only once.
  std::int32_t code_of(std::string_view text);
  std::int32_t code_of(const std::vector<std::string>& list);
  void set_code(std::size_t row, std::int32_t code) { put(codes_, row, code, -1); }

  /// The result points into this builder, which must then neither change nor move. A column of
  /// numbers without any value points to `zeros`, which has eight bytes for each row.
  gpuprof_column finish(std::size_t rows, const void* zeros);

 private:
  void require(gpuprof_column_type type) {
    if (type_ != type) adopt(type);
  }
  void adopt(gpuprof_column_type type);
  static void prefer_huge_pages(void* start, std::size_t bytes);

  template <class T>
  void put(std::vector<T>& values, std::size_t row, T value, T filler = {}) {
    if (values.empty()) {
      values.reserve(expected_rows_);
      prefer_huge_pages(values.data(), expected_rows_ * sizeof(T));
    }
    if (values.size() != row) {
      // Rows are tracked only from the first that is not known.
      if (known_.empty()) known_.assign(values.size(), 1);
      known_.resize(row, 0);
      values.resize(row, filler);
    }
    if (!known_.empty()) known_.push_back(1);
    values.push_back(value);
  }

  std::string name_;
  gpuprof_column_type type_;
  std::size_t expected_rows_;
  std::vector<std::uint8_t> known_;

  // The type decides which of these holds the values.
  std::vector<std::uint8_t> flags_;
  std::vector<std::int64_t> integers_;
  std::vector<double> reals_;
  std::vector<std::int32_t> codes_;

  analysis::Names texts_;
  std::vector<std::int64_t> text_offsets_{0};
  std::string text_bytes_;
};

}  // namespace gpuprof::api

struct gpuprof_table {
  gpuprof_table(std::size_t row_count, std::deque<gpuprof::api::ColumnBuilder> built);
  gpuprof_table(const gpuprof_table&) = delete;
  gpuprof_table& operator=(const gpuprof_table&) = delete;
  ~gpuprof_table() = default;

  std::size_t rows;
  // From calloc, whose pages take no memory while they are only read.
  std::unique_ptr<void, decltype(&std::free)> zeros;
  std::deque<gpuprof::api::ColumnBuilder> storage;
  std::vector<gpuprof_column> columns;
};

namespace gpuprof::api {

/// The columns that have a JSON key. A size becomes KEY_x, KEY_y and KEY_z, and a map of counters
/// becomes KEY.NAME for each.
gpuprof_table* new_table(const report::Table& table);

}  // namespace gpuprof::api
