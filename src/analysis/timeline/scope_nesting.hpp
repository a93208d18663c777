#pragma once

#include <unordered_map>
#include <vector>

#include "analysis/timeline/catalog.hpp"

namespace gpuprof::analysis {

/// Finds or creates the child of a scope path. One index serves all the windows of a timeline.
class PathIndex {
 public:
  Index child(Timeline& timeline, Index parent, Index name);

 private:
  IdMap<std::uint64_t, Index> children_;
};

/// Turns one window's scope records into spans, and says which span a thread was in at a time.
class ScopeNesting {
 public:
  ScopeNesting(Timeline& timeline, Catalog& catalog);

  /// Give it each thread's records in order. It ignores kinds that are not about scopes.
  void read(ThreadId thread, core::RecordKind kind, std::string_view body);

  /// From the first scope record to the last; empty if there is none.
  std::optional<Interval> extent() const {
    return extent_.start <= extent_.end ? std::optional(extent_) : std::nullopt;
  }

  /// Adds the spans to the timeline under one for the window, and returns that one.
  Index resolve(Interval window, PathIndex& paths);

  /// The thread's innermost span at a time. Call this after resolve.
  Index span_at(ThreadId thread, std::int64_t time);

  /// The span for a graph node that was captured in one scope and launched in another. The part of
  /// the capturing path that the launching path lacks is added below the launching span.
  Index graph_node_span(Index launching, const std::vector<Index>& captured_in, PathIndex& paths);

 private:
  /// A scope, a range or a join.
  struct Level : Timed {
    bool open = true;
    bool cut = false;
    bool carried = false;
    bool visiting = false;
    bool range = false;
    Index name = no_index;  // none for a join
    Index thread = 0;
    Index enclosing = no_index;  // on its thread
    Index span = no_index;
    core::RangeId joins{};
  };
  struct Track {
    std::vector<Index> levels;  // in order of their start
    Index innermost = no_index;
    std::size_t begun = 0;  // how many had begun at the time of the last look-up
  };

  Level make_level(ThreadId thread, core::Stamp time, Index name);
  void push(ThreadId thread, const Level& level);
  void pop(ThreadId thread, core::Stamp time, bool cut);
  void end(Level& level, core::Stamp time);
  void cut_all();
  /// `unplaced` if it cannot be placed.
  std::int64_t place(core::Stamp time);
  Index outer_of(const Level& level) const;
  void add_span(Level& level, Index outer, Interval window, PathIndex& paths);

  Timeline& timeline_;
  Catalog& catalog_;
  const core::ClockMap& clock_;
  std::vector<Level> levels_;
  IdMap<ThreadId, Track> tracks_;
  std::unordered_map<core::RangeId, Index> ranges_;
  std::vector<core::RangeEnd> range_ends_;
  std::vector<std::pair<Index, core::ScopeWork>> work_;  // with its level
  Interval extent_{time_limit, -time_limit};
  Index window_span_ = no_index;
  std::unordered_map<std::uint64_t, Index> graph_spans_;  // by parent and name
};

}  // namespace gpuprof::analysis
