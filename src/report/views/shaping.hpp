// Sorting and limiting a view's rows, as ReportOptions asks.
#pragma once

#include <algorithm>

#include "report/render/table.hpp"

namespace gpuprof::report {

/// The rows that a list shows as text, or 0 for all. Unlike an analysis, a list is whole by
/// default.
inline std::size_t list_limit(const ReportOptions& options) {
  return options.top_is_explicit || options.top != ReportOptions{}.top ? options.top : 0;
}

inline Table limited(Table table, const ReportOptions& options) {
  if (const std::size_t limit = list_limit(options))
    table.is_in_text = [limit](std::size_t row) { return row < limit; };
  return table;
}

template <class Row>
struct SortKey {
  std::string_view key;
  std::function<std::optional<double>(const Row&)> figure;  // the largest comes first
};

/// The key "name" sorts alphabetically. Any other that `keys` lacks keeps the order.
template <class Row, class NameOf>
void sort_rows(std::vector<Row>& rows, std::string_view key,
               std::initializer_list<SortKey<Row>> keys, NameOf name_of) {
  if (key == "name") std::ranges::stable_sort(rows, {}, name_of);
  if (const auto found = std::ranges::find(keys, key, &SortKey<Row>::key); found != keys.end())
    std::ranges::stable_sort(rows, std::greater(), std::cref(found->figure));
}

/// One statistic of some durations, as a sort key's figure.
inline std::optional<double> figure_of(const std::optional<Durations>& time,
                                       std::int64_t Durations::*field) {
  return time ? std::optional(static_cast<double>((*time).*field)) : std::nullopt;
}

/// Removes the rows of scopes that lie deeper than the options allow.
template <class Row, class PathOf>
void limit_depth(std::vector<Row>& rows, const ReportOptions& options, PathOf path_of) {
  if (options.depth != 0)
    std::erase_if(rows,
                  [&](const Row& row) { return std::invoke(path_of, row).size() > options.depth; });
}

}  // namespace gpuprof::report
