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

/// Reads one member of each row.
template <class Row, class Member>
auto member(Rows<Row> rows, Member Row::*field) {
  return [rows = std::move(rows), field](std::size_t row) { return Cell((*rows)[row].*field); };
}

/// Reads one statistic of each row's durations.
template <class Row, class Member>
auto statistic(Rows<Row> rows, Member Durations::*field) {
  return [rows = std::move(rows), field](std::size_t row) {
    const std::optional<Durations>& time = (*rows)[row].time;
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
