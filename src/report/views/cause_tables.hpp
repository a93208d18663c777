// What the views of the critical path, the gaps and the advice share.
#pragma once

#include <algorithm>
#include <numeric>

#include "report/views/stats_tables.hpp"

namespace gpuprof::report {

/// The same table twice: its first `top` rows for text, and all of them for JSON.
void add_with_top(Document& document, Table table, std::size_t top);

Table cause_table(std::string key, std::string title, const Rows<CauseTime>& rows,
                  std::int64_t whole, const char* counted);

/// What the profile lacks for these views.
std::vector<Diagnostic> what_causes_lack(const analysis::Timeline& timeline);

/// The positions of the `top` longest intervals, longest first; with 0, of all in their own order.
template <class Intervals>
std::vector<std::size_t> longest(const Intervals& intervals, std::size_t top) {
  std::vector<std::size_t> order(intervals.size());
  std::iota(order.begin(), order.end(), 0);
  if (top == 0) return order;
  const auto end = order.begin() + static_cast<std::ptrdiff_t>(std::min(top, order.size()));
  std::ranges::partial_sort(order, end, {}, [&](std::size_t index) {
    return std::pair(-intervals[index].length(), index);
  });
  return {order.begin(), end};
}

}  // namespace gpuprof::report
