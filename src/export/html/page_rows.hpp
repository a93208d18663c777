// A process as the rows of the page's timeline, on which nothing overlaps.
#pragma once

#include "export/html/page_job.hpp"
#include "export/html/page_tables.hpp"
#include "export/html/scope_projection.hpp"

namespace gpuprof::exporting {

struct PageEvent : Interval {
  Index label = 0;
  Index scope = no_index;  // a group
  /// Positions in the timeline's calls, operations and spans, for the links between events.
  Index call = no_index;
  Index operation = no_index;
  Index span = no_index;
  LaunchedWork work = {};  // of a scope
  bool counts = false;     // as Slice::is_event
  bool is_call = false;
  /// It stands for another event: a queued span or a wait for its operation, and a projected scope
  /// for the scope on the host.
  bool is_derived = false;
  bool on_path = false;
  bool cut = false;
  Timing timing = Timing::kept;
};

struct PageTrack {
  std::string heading;  // shared by the tracks that are grouped together
  std::string name;
  const char* kind;
  std::vector<std::vector<PageEvent>> rows;
};

/// A label holds what many events have in common: their name, colour, table row and arguments.
class PageLabels {
 public:
  /// `facts` is a JSON object. `prefix` is shown before the name, but is not searched.
  Index find(const char* type, const std::string& tint, const std::string& name, Index group,
             const std::string& facts = "{}", const std::string& prefix = "");

  /// The text's position among the page's names.
  Index name(const std::string& text) { return names_.intern(printable(text)); }

  /// Returns the label's number in the page. Only labels that were passed to this are written.
  Index use(Index label);

  /// Writes the members "names" and "labels".
  void write(JsonWriter& json) const;

 private:
  analysis::Names names_;
  analysis::Names labels_;
  std::vector<Index> numbers_;  // for each label
  std::vector<Index> used_;
};

std::vector<PageTrack> page_tracks_of(const Process& process, const PageTables::Groups& groups,
                                      const std::vector<CollectiveWait>& waits, bool demangle,
                                      PageLabels& labels);

}  // namespace gpuprof::exporting
