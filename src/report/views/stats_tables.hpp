// The JSON arrays of totals, which the summary and the scope tree share.
#pragma once

#include <array>
#include <memory>

#include "report/render/table.hpp"

namespace gpuprof::report {

/// Rows that a table's columns keep alive.
template <class Row>
using Rows = std::shared_ptr<const std::vector<Row>>;

template <class Row>
Rows<Row> share(std::vector<Row> rows) {
  return std::make_shared<const std::vector<Row>>(std::move(rows));
}

/// Reads a cell from each row. `read` is a pointer to a member, or a function of the row.
template <class Row, class Read>
auto member(Rows<Row> rows, Read read) {
  return [rows = std::move(rows), read = std::move(read)](std::size_t row) {
    return Cell(std::invoke(read, (*rows)[row]));
  };
}

/// A column for text alone.
template <class Row, class Read>
Column shown(const Rows<Row>& rows, std::string title, int width, Read read,
             Quantity quantity = Quantity::plain) {
  return {std::move(title), width, "", "", quantity, member(rows, read)};
}

/// The name of a row's `kind`.
inline constexpr auto kind_name = [](const auto& row) { return to_string(row.kind); };

/// Reads one statistic of each row's durations.
template <class Row, class Member>
auto statistic(Rows<Row> rows, Member Durations::*field,
               std::optional<Durations> Row::*durations = &Row::time) {
  return [rows = std::move(rows), field, durations](std::size_t row) {
    const std::optional<Durations>& time = (*rows)[row].*durations;
    return time ? Cell((*time).*field) : Cell();
  };
}

inline constexpr std::array memory_keys{std::pair("allocations", &MemoryStats::allocations),
                                        std::pair("allocated_bytes", &MemoryStats::allocated_bytes),
                                        std::pair("peak_bytes", &MemoryStats::peak_bytes)};

Table activities_json(std::string key, const Rows<ActivityStats>& rows);
Table api_calls_json(const Rows<ApiStats>& rows);
Table scopes_json(const Rows<ScopeStats>& rows);

}  // namespace gpuprof::report
