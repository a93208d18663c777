#include "analysis/timeline/processes.hpp"

#include <algorithm>
#include <set>

#include "analysis/timeline/arithmetic.hpp"

namespace gpuprof::analysis {

Processes by_process(const core::Captures& windows) {
  Processes processes;
  for (const auto& window : windows) {
    std::optional<ProcessIdentity> process;
    window->for_each_block_while([&](ThreadId thread, std::string_view records) {
      if (thread == ThreadId::none) process = ProcessIdentity::in(records);
      return !process;
    });
    processes[process.value_or(ProcessIdentity{})].push_back(window);
  }
  return processes;
}

std::optional<Diagnostic> missing_ranks(const Processes& processes) {
  std::uint64_t expected = 0;
  std::set<std::uint64_t> present;
  for (const auto& [process, windows] : processes) {
    expected = std::max(expected, process.ranks.value_or(0));
    if (process.rank) present.insert(*process.rank);
  }
  std::string listed;
  std::uint64_t rank = 0;
  for (int count = 0; rank < expected && count < 8; ++rank) {
    if (!present.contains(rank))
      listed.append(count++ == 0 ? "" : ", ").append(std::to_string(rank));
  }
  if (listed.empty()) return std::nullopt;
  return Diagnostic{"ranks_missing", Severity::info, "core",
                    "The job had " + std::to_string(expected) +
                        " ranks, and these are not here: " + listed +
                        (rank < expected && present.size() + 8 < expected ? " and more." : "."),
                    "Pass every rank's file. A rank that recorded nothing writes none."};
}

std::optional<std::int64_t> wall_offset_of(const core::Capture& window) {
  std::optional<std::int64_t> offset;
  window.for_each_block_while([&](ThreadId thread, std::string_view records) {
    if (thread != ThreadId::none) return true;
    core::for_each<core::WindowBegin>(records, [&](const core::WindowBegin& begin) {
      if (begin.wall_ns == 0) return;
      offset = std::clamp<std::int64_t>(begin.wall_ns, -time_limit, 2 * time_limit) -
               std::clamp<std::int64_t>(begin.monotonic_ns, 0, time_limit);
    });
    return !offset;
  });
  return offset;
}

}  // namespace gpuprof::analysis
