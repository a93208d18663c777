#include "import/sqlite/database.hpp"

#include <sqlite3.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "core/capture/capture.hpp"

namespace gpuprof::importing {
namespace {

constexpr std::size_t header_bytes = 100;
constexpr std::uint64_t max_cell_bytes = std::uint64_t{64} << 20;

/// The file size that the header states, or 0 if its page count is out of date.
std::uint64_t stated_size(std::string_view header) {
  if (header.size() < header_bytes) return header_bytes;
  const auto big_endian = [&](std::size_t at, std::size_t size) {
    std::uint64_t value = 0;
    for (const char byte : header.substr(at, size))
      value = value << 8 | static_cast<unsigned char>(byte);
    return value;
  };
  const std::uint64_t page = big_endian(16, 2);
  return big_endian(24, 4) == big_endian(92, 4) ? (page == 1 ? 65536 : page) * big_endian(28, 4)
                                                : 0;
}

/// The URI marks the file immutable, so that SQLite takes no locks and leaves no journal.
std::string uri_of(const std::string& path) {
  std::string uri = "file://";
  for (const char letter : std::filesystem::absolute(path).string()) {
    uri += letter == '%'   ? "%25"
           : letter == '?' ? "%3f"
           : letter == '#' ? "%23"
                           : std::string(1, letter);
  }
  return uri + "?immutable=1";
}

}  // namespace

std::optional<std::uint64_t> little_endian(std::string_view blob, std::uint64_t offset,
                                           std::size_t size) {
  if (offset > blob.size() || size > blob.size() - offset) return std::nullopt;
  std::uint64_t value = 0;
  while (size-- > 0) value = value << 8 | static_cast<unsigned char>(blob[offset + size]);
  return value;
}

Database::Database(Input& input) : input_(input) {
  const std::uint64_t stated = stated_size(input.peek(header_bytes));
  if (input.is_plain()) {
    open(input.name(), std::filesystem::file_size(input.name()), stated);
    return;
  }
  const std::string folder = core::temporary_folder();
  File copy = File::create_unique(folder + "/gpuprof-", "a temporary file in " + folder, 0600);
  // SQLite opens files by name, so this one keeps its name until then.
  const std::unique_ptr<const char, int (*)(const char*)> removed(copy.path().c_str(), unlink);
  for (std::string_view bytes; !(bytes = input.peek(1)).empty(); input.skip(bytes.size()))
    copy.write(bytes);
  open(copy.path(), copy.size().value_or(0), stated);
}

void Database::open(const std::string& path, std::uint64_t size, std::uint64_t stated_size) {
  if (size < stated_size) {
    input_.refuse("is cut short: it has " + std::to_string(size) + " of its database's " +
                  std::to_string(stated_size) + " bytes. Copy or export it again");
  }
  sqlite3* opened = nullptr;
  const int result =
      sqlite3_open_v2(uri_of(path).c_str(), &opened,
                      SQLITE_OPEN_READONLY | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, nullptr);
  connection_.reset(opened, sqlite3_close);
  if (result != SQLITE_OK)
    input_.refuse(std::string("cannot be opened as a database: ") + sqlite3_errstr(result));
  sqlite3_db_config(opened, SQLITE_DBCONFIG_DEFENSIVE, 1, nullptr);
  for (const int feature : {SQLITE_DBCONFIG_ENABLE_VIEW, SQLITE_DBCONFIG_ENABLE_TRIGGER,
                            SQLITE_DBCONFIG_TRUSTED_SCHEMA})
    sqlite3_db_config(opened, feature, 0, nullptr);
  sqlite3_limit(opened, SQLITE_LIMIT_LENGTH,
                static_cast<int>(std::clamp<std::uint64_t>(size, 4096, max_cell_bytes)));
  text_allowance_ = 4 * size;
  // Views and virtual tables have no pages, and could compute for ever.
  run("sqlite_master", [&](const Row& row) {
    if (row.text("type") == "table" && row.integer("rootpage") > 0)
      tables_.emplace(row.text("name").value_or(""));
  });
}

std::vector<std::string> Database::tables_like(std::string_view stem) const {
  std::vector<std::string> found;
  for (const std::string& table : tables_) {
    // This also keeps any other text out of the query.
    if (table.starts_with(stem) &&
        table.find_first_not_of("_0123456789abcdefABCDEF", stem.size()) == std::string::npos)
      found.push_back(table);
  }
  return found;
}

std::optional<std::string> Database::json_member(std::string_view json,
                                                 const std::string& key) const {
  sqlite3_stmt* prepared = nullptr;
  if (sqlite3_prepare_v2(connection_.get(), "SELECT json_extract(?, '$.' || ?)", -1, &prepared,
                         nullptr) != SQLITE_OK)
    input_.refuse(std::string("cannot be read: ") + sqlite3_errmsg(connection_.get()));
  const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement(prepared, sqlite3_finalize);
  sqlite3_bind_text(prepared, 1, json.data(), static_cast<int>(json.size()), SQLITE_STATIC);
  sqlite3_bind_text(prepared, 2, key.c_str(), -1, SQLITE_STATIC);
  const unsigned char* value =
      sqlite3_step(prepared) == SQLITE_ROW ? sqlite3_column_text(prepared, 0) : nullptr;
  if (value == nullptr) return std::nullopt;
  return reinterpret_cast<const char*>(value);
}

void Database::for_each_row(const std::string& table,
                            const std::function<void(const Row&)>& visit) const {
  if (has(table)) run(table, visit);
}

void Database::run(const std::string& table, const std::function<void(const Row&)>& visit) const {
  sqlite3_stmt* prepared = nullptr;
  int result = sqlite3_prepare_v2(connection_.get(), ("SELECT * FROM " + table).c_str(), -1,
                                  &prepared, nullptr);
  const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement(prepared, sqlite3_finalize);
  Row row(*this, table, prepared);
  if (result == SQLITE_OK) {
    while ((result = sqlite3_step(prepared)) == SQLITE_ROW) {
      ++row.number_;
      visit(row);
    }
  }
  if (result != SQLITE_DONE) {
    input_.refuse("is damaged in table " + table + ", after row " + std::to_string(row.number_) +
                  ": " + sqlite3_errmsg(connection_.get()));
  }
}

Database::Row::Row(const Database& database, std::string table, sqlite3_stmt* statement)
    : database_(database), table_(std::move(table)), statement_(statement) {
  for (int index = 0; index < sqlite3_column_count(statement); ++index) {
    if (const char* name = sqlite3_column_name(statement, index)) columns_.emplace(name, index);
  }
}

std::optional<std::int64_t> Database::Row::integer(std::string_view column) const {
  const auto found = columns_.find(column);
  if (found == columns_.end() || sqlite3_column_type(statement_, found->second) != SQLITE_INTEGER)
    return std::nullopt;
  return sqlite3_column_int64(statement_, found->second);
}

std::optional<std::uint64_t> Database::Row::count(std::string_view column) const {
  const std::optional<std::int64_t> value = integer(column);
  return value >= 0 ? std::optional<std::uint64_t>(value) : std::nullopt;
}

std::optional<double> Database::Row::real(std::string_view column) const {
  const auto found = columns_.find(column);
  if (found == columns_.end()) return std::nullopt;
  const int type = sqlite3_column_type(statement_, found->second);
  if (type != SQLITE_FLOAT && type != SQLITE_INTEGER) return std::nullopt;
  const double value = sqlite3_column_double(statement_, found->second);
  return std::isfinite(value) ? std::optional(value) : std::nullopt;
}

std::optional<Dim3> Database::Row::dimensions(std::string_view x, std::string_view y,
                                              std::string_view z) const {
  return count(x) ? std::optional(Dim3{number(x), number(y), number(z)}) : std::nullopt;
}

std::int64_t Database::Row::time(std::string_view column) const {
  const std::optional<std::int64_t> value = integer(column);
  if (!value)
    database_.input_.refuse("has no whole nanoseconds in column " + std::string(column) +
                            " of table " + table_ + ", row " + std::to_string(number_));
  return *value;
}

std::optional<std::string_view> Database::Row::text(std::string_view column) const {
  const auto found = columns_.find(column);
  const unsigned char* bytes =
      found != columns_.end() ? sqlite3_column_text(statement_, found->second) : nullptr;
  if (bytes == nullptr) return std::nullopt;
  const std::string_view value(reinterpret_cast<const char*>(bytes),
                               sqlite3_column_bytes(statement_, found->second));
  if (value.size() > database_.text_allowance_)
    database_.input_.refuse("gives more text than it stores, in table " + table_ +
                            ", which no export does");
  database_.text_allowance_ -= value.size();
  return value;
}

}  // namespace gpuprof::importing
