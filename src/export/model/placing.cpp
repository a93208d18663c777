// Lines up the processes' windows on the common timeline.
#include <algorithm>
#include <span>

#include "analysis/timeline/arithmetic.hpp"
#include "export/model/model.hpp"

namespace gpuprof::exporting {
namespace {

using analysis::saturating_add;

/// Gives the processes of one host the same wall-clock offset, so that their shared CLOCK_MONOTONIC
/// aligns them exactly. A difference above the reading error means a clock step or a reboot.
void share_wall_offsets(std::vector<Process>& processes) {
  constexpr std::int64_t reading_error_ns = 1'000'000;
  std::map<std::string, std::int64_t> latest;
  for (Process& process : processes) {
    if (process.identity.host.empty()) continue;
    for (Placement& window : process.windows) {
      if (!window.wall_offset_ns || !window.has_monotonic_time()) continue;
      const std::int64_t own = *window.wall_offset_ns;
      std::int64_t& shared = latest.try_emplace(process.identity.host, own).first->second;
      if (own < shared - reading_error_ns || own > shared + reading_error_ns) shared = own;
      window.wall_offset_ns = shared;
    }
  }
}

}  // namespace

std::int64_t place_side_by_side(std::vector<Process>& processes,
                                const std::optional<collectives::JobAnalysis>& job) {
  share_wall_offsets(processes);
  if (processes.size() == 1) return processes[0].timeline.duration_ns;
  const auto has_own_clock = [](const Process& process) {
    return std::ranges::all_of(process.windows, &Placement::has_monotonic_time);
  };
  if (job && job->has_matches && std::ranges::all_of(processes, has_own_clock)) {
    const std::int64_t first = processes[0].windows[0].wall_offset_ns.value_or(0);
    for (std::size_t rank = 0; rank < processes.size(); ++rank) {
      for (Placement& window : processes[rank].windows)
        window.wall_offset_ns = saturating_add(first, job->ranks[rank].clock_offset_ns);
    }
  }

  std::int64_t earliest = 2 * analysis::time_limit;
  for (const Process& process : processes) {
    for (const Placement& window : process.windows)
      earliest = std::min(earliest, window.wall_ns().value_or(earliest));
  }
  std::vector<std::pair<Interval, Placement*>> real;
  for (Process& process : processes) {
    std::int64_t free_from = earliest;
    for (Placement& window : process.windows) {
      const std::int64_t start = std::max(free_from, window.wall_ns().value_or(free_from));
      free_from = saturating_add(start, window.length());
      real.push_back({{start, free_from}, &window});
    }
  }
  std::ranges::stable_sort(real, {}, [](const auto& entry) { return entry.first.start; });

  std::int64_t covered = 0;  // on the common timeline
  std::int64_t reach = earliest;
  for (const auto& [ran, window] : real) {
    const std::int64_t start = covered - (std::max(reach, ran.start) - ran.start);
    window->moved_by = start - window->start;
    window->start += window->moved_by;
    window->end += window->moved_by;
    covered = std::min(std::max(covered, window->end), analysis::time_limit);
    reach = std::max(reach, ran.end);
  }
  return covered;
}

void move_events(Process& process) {
  Timeline& timeline = process.timeline;
  auto sample = timeline.samples.begin();
  auto memory = timeline.memory_events.begin();
  for (std::size_t index = 0; index < process.windows.size(); ++index) {
    const Placement& window = process.windows[index];
    const auto move = [&](Interval& event) {
      event.start += window.moved_by;
      event.end += window.moved_by;
    };
    const auto move_all = [&](auto& events, Index analysis::WindowStarts::*first) {
      const Index begin = timeline.windows[index].*first;
      std::ranges::for_each(std::span(events).subspan(begin, timeline.after(index).*first - begin),
                            move);
    };
    move_all(timeline.spans, &analysis::WindowStarts::span);
    move_all(timeline.joins, &analysis::WindowStarts::join);
    move_all(timeline.calls, &analysis::WindowStarts::call);
    move_all(timeline.operations, &analysis::WindowStarts::operation);
    move_all(timeline.packets, &analysis::WindowStarts::packet);
    for (Index packet = timeline.windows[index].packet; packet < timeline.after(index).packet;
         ++packet)
      timeline.packets[packet].doorbell += window.moved_by;
    const bool is_last = index + 1 == process.windows.size();
    for (; sample != timeline.samples.end() &&
           (is_last || sample->start < window.end - window.moved_by);
         ++sample)
      move(*sample);
    for (; memory != timeline.memory_events.end() && memory->window == timeline.windows[index].span;
         ++memory)
      memory->time += window.moved_by;
  }
}

}  // namespace gpuprof::exporting
