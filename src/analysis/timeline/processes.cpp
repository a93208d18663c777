#include "analysis/timeline/processes.hpp"

#include <algorithm>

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
