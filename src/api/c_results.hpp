// What a gpuprof_result holds, and how lists of values become its tables.
#pragma once

#include <gpuprof/expect.hpp>

#include "api/c_calls.hpp"
#include "report/views/stats_tables.hpp"

struct gpuprof_result {
  /// Tables and texts are made when they are asked for.
  std::vector<std::pair<std::string, std::function<gpuprof_table*()>>> tables;
  std::vector<std::pair<std::string_view, std::function<std::string()>>> texts;

  std::optional<gpuprof::expect::Subject> subject;
  std::shared_ptr<const gpuprof::BenchmarkResults> benchmarks;

  /// Under its JSON key. Its columns must keep their rows alive.
  void add(gpuprof::report::Table table);
  void add_values(std::vector<std::pair<std::string, gpuprof::report::Cell>> values);
};

namespace gpuprof::api {

/// A table with a row for each element of a vector.
template <class Row>
class ListTable : public report::Table {
 public:
  ListTable(std::string name, std::vector<Row> list)
      : Table{std::move(name), list.size(), {}}, list_(report::share(std::move(list))) {}

  /// `read` is a pointer to a member, or a function of the row.
  template <class Read>
  ListTable& column(std::string key, Read read) {
    columns.push_back(report::json_column(std::move(key), report::member(list_, std::move(read))));
    return *this;
  }

  /// A field of a member that is optional.
  template <class Part, class Whole, class Read>
  ListTable& column(std::string key, std::optional<Part> Whole::*part, Read read) {
    return column(std::move(key), [part, read](const Row& row) {
      return row.*part ? report::Cell(std::invoke(read, *(row.*part))) : report::Cell();
    });
  }

 private:
  report::Rows<Row> list_;
};

report::Table diagnostics_table(std::vector<Diagnostic> diagnostics);
report::Table devices_table(std::string name, std::vector<Device> devices);

/// Throws Error for any other result.
const BenchmarkResults& benchmarks_in(const gpuprof_result* result);

/// Null if `fill(result)` throws.
template <class Fill>
gpuprof_result* result_from(Fill fill) noexcept {
  return guarded<gpuprof_result*>(nullptr, [&] {
    auto result = std::make_unique<gpuprof_result>();
    fill(*result);
    return result.release();
  });
}

}  // namespace gpuprof::api
