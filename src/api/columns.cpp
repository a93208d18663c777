#include "api/columns.hpp"

#include <gpuprof/error.hpp>

#include <sys/mman.h>

#include <map>

#include "api/c_calls.hpp"

namespace gpuprof::api {

// Page faults would otherwise take more time than filling the columns does.
void ColumnBuilder::prefer_huge_pages(void* start, std::size_t bytes) {
  constexpr std::size_t huge_page = std::size_t{2} << 20;
  if (std::align(huge_page, huge_page, start, bytes) != nullptr)
    madvise(start, bytes / huge_page * huge_page, MADV_HUGEPAGE);
}

void ColumnBuilder::adopt(gpuprof_column_type type) {
  if (type_ == GPUPROF_COLUMN_UNKNOWN) type_ = type;
  if (type_ != type) throw Error("the column " + name_ + " has values of several types");
}

void ColumnBuilder::set(std::size_t row, bool value) {
  require(GPUPROF_COLUMN_BOOL);
  put<std::uint8_t>(flags_, row, value ? 1 : 0);
}

void ColumnBuilder::set(std::size_t row, std::int64_t value) {
  if (type_ == GPUPROF_COLUMN_DOUBLE) return set(row, static_cast<double>(value));
  if (type_ != GPUPROF_COLUMN_UINT64) require(GPUPROF_COLUMN_INT64);
  put(integers_, row, value);
}

void ColumnBuilder::set(std::size_t row, std::uint64_t value) {
  if (type_ == GPUPROF_COLUMN_DOUBLE) return set(row, static_cast<double>(value));
  set(row, static_cast<std::int64_t>(value));
  if (value > INT64_MAX) type_ = GPUPROF_COLUMN_UINT64;
}

void ColumnBuilder::set(std::size_t row, double value) {
  if (type_ == GPUPROF_COLUMN_INT64 || type_ == GPUPROF_COLUMN_UINT64) {
    for (const std::int64_t integer : std::exchange(integers_, {})) {
      reals_.push_back(type_ == GPUPROF_COLUMN_INT64
                           ? static_cast<double>(integer)
                           : static_cast<double>(static_cast<std::uint64_t>(integer)));
    }
    type_ = GPUPROF_COLUMN_DOUBLE;
  }
  require(GPUPROF_COLUMN_DOUBLE);
  put(reals_, row, value);
}

std::int32_t ColumnBuilder::code_of(std::string_view text) {
  require(GPUPROF_COLUMN_TEXT);
  return static_cast<std::int32_t>(texts_.intern(text));
}

std::int32_t ColumnBuilder::code_of(const std::vector<std::string>& list) {
  require(GPUPROF_COLUMN_TEXT_LIST);
  std::string text;
  for (const std::string& item : list) text.append(item).push_back(0);
  return static_cast<std::int32_t>(texts_.intern(text));
}

gpuprof_column ColumnBuilder::finish(std::size_t rows, const void* zeros) {
  if (rows != 0 && type_ < GPUPROF_COLUMN_TEXT && flags_.empty() && integers_.empty() &&
      reals_.empty()) {
    return {name_.c_str(),
            type_,
            type_ != GPUPROF_COLUMN_UNKNOWN ? zeros : nullptr,
            static_cast<const std::uint8_t*>(zeros),
            0,
            text_offsets_.data(),
            text_bytes_.c_str()};
  }
  const auto filled = [&]<class T>(std::vector<T>& values, T filler = {}) -> const void* {
    if (known_.empty() && values.size() != rows) known_.assign(values.size(), 1);
    if (values.size() != rows) known_.resize(rows, 0);
    values.resize(rows, filler);
    return values.data();
  };
  const void* values = nullptr;
  switch (type_) {
    case GPUPROF_COLUMN_UNKNOWN: break;
    case GPUPROF_COLUMN_BOOL: values = filled(flags_); break;
    case GPUPROF_COLUMN_INT64:
    case GPUPROF_COLUMN_UINT64: values = filled(integers_); break;
    case GPUPROF_COLUMN_DOUBLE: values = filled(reals_); break;
    case GPUPROF_COLUMN_TEXT:
    case GPUPROF_COLUMN_TEXT_LIST: values = filled(codes_, -1); break;
  }
  const analysis::Names texts = std::exchange(texts_, {});
  for (analysis::Index index = 0; index < texts.size(); ++index)
    text_offsets_.push_back(static_cast<std::int64_t>(text_bytes_.append(texts[index]).size()));
  return {name_.c_str(),
          type_,
          values,
          known_.empty() ? nullptr : known_.data(),
          texts.size(),
          text_offsets_.data(),
          text_bytes_.c_str()};
}

namespace {

/// The columns that one column of a view becomes.
class CellColumns {
 public:
  explicit CellColumns(const report::Column& source) : source_(&source) {
    if (source.quantity != report::Quantity::dimensions) return;
    for (const char* axis : {"_x", "_y", "_z"}) with_suffix(axis, GPUPROF_COLUMN_INT64);
  }

