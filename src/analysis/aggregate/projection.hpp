#pragma once

#include <gpuprof/statistics.hpp>

#include <map>
#include <string>
#include <vector>

#include "core/capture/total_records.hpp"

namespace gpuprof::analysis {

/// Totals scaled from short windows to their whole run, with their variances. Those of different
/// runs add up.
struct Projection {
  /// A ProjectedRow's name, backend and kind.
  using Key = std::tuple<std::string, std::string, ActivityKind>;

  // These accept any values.
  void add(const core::ProjectedRun& more);
  void add(const core::ProjectedRow& more);
  void add(const Projection& other);

  static core::ProjectedRow record_of(const Key& key, core::ProjectedRow row);

  /// Either the activities, the largest first, or the scopes, by path.
  std::vector<Estimated> estimates(bool of_scopes, bool demangled) const;
  Sampling sampling() const;

  core::ProjectedRun run;
  std::map<Key, core::ProjectedRow> rows;  // whose own names are not used
};

}  // namespace gpuprof::analysis
