#pragma once

#include <gpuprof/report.hpp>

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
  ScopeNesting(Timeline& timeline, Catalog& catalog, Attribution attribution);

  /// Give it each thread's records in order. It ignores kinds that are not about scopes.
  void read(ThreadId thread, core::RecordKind kind, std::string_view body);

  /// From the first scope record to the last; empty if there is none.
  std::optional<Interval> extent() const {
    return extent_.start <= extent_.end ? std::optional(extent_) : std::nullopt;
  }

  /// Adds the spans to the timeline under one for the window, and returns that one.
  Index resolve(Interval window, PathIndex& paths);

  /// Notes that a thread, given by its index, launched device work. Call this before resolve.
  void note_launch(Index thread) { track_of(thread).launches = true; }

  /// Gives a call the span that its thread was in at a time, or worked for. Call this after
  /// resolve.
  void assign_span(HostCall& call, std::int64_t time);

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
    bool may_wait = false;  // for a worker thread, going by its name or that of a scope around it
    Index name = no_index;  // none for a join
    Index thread = 0;
    Index enclosing = no_index;  // on its thread
    Index works_for = no_index;  // a level on another thread
    Index span = no_index;
    core::RangeId joins{};
  };
  struct Track {
    std::vector<Index> levels;  // in order of their start
    Index innermost = no_index;
    std::size_t begun = 0;  // how many had begun at the time of the last look-up
    bool launches = false;
    bool may_wait = false;  // one of its levels may
    bool is_main = false;
    bool is_worker = false;
  };

  struct NameFacts {
    Index without_detail = no_index;
    bool is_of_worker = false;
    bool may_wait = false;
  };

  /// From `time` on, `level` is the latest to have begun of those that are open on any thread.
  struct OpenLevel {
    std::int64_t time;
    Index level;
  };

  Track& track_of(Index thread) {
    return tracks_[static_cast<ThreadId>(timeline_.threads[thread].id)];
  }
  const NameFacts& facts_of(Index name);
  Index level_at(Track& track, std::int64_t time);

  // These are in scope_inference.cpp.
  void find_workers();
  /// The level of the thread that waits for a worker at this time, or no_index.
  Index waiting_level_at(std::int64_t time);
  Index open_level_at(std::int64_t time);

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
  Attribution attribution_;
  Index first_thread_ = static_cast<Index>(timeline_.threads.size());  // of this window
  std::vector<Level> levels_;
  IdMap<Index, NameFacts> name_facts_;
  std::vector<ThreadId> possible_waiters_;
  std::vector<OpenLevel> open_levels_;
  IdMap<ThreadId, Track> tracks_;
  std::unordered_map<core::RangeId, Index> ranges_;
  std::vector<core::RangeEnd> range_ends_;
  std::vector<std::pair<Index, core::ScopeWork>> work_;  // with its level
  Interval extent_{time_limit, -time_limit};
  Index window_span_ = no_index;
  std::unordered_map<std::uint64_t, Index> graph_spans_;  // by parent and name
};

}  // namespace gpuprof::analysis
