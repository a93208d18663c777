// Questions that the tests of causes ask.
#pragma once

#include <gpuprof/gpuprof.hpp>

#include "support/catch.hpp"

namespace test {

inline std::int64_t time_of(const std::vector<gpuprof::CauseTime>& rows, gpuprof::Cause cause) {
  std::int64_t sum = 0;
  for (const gpuprof::CauseTime& row : rows) sum += row.kind == cause ? row.total_ns : 0;
  return sum;
}

/// As in "host 10, api_call 5, kernel* 3", where a star marks an inferred segment.
inline std::string outline(const gpuprof::CriticalPath& path) {
  std::string text;
  for (const gpuprof::Segment& one : path.segments()) {
    text.append(text.empty() ? "" : ", ")
        .append(to_string(one.kind))
        .append(one.inferred ? "* " : " ")
        .append(std::to_string(one.duration_ns));
  }
  return text;
}

/// What holds of any profile, however wrong its records.
inline void require_consistent(const gpuprof::Profile& profile) {
  const gpuprof::CriticalPath path = profile.critical_path();
  std::int64_t cursor = 0;
  bool tiles = true;
  for (const gpuprof::Segment& one : path.segments()) {
    tiles = tiles && one.start_ns == cursor && one.duration_ns > 0;
    cursor += one.duration_ns;
  }
  REQUIRE(tiles);
  REQUIRE(cursor == profile.duration_ns());
  REQUIRE(path.window_ns == cursor);
  REQUIRE(profile.what_if({}).predicted_ns == cursor);

  const gpuprof::Gaps gaps = profile.gaps();
  std::int64_t idle = 0;
  std::int64_t outside = 0;
  for (const gpuprof::IdleGap& gap : gaps.gaps()) (gap.outside ? outside : idle) += gap.duration_ns;
  std::int64_t explained = 0;
  for (const gpuprof::CauseTime& row : gaps.idle_by_cause) explained += row.total_ns;
  REQUIRE(explained == idle);
  for (const gpuprof::Load& load : gaps.devices) {
    idle -= load.idle_ns;
    outside -= load.outside_ns;
  }
  REQUIRE((idle == 0 && outside == 0));
}

}  // namespace test