  void read(std::size_t source_row, std::size_t row) {
    std::visit([&](const auto& value) { set(row, value); }, source_->cell(source_row).value);
  }

  void move_to(std::deque<ColumnBuilder>& all) {
    if (parts_.empty() && !is_map_) with_suffix("");
    for (auto& [suffix, part] : parts_) all.push_back(std::move(part));
  }

 private:
  ColumnBuilder& with_suffix(const std::string& suffix,
                             gpuprof_column_type type = GPUPROF_COLUMN_UNKNOWN) {
    const auto found = parts_.find(suffix);
    if (found != parts_.end()) return found->second;
    return parts_.try_emplace(suffix, source_->json_key + suffix, type).first->second;
  }

  void set(std::size_t, std::monostate) {}
  void set(std::size_t row, const Dim3& size) {
    with_suffix("_x").set(row, size.x);
    with_suffix("_y").set(row, size.y);
    with_suffix("_z").set(row, size.z);
  }
  void set(std::size_t row, const std::map<std::string, double>& values) {
    is_map_ = true;
    for (const auto& [name, value] : values) with_suffix("." + name).set(row, value);
  }
  void set(std::size_t row, const auto& value) { with_suffix("").set(row, value); }

  const report::Column* source_;
  std::map<std::string, ColumnBuilder> parts_;
  bool is_map_ = false;
};

}  // namespace

gpuprof_table* new_table(const report::Table& table) {
  std::deque<CellColumns> columns;
  for (const report::Column* column : table.columns_with(&report::Column::json_key))
    columns.emplace_back(*column);
  std::size_t rows = 0;
  table.for_each_row([&](std::size_t row_in_batch) {
    for (CellColumns& column : columns) column.read(row_in_batch, rows);
    ++rows;
    return true;
  });
  std::deque<ColumnBuilder> built;
  for (CellColumns& column : columns) column.move_to(built);
  return new gpuprof_table(rows, std::move(built));
}

}  // namespace gpuprof::api

gpuprof_table::gpuprof_table(std::size_t row_count, std::deque<gpuprof::api::ColumnBuilder> built)
    : rows(row_count),
      zeros(std::calloc(rows + 1, sizeof(std::int64_t)), std::free),
      storage(std::move(built)) {
  if (!zeros) throw std::bad_alloc();
  for (gpuprof::api::ColumnBuilder& column : storage)
    columns.push_back(column.finish(rows, zeros.get()));
}

uint64_t gpuprof_table_rows(const gpuprof_table* table) {
  return table != nullptr ? table->rows : 0;
}

const gpuprof_column* gpuprof_table_column(const gpuprof_table* table, uint64_t index) {
  return table != nullptr && index < table->columns.size() ? &table->columns[index] : nullptr;
}

const gpuprof_column* gpuprof_table_find(const gpuprof_table* table, const char* name) {
  using namespace gpuprof;
  return api::guarded<const gpuprof_column*>(nullptr, [&] {
    const std::string wanted = api::required(name, "name");
    for (const gpuprof_column& column : api::required(table, "table")->columns) {
      if (column.name == wanted) return &column;
    }
    throw Error("the table has no column named " + wanted);
  });
}

void gpuprof_table_free(gpuprof_table* table) {
  delete table;
}
