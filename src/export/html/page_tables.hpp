// The page's tables of totals, for each process and over all of them. They are exact at any size.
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

/// Empty for an operation that has no times, unless it was replayed for its counters.
std::optional<std::int64_t> traced_or_replayed_length(const Timeline& timeline,
                                                      const analysis::DeviceOperation& operation);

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

  /// Writes the members "groups" and "totals".
  void write(JsonWriter& json) const;
  /// Writes the member "totals". It is null for the only process, and if there are too many rows.
  void write_process(JsonWriter& json, std::size_t process) const;

 private:
  struct Rows {
    Rows() = default;
    Rows(const analysis::Totals& totals, const analysis::DeclaredFacts& facts, bool demangle);
    std::size_t size() const { return activities.size() + calls.size() + scopes.size(); }

    std::vector<ActivityStats> activities;
    std::vector<ApiStats> calls;
    std::vector<ScopeStats> scopes;
    std::vector<FlatScope> operators;
  };

  static constexpr std::size_t bins = 24;
  struct Spread {
    std::int64_t min = 0;
    std::int64_t max = -1;
    std::array<std::uint64_t, bins> counts{};
  };

  Groups find_groups(const Timeline& timeline) const;
  /// The durations of each group's events in the processes from `first` to before `stop`.
  std::vector<Spread> count_durations(std::size_t first, std::size_t stop) const;
  void write_totals(JsonWriter& json, const Rows& rows, const std::vector<Spread>& spreads) const;

  const ExportModel& model_;
  Rows all_;
  bool has_room_for_each_process_ = false;
  std::vector<Index> parents_;  // the group of each scope's parent
  std::map<std::tuple<std::string, ActivityKind, std::string>, Index> activity_groups_;
  std::map<std::pair<std::string, std::string>, Index> call_groups_;
  std::map<std::pair<Index, std::string>, Index> scope_groups_;  // by parent and name
  Index no_scope_group_ = no_index;
  std::vector<Groups> groups_;
};

}  // namespace gpuprof::exporting
