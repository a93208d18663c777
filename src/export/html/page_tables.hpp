// The page's summary and scope tables, over all processes. They are exact at any size.
// page/model.js describes the data. Users' text goes through printable, so it cannot break a line.
#pragma once

#include <array>

#include "base/escape.hpp"
#include "export/model/model.hpp"
#include "report/render/json.hpp"

namespace gpuprof::exporting {

inline std::int64_t position_or_minus_one(Index index) {
  return index != no_index ? std::int64_t{index} : -1;
}

/// Writes the members for the verdict, the advice, the roofline and the top-down trees.
void write_findings(JsonWriter& json, const Process& process);

/// The page calls a table row a group, since it sums up a group of events.
class PageTables {
 public:
  explicit PageTables(const ExportModel& model);

  /// Maps a process's own indexes to groups, or to no_index where there is no group.
  struct Groups {
    std::vector<Index> of_path;
    std::vector<Index> of_config;
    std::map<std::pair<Index, Index>, Index> of_call;  // by name and backend

    Index of(const analysis::HostCall& call) const;
  };
  const Groups& groups_of(std::size_t process) const { return groups_[process]; }

  /// Writes an array with a row for each group.
  void write(JsonWriter& json) const;

 private:
  static constexpr std::size_t bins = 24;
  struct Spread {
    std::int64_t min = 0;
    std::int64_t max = -1;
    std::array<std::uint64_t, bins> counts{};
  };

  Groups find_groups(const Timeline& timeline, bool demangle) const;
  void count_durations(const ExportModel& model);
  /// Adds the group's histogram, and closes its object.
  void end_row(JsonWriter& json, std::size_t group) const;

  std::vector<ActivityStats> activities_;
  std::vector<ApiStats> calls_;
  std::vector<ScopeStats> scopes_;
  std::vector<Index> parents_;  // the group of each scope's parent
  std::map<std::tuple<std::string, ActivityKind, std::string>, Index> activity_groups_;
  std::map<std::pair<std::string, std::string>, Index> call_groups_;
  std::map<std::pair<Index, std::string>, Index> scope_groups_;  // by parent and name
  std::vector<Groups> groups_;
  std::vector<Spread> spreads_;
};

}  // namespace gpuprof::exporting
