#include "analysis/timeline/scope_nesting.hpp"

#include <algorithm>

#include "core/device/frameworks.hpp"

namespace gpuprof::analysis {

using namespace core;

namespace {

// Joins can chain ranges without end. Past this depth they are listed side by side.
constexpr Index max_path_depth = 1024;

constexpr std::int64_t unplaced = std::numeric_limits<std::int64_t>::min();

}  // namespace

Index PathIndex::child(Timeline& timeline, Index parent, Index name) {
  const std::uint64_t key = (std::uint64_t{parent} << 32) | name;
  if (const Index* known = children_.find(key)) return *known;
  return children_[key] = add_to(timeline.paths, {parent, name, timeline.paths[parent].depth + 1});
}

ScopeNesting::ScopeNesting(Timeline& timeline, Catalog& catalog, Attribution attribution)
    : timeline_(timeline),
      catalog_(catalog),
      clock_(catalog.clock(ClockId::host)),
      attribution_(attribution) {
  levels_.reserve(catalog.count<ScopeBegin, NamedScopeBegin, JoinBegin, RangeBegin>());
}

std::int64_t ScopeNesting::place(Stamp time) {
  const auto placed = clock_.place(time);
  if (!placed) return unplaced;
  extent_ = {std::min(extent_.start, *placed), std::max(extent_.end, *placed)};
  return *placed;
}

ScopeNesting::Level ScopeNesting::make_level(ThreadId thread, Stamp time, Index name) {
  const std::int64_t start = place(time);
  Level level;
  level.start = start != unplaced ? start : 0;
  level.end = time_limit;
  level.timing = start != unplaced ? Timing::kept : Timing::invalid;
  level.name = name;
  level.carried = catalog_.continues && catalog_.start && time < *catalog_.start;
  level.thread = catalog_.thread(thread);
  level.enclosing = tracks_[thread].innermost;
  return level;
}

const ScopeNesting::NameFacts& ScopeNesting::facts_of(Index name) {
  NameFacts& facts = name_facts_[name];
  if (facts.without_detail != no_index) return facts;
  const std::string_view text = without_detail(timeline_.names[name]);
  return facts = {timeline_.names.intern(text), is_worker_scope(text), may_wait_for_worker(text)};
}

void ScopeNesting::push(ThreadId thread, const Level& level) {
  Track& track = tracks_[thread];
  track.innermost = add_to(levels_, level);
  if (level.kept()) track.levels.push_back(track.innermost);
}

void ScopeNesting::end(Level& level, Stamp time) {
  const std::int64_t placed = place(time);
  if (placed == unplaced) level.timing = Timing::invalid;
  // Two cores' counters can differ by a few ticks.
  level.end = std::max(level.start, placed != unplaced ? placed : 0);
  level.open = false;
}

void ScopeNesting::pop(ThreadId thread, Stamp time, bool cut) {
  Track& track = tracks_[thread];
  if (track.innermost == no_index) return;
  Level& level = levels_[track.innermost];
  end(level, time);
  level.cut = cut;
  track.innermost = level.enclosing;
}

void ScopeNesting::cut_all() {
  for (auto& [thread, track] : tracks_) {
    for (; track.innermost != no_index; track.innermost = levels_[track.innermost].enclosing) {
      Level& level = levels_[track.innermost];
      level.end = std::max(level.start, extent().value_or(Interval{}).end);
    }
  }
}

void ScopeNesting::read(ThreadId thread, RecordKind kind, std::string_view body) {
  switch (kind) {
    case RecordKind::scope_begin: {
      const auto record = decode<ScopeBegin>(body);
      return push(thread, make_level(thread, record.time.value,
                                     catalog_.name(StringId{record.name.value})));
    }
    case RecordKind::named_scope_begin: {
      const auto record = decode<NamedScopeBegin>(body);
      return push(thread,
                  make_level(thread, record.time.value, timeline_.names.intern(record.name)));
    }
    case RecordKind::join_begin: {
      const auto record = decode<JoinBegin>(body);
      Level level = make_level(thread, record.time.value, no_index);
      level.joins = record.range;
      return push(thread, level);
    }
    case RecordKind::scope_end: return pop(thread, decode<ScopeEnd>(body).time.value, false);
    case RecordKind::scope_cut: return pop(thread, decode<ScopeCut>(body).time.value, true);
    case RecordKind::scope_share:
      ranges_[decode<ScopeShare>(body).range] = tracks_[thread].innermost;
      return;
    case RecordKind::scope_work:
      work_.emplace_back(tracks_[thread].innermost, decode<ScopeWork>(body));
      return;
    case RecordKind::range_begin: {
      const auto record = decode<RangeBegin>(body);
      const Index name = timeline_.names.intern(record.name);
      ranges_[record.range] = add_to(levels_, make_level(thread, record.time, name));
      levels_.back().range = true;
      return;
    }
    case RecordKind::range_end: return range_ends_.push_back(decode<RangeEnd>(body));
    case RecordKind::gap: return cut_all();
    default: return;
  }
}

Index ScopeNesting::outer_of(const Level& level) const {
  if (level.works_for != no_index) return level.works_for;
  if (level.name != no_index) return level.enclosing;
  const auto joined = ranges_.find(level.joins);
  return joined != ranges_.end() ? joined->second : level.enclosing;
}

void ScopeNesting::add_span(Level& level, Index outer, Interval window, PathIndex& paths) {
  const std::int64_t start = std::clamp(level.start, window.start, window.end);
  const Interval inside{start, std::clamp(level.end, start, window.end)};
  if (level.name == no_index) {
    level.span = outer;
    if (level.kept()) timeline_.joins.push_back({inside, level.thread, outer});
    return;
  }
  Span span;
  const bool too_deep = timeline_.paths[timeline_.spans[outer].path].depth == max_path_depth;
  span.parent = too_deep ? timeline_.spans[outer].parent : outer;
  const Index name = facts_of(level.name).without_detail;
  span.path = paths.child(timeline_, timeline_.spans[span.parent].path, name);
  if (name != level.name) span.full_name = level.name;
  span.inferred = level.works_for != no_index;
  static_cast<Interval&>(span) = inside;
  span.range = level.range;
  span.timing = level.timing;
  span.cut = level.open || level.cut || level.end > window.end;
  span.carried = level.carried;
  span.thread = level.thread;
  level.span = add_to(timeline_.spans, span);
  // A scope that had ended is carried only as the path of a range that began in it.
  if (level.carried && level.end >= start) timeline_.earlier_ns[level.span] = start - level.start;
}

Index ScopeNesting::resolve(Interval window, PathIndex& paths) {
  for (const RangeEnd& record : range_ends_) {
    const auto range = ranges_.find(record.range);
    if (range != ranges_.end() && range->second != no_index && levels_[range->second].open) {
      end(levels_[range->second], record.time);
    }
  }
  find_workers();

  Span top;
  static_cast<Interval&>(top) = window;
  window_span_ = add_to(timeline_.spans, top);

  // A join can name a range that was read later, so follow each chain outwards first.
  std::vector<Index> chain;
  for (Index first = 0; first < levels_.size(); ++first) {
    Index next = first;
    for (; next != no_index && !levels_[next].visiting; next = outer_of(levels_[next])) {
      levels_[next].visiting = true;
      chain.push_back(next);
    }
    // A level that is visited but has no span closes a cycle, which only a damaged file has.
    Index outer =
        next != no_index && levels_[next].span != no_index ? levels_[next].span : window_span_;
    for (; !chain.empty(); chain.pop_back()) {
      add_span(levels_[chain.back()], outer, window, paths);
      outer = levels_[chain.back()].span;
    }
  }
  for (const auto& [level, record] : work_)
    timeline_.work.push_back({level != no_index ? levels_[level].span : window_span_, record});
  return window_span_;
}

Index ScopeNesting::level_at(Track& track, std::int64_t time) {
  const auto start_of = [&](Index level) { return levels_[level].start; };
  const auto have_begun = [&](std::size_t count) {
    return (count == 0 || start_of(track.levels[count - 1]) <= time) &&
           (count == track.levels.size() || start_of(track.levels[count]) > time);
  };
  // Calls mostly come in order, so the answer is a few scopes on.
  const std::size_t near = std::min(track.begun + 8, track.levels.size());
  while (track.begun < near && start_of(track.levels[track.begun]) <= time) ++track.begun;
  if (!have_begun(track.begun))
    track.begun = std::ranges::upper_bound(track.levels, time, {}, start_of) - track.levels.begin();
  Index level = track.begun == 0 ? no_index : track.levels[track.begun - 1];
  while (level != no_index && levels_[level].end < time) level = levels_[level].enclosing;
  return level;
}

void ScopeNesting::assign_span(HostCall& call, std::int64_t time) {
  Track& track = track_of(call.thread);
  if (const Index own = level_at(track, time); own != no_index) {
    call.span = levels_[own].span;
    return;
  }
  const Index waiting = track.is_worker ? waiting_level_at(time) : no_index;
  const bool has_others = track.levels.size() != levels_.size();
  const Index level = waiting == no_index && has_others ? open_level_at(time) : waiting;
  if (level == no_index) return;
  call.inferred = waiting != no_index || attribution_ == Attribution::time;
  call.beside_scope = !call.inferred;
  if (call.inferred) call.span = levels_[level].span;
}

Index ScopeNesting::graph_node_span(Index launching, const std::vector<Index>& captured_in,
                                    PathIndex& paths) {
  std::size_t shared = captured_in.size();
  const auto& nodes = timeline_.paths;
  for (Index path = timeline_.spans[launching].path; path != root_path; path = nodes[path].parent) {
    const std::size_t position = nodes[path].depth - 1;
    if (position < captured_in.size() && captured_in[position] != nodes[path].name)
      shared = position;
  }
  shared = std::min<std::size_t>(shared, nodes[timeline_.spans[launching].path].depth);

  Index outer = launching;
  for (std::size_t next = shared;
       next < captured_in.size() && nodes[timeline_.spans[outer].path].depth < max_path_depth;
       ++next) {
    const auto [entry, added] =
        graph_spans_.try_emplace((std::uint64_t{outer} << 32) | captured_in[next]);
    if (added) {
      Span span = timeline_.spans[outer];
      span.cut = span.carried = span.inferred = false;
      span.full_name = no_index;
      span.graph_only = true;
      span.parent = outer;
      span.path = paths.child(timeline_, span.path, captured_in[next]);
      entry->second = add_to(timeline_.spans, span);
    }
    outer = entry->second;
  }
  return outer;
}

}  // namespace gpuprof::analysis
