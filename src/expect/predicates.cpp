#include <algorithm>
#include <set>

#include "analysis/aggregate/sample_stats.hpp"
#include "analysis/aggregate/stats.hpp"
#include "analysis/timeline/arithmetic.hpp"
#include "base/escape.hpp"
#include "base/pattern.hpp"
#include "expect/rule.hpp"
#include "report/render/table.hpp"
#include "report/views/notes.hpp"

namespace gpuprof::expect {
namespace {

using namespace report;
using Rows = std::vector<const Launches*>;

constexpr std::size_t shown_rows = 12;
constexpr std::uint64_t no_limit = at_least(0).most;

template <class Test>
Rows rows_where(const Facts& facts, Test test) {
  Rows rows;
  for (const Launches& row : facts.operations) {
    if (test(row)) rows.push_back(&row);
  }
  return rows;
}

Rows kernels_named(const Facts& facts, const std::string& pattern) {
  return rows_where(facts, [&](const Launches& row) {
    return row.kind == ActivityKind::kernel && matches_name(pattern, row.name);
  });
}

std::uint64_t calls_in(const Rows& rows) {
  std::uint64_t calls = 0;
  for (const Launches* row : rows) calls = analysis::saturating_add(calls, row->calls);
  return calls;
}

std::uint64_t calls_in(const std::vector<HostEvents>& rows) {
  std::uint64_t calls = 0;
  for (const HostEvents& row : rows) calls += row.calls;
  return calls;
}

std::string size_text(const std::optional<Dim3>& size) {
  if (!size) return {};
  return '(' + std::to_string(size->x) + " " + std::to_string(size->y) + " " +
         std::to_string(size->z) + ")";
}

std::string listed(const Grid& grid, std::string_view sides, std::size_t rows) {
  if (rows == 0) return ".\n";
  return ":\n" + aligned(grid, sides, 2) +
         (rows > shown_rows ? "  and " + std::to_string(rows - shown_rows) + " more rows\n" : "");
}

/// Ends a sentence, with a table of the rows if there are any.
std::string listed(const Rows& rows) {
  Grid grid{{"Calls", "Time", "Size", "Grid", "Block", "Stream", "Scope", "Name"}};
  for (std::size_t index = 0; index < std::min(rows.size(), shown_rows); ++index) {
    const Launches& row = *rows[index];
    grid.push_back({std::to_string(row.calls), time_text(row.total_ns),
                    row.kind != ActivityKind::kernel ? bytes_text(row.bytes) : "",
                    size_text(row.grid), size_text(row.block),
                    row.stream ? std::to_string(std::get<2>(*row.stream)) : "",
                    analysis::joined(row.scope), row.name});
  }
  return listed(grid, "rrrrrrll", rows.size());
}

std::string listed(const std::vector<HostEvents>& rows) {
  Grid grid{{"Calls", "Scope", "Name"}};
  for (std::size_t index = 0; index < std::min(rows.size(), shown_rows); ++index)
    grid.push_back(
        {std::to_string(rows[index].calls), analysis::joined(rows[index].scope), rows[index].name});
  return listed(grid, "rll", rows.size());
}

std::string wanted(Count count, std::string_view one, std::string_view many = {}) {
  if (count.least == count.most) return counted(count.least, one, many);
  if (count.most == no_limit) return "at least " + counted(count.least, one, many);
  return (count.least == 0 ? "at most " : std::to_string(count.least) + " to ") +
         counted(count.most, one, many);
}

std::string named(const std::string& pattern) {
  return pattern == "*" ? "" : " named " + json_string(pattern);
}

std::string first_of(std::initializer_list<std::string> gaps) {
  const auto* found =
      std::ranges::find_if(gaps, [](const std::string& gap) { return !gap.empty(); });
  return found != gaps.end() ? printable(*found) : "";
}

/// If the profile is incomplete, the true count may be higher than `seen`.
Outcome judge(Count count, std::uint64_t seen, const Facts& facts, const std::string& own_gap,
              const std::string& evidence) {
  const std::string gap = first_of({facts.gaps.operations, own_gap});
  const std::uint64_t least = facts.gaps.attribution.empty() ? seen : 0;
  const std::uint64_t most = gap.empty() ? seen : no_limit;
  if (least >= count.least && most <= count.most) return {Truth::holds, evidence};
  if (least > count.most || most < count.least) return {Truth::fails, evidence};
  return undecided(evidence, gap);
}

bool moves_to_host(const Launches& row) {
  return row.kind == ActivityKind::copy_dtoh || row.kind == ActivityKind::copy_atoh ||
         row.kind == ActivityKind::map ||
         (row.kind == ActivityKind::migrate && row.name.ends_with("DtoH]"));
}

bool moves_to_device(const Launches& row) {
  return row.kind == ActivityKind::copy_htod || row.kind == ActivityKind::copy_htoa ||
         row.kind == ActivityKind::unmap ||
         (row.kind == ActivityKind::migrate && row.name.ends_with("HtoD]"));
}

bool moves_somewhere(const Launches& row) {
  return row.kind == ActivityKind::copy_unknown ||
         (row.kind == ActivityKind::migrate && !row.name.starts_with("[Unified"));
}

Predicate copies_to(const std::string& place, Count count, bool (*moves_there)(const Launches&)) {
  const std::string description = count.most == 0
                                      ? "copies nothing to " + place
                                      : "makes " + wanted(count, "copy", "copies") + " to " + place;
  return make_predicate(description, [=](const Facts& facts) {
    const Rows rows = rows_where(facts, moves_there);
    const Rows unsure = rows_where(facts, moves_somewhere);
    return judge(
        count, calls_in(rows), facts,
        first_of({facts.gaps.transfers,
                  unsure.empty() ? "" : "The direction of " + unsure[0]->name + " is not known."}),
        "It made " + counted(calls_in(rows), "copy", "copies") + " to " + place + listed(rows));
  });
}

Predicate has_size(const std::string& what, std::optional<Dim3> Launches::*field, Dim3 size,
                   std::string pattern) {
  const std::string description =
      "has the " + what + " " + size_text(size) + " in every kernel" + named(pattern);
  return make_predicate(description, [=, pattern = std::move(pattern)](const Facts& facts) {
    const Rows rows = kernels_named(facts, pattern);
    Rows others = rows;
    std::erase_if(others,
                  [&](const Launches* row) { return (row->*field).value_or(size) == size; });
    const bool all_known =
        std::ranges::all_of(rows, [&](const Launches* row) { return (row->*field).has_value(); });
    const std::string gap =
        first_of({facts.gaps.operations, facts.gaps.details,
                  all_known ? "" : "A launch left its work-group size to the driver."});

    const std::string evidence =
        !others.empty() ? counted(calls_in(others), "launch", "launches") + " had another " + what +
                              listed(others)
        : rows.empty()
            ? "It launched no kernel" + named(pattern) + listed(kernels_named(facts, "*"))
            : "It launched " + counted(calls_in(rows), "kernel") + listed(rows);
    if (!others.empty() && facts.gaps.attribution.empty()) return Outcome{Truth::fails, evidence};
    return gap.empty() ? Outcome{rows.empty() ? Truth::fails : Truth::holds, evidence}
                       : undecided(evidence, gap);
  });
}

}  // namespace

Predicate launches(Count kernels, std::string kernel) {
  const std::string description = "launches " + wanted(kernels, "kernel") + named(kernel);
  return make_predicate(description, [kernels, pattern = std::move(kernel)](const Facts& facts) {
    const Rows rows = kernels_named(facts, pattern);
    const Rows all = kernels_named(facts, "*");
    return judge(kernels, calls_in(rows), facts, {},
                 "It launched " + counted(calls_in(rows), "kernel") + named(pattern) +
                     (rows.empty() && !all.empty() ? ", but these" + listed(all) : listed(rows)));
  });
}

Predicate copies_to_host(Count copies) {
  return copies_to("the host", copies, moves_to_host);
}

Predicate copies_to_device(Count copies) {
  return copies_to("the device", copies, moves_to_device);
}

Predicate copies_bytes(Count bytes) {
  return make_predicate("copies " + wanted(bytes, "byte"), [bytes](const Facts& facts) {
    const Rows rows = rows_where(facts, [](const Launches& row) {
      return is_copy(row.kind) || moves_to_host(row) || moves_to_device(row) ||
             moves_somewhere(row);
    });
    std::uint64_t seen = 0;
    std::string gap = facts.gaps.transfers;
    for (const Launches* row : rows) {
      seen = analysis::saturating_add(seen, row->bytes.value_or(0));
      if (!row->bytes) gap = "The size of a copy is not known.";
    }
    return judge(bytes, seen, facts, gap, "It copied " + counted(seen, "byte") + listed(rows));
  });
}

Predicate synchronises(Count times) {
  return make_predicate(
      times.most == 0 ? "never synchronises" : "synchronises " + wanted(times, "time"),
      [times](const Facts& facts) {
        const std::uint64_t seen = calls_in(facts.synchronisations);
        return judge(times, seen, facts, facts.gaps.calls,
                     "It synchronised " + counted(seen, "time") + listed(facts.synchronisations));
      });
}

Predicate uses_streams(Count streams) {
  return make_predicate("uses " + wanted(streams, "stream"), [streams](const Facts& facts) {
    std::set<decltype(Launches::stream)> seen;
    // Unified memory migrations run on no stream. Keep only the first row of each stream.
    const Rows rows = rows_where(facts, [&](const Launches& row) {
      return row.stream && !row.name.starts_with("[Unified") && seen.insert(row.stream).second;
    });
    return judge(streams, seen.size(), facts, facts.gaps.details,
                 "It used " + counted(seen.size(), "stream") + (rows.empty() ? "" : ", first for") +
                     listed(rows));
  });
}

Predicate allocates(Count times) {
  return make_predicate(
      "allocates device memory " + wanted(times, "time"), [times](const Facts& facts) {
        const std::uint64_t seen = calls_in(facts.allocations);
        return judge(times, seen, facts, facts.gaps.allocations,
                     "It allocated " + counted(seen, "time") + listed(facts.allocations));
      });
}

Predicate has_grid(Size blocks, std::string kernel) {
  return has_size("grid", &Launches::grid, blocks, std::move(kernel));
}

Predicate has_block(Size threads, std::string kernel) {
  return has_size("block", &Launches::block, threads, std::move(kernel));
}

Predicate takes_under(std::chrono::duration<double, std::nano> limit) {
  return make_predicate("takes under " + time_text(limit.count()), [limit](const Facts& facts) {
    Rows rows = rows_where(facts, [](const Launches&) { return true; });
    std::ranges::stable_sort(rows, std::greater{}, [](const Launches* row) {
      return row->total_ns.value_or(analysis::time_limit);
    });
    const std::string gap = first_of({facts.gaps.operations, facts.gaps.details,
                                      facts.all_timed ? "" : "Some of its work has no times."});
    if (!gap.empty())
      return undecided("It had " + counted(calls_in(rows), "operation") + listed(rows), gap);
    if (rows.empty())
      return Outcome{Truth::fails, "It gave the device no work, so there is nothing to time.\n"};
    const double median = analysis::median_of(facts.busy_ns);
    return Outcome{median < limit.count() ? Truth::holds : Truth::fails,
                   "It took " + time_text(median) +
                       (facts.busy_ns.size() > 1
                            ? ", as the median of " + counted(facts.busy_ns.size(), "call")
                            : "") +
                       listed(rows)};
  });
}

Predicate is_complete() {
  return make_predicate("is complete", [](const Facts& facts) {
    if (facts.timeline.complete()) return Outcome{Truth::holds, "Nothing is missing.\n"};
    Outcome outcome{Truth::fails};
    for (const std::string& line : notes_on({}, facts.timeline))
      outcome.evidence += printable(line) + "\n";
    return outcome;
  });
}

}  // namespace gpuprof::expect
