// Someone else's SQLite file, opened so that nothing in it can run.
#pragma once

#include <gpuprof/kinds.hpp>

#include <map>
#include <memory>
#include <set>
#include <vector>

#include "import/parsing/input.hpp"

struct sqlite3;
struct sqlite3_stmt;

namespace gpuprof::importing {

/// A number of up to 8 bytes in a BLOB. Empty if the BLOB ends before it does.
std::optional<std::uint64_t> little_endian(std::string_view blob, std::uint64_t offset,
                                           std::size_t size);

/// All calls throw Error.
class Database {
 public:
  /// Columns go by name, since they differ between versions. One that is absent reads as NULL.
  class Row {
   public:
    std::optional<std::int64_t> integer(std::string_view column) const;
    /// Also empty for a negative value.
    std::optional<std::uint64_t> count(std::string_view column) const;
    /// A count or an id, which is 0 if it is missing.
    std::uint64_t number(std::string_view column) const { return count(column).value_or(0); }
    std::optional<double> real(std::string_view column) const;
    std::optional<Dim3> dimensions(std::string_view x, std::string_view y,
                                   std::string_view z) const;
    /// Fails if the value is missing.
    std::int64_t time(std::string_view column) const;
    std::optional<std::string_view> text(std::string_view column) const;

   private:
    friend class Database;
    Row(const Database& database, std::string table, sqlite3_stmt* statement);

    const Database& database_;
    std::string table_;
    sqlite3_stmt* statement_;
    std::map<std::string, int, std::less<>> columns_;
    std::uint64_t number_ = 0;
  };

  /// Gzipped or piped content is first copied to a temporary file.
  explicit Database(Input& input);

  bool has(const std::string& table) const { return tables_.contains(table); }
  /// The tables with this name, alone or followed by a UUID.
  std::vector<std::string> tables_like(std::string_view stem) const;

  /// A member of the JSON object in a cell. Empty if it is absent, or if the text is not JSON.
  std::optional<std::string> json_member(std::string_view json, const std::string& key) const;

  /// A table that is absent has no rows.
  void for_each_row(const std::string& table, const std::function<void(const Row&)>& visit) const;

 private:
  void run(const std::string& table, const std::function<void(const Row&)>& visit) const;
  void open(const std::string& path, std::uint64_t size, std::uint64_t stated_size);

  Input& input_;
  std::shared_ptr<sqlite3> connection_;
  std::set<std::string> tables_;
  /// Computed columns and defaults can give far more text than the file holds.
  mutable std::uint64_t text_allowance_ = 0;
};

}  // namespace gpuprof::importing
