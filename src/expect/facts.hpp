// What a predicate may ask about a profile or a scope, and what of that is missing.
#pragma once

#include <gpuprof/expect.hpp>

#include <functional>

#include "analysis/timeline/timeline.hpp"

namespace gpuprof::expect {

/// Operations that differ in nothing but their times.
struct Launches {
  std::string name;
  ActivityKind kind = ActivityKind::other;
  ScopePath scope;
  std::optional<Dim3> grid;
  std::optional<Dim3> block;
  std::optional<std::tuple<analysis::Index, std::uint64_t, std::uint64_t>>
      stream;  // after device and context
  std::uint64_t calls = 0;
  std::optional<std::int64_t> total_ns = 0;
  std::optional<std::uint64_t> bytes = 0;
};

/// Calls of one function, or allocations, in one scope.
struct HostEvents {
  std::string name;
  ScopePath scope;
  std::uint64_t calls = 0;
};

/// Each is empty, or says why that sort of fact may be incomplete.
struct Gaps {
  std::string operations;
  std::string transfers;
  std::string details;  // streams, sizes and times
  std::string calls;
  std::string allocations;
  std::string attribution;  // the scope may also have been given another's work
};

struct Facts {
  const analysis::Timeline& timeline;
  Gaps gaps;
  std::vector<Launches> operations;
  std::vector<HostEvents> synchronisations;
  std::vector<HostEvents> allocations;
  std::vector<double> busy_ns;  // of each pass that had work
  bool all_timed = true;
  std::size_t passes = 0;
  /// The same for one of the passes alone.
  std::function<Facts(std::size_t pass)> of_pass;
};

/// Of the scope with this path, or without one of the whole timeline.
Facts facts_about(const analysis::Timeline& timeline, const std::optional<ScopePath>& path);

}  // namespace gpuprof::expect
