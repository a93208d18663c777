// A process as the rows of the page's timeline, on which nothing overlaps.
#pragma once

#include "export/html/page_tables.hpp"

namespace gpuprof::exporting {

struct PageEvent : Interval {
  Index label = 0;
  Index scope = no_index;  // a group
  /// Positions in the timeline's calls and operations, for the arrows. A queued span has both.
  Index call = no_index;
  Index operation = no_index;
  bool counts = false;  // as Slice::is_event
  bool is_call = false;
  bool is_queued = false;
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
  /// `facts` is a JSON object.
  Index find(const char* type, const std::string& tint, const std::string& name, Index group,
             const std::string& facts = "{}");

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
                                      bool demangle, PageLabels& labels);

}  // namespace gpuprof::exporting
