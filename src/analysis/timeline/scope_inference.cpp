// Which scope a thread works for while it is in none of its own. No record says, so this goes by
// the names of threads and scopes, and by time.
#include <algorithm>

#include "analysis/timeline/scope_nesting.hpp"
#include "core/device/frameworks.hpp"

namespace gpuprof::analysis {

void ScopeNesting::find_workers() {
  const auto is_outermost = [](const Level& level) {
    return level.enclosing == no_index && level.name != no_index && !level.range && level.kept();
  };
  bool any = false;
  for (Index index = first_thread_; index < timeline_.threads.size(); ++index) {
    Track& track = track_of(index);
    track.is_main = timeline_.threads[index].id == catalog_.process;
    const auto is_of_worker = [&](Index level) {
      return is_outermost(levels_[level]) && facts_of(levels_[level].name).is_of_worker;
    };
    // Older releases of PyTorch do not name the thread. The main thread runs the CPU's part itself.
    track.is_worker = core::is_worker_thread(timeline_.names[timeline_.threads[index].name]) ||
                      (!track.is_main && std::ranges::any_of(track.levels, is_of_worker));
    any = any || track.is_worker;
  }
  if (!any) return;

  for (Level& level : levels_) {
    level.may_wait = (level.name != no_index && facts_of(level.name).may_wait) ||
                     (level.enclosing != no_index && levels_[level.enclosing].may_wait);
    if (level.may_wait) track_of(level.thread).may_wait = true;
  }
  std::vector<ThreadId> others;
  for (const auto& [thread, track] : tracks_) {
    if (track.is_worker) continue;
    if (track.launches || track.may_wait || track.is_main) possible_waiters_.push_back(thread);
    if (!track.levels.empty()) others.push_back(thread);
  }
  if (possible_waiters_.empty() && others.size() == 1) possible_waiters_ = others;
  // Among so many, a guess would be worth little, and each would be slow.
  constexpr std::size_t most_waiters = 64;
  if (possible_waiters_.size() > most_waiters) possible_waiters_.clear();

  for (Level& level : levels_) {
    if (is_outermost(level) && track_of(level.thread).is_worker)
      level.works_for = waiting_level_at(level.start);
  }
}

Index ScopeNesting::waiting_level_at(std::int64_t time) {
  // A likelier thread wins even if it is in no scope, so that the work never goes to a bystander
  // such as a data loader.
  std::tuple<bool, bool, bool, std::int64_t> best{false, false, false, -time_limit};
  Index waiting = no_index;
  for (const ThreadId thread : possible_waiters_) {
    Track& track = tracks_[thread];
    const Index level = level_at(track, time);
    const bool in_scope = level != no_index;
    const std::tuple likelihood(in_scope && levels_[level].may_wait, track.launches, track.is_main,
                                in_scope ? levels_[level].start : -time_limit);
    if (likelihood > best) std::tie(best, waiting) = std::pair(likelihood, level);
  }
  return waiting;
}

Index ScopeNesting::open_level_at(std::int64_t time) {
  if (open_levels_.empty()) {
    std::vector<Index> by_start;
    for (Index level = 0; level < levels_.size(); ++level) {
      if (levels_[level].kept()) by_start.push_back(level);
    }
    std::ranges::stable_sort(by_start, {}, [&](Index level) { return levels_[level].start; });
    open_levels_.push_back({-time_limit, no_index});
    std::vector<Index> open;
    const auto close_until = [&](std::int64_t until) {
      while (!open.empty() && levels_[open.back()].end < until) {
        const std::int64_t end = std::max(levels_[open.back()].end, open_levels_.back().time);
        open.pop_back();
        open_levels_.push_back({end, open.empty() ? no_index : open.back()});
      }
    };
    for (const Index level : by_start) {
      close_until(levels_[level].start);
      open.push_back(level);
      open_levels_.push_back({levels_[level].start, level});
    }
    close_until(time_limit);
  }
  const auto next = std::ranges::upper_bound(open_levels_, time, {}, &OpenLevel::time);
  return next != open_levels_.begin() ? (next - 1)->level : no_index;
}

}  // namespace gpuprof::analysis
