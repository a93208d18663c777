// The facts about a profile or a scope that predicates test, and which of them are incomplete.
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
  /// The device, the context and the stream.
  std::optional<std::tuple<analysis::Index, std::uint64_t, std::uint64_t>> stream;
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

/// Each member is empty, or says why that kind of fact may be incomplete.
struct Gaps {
  std::string operations;
  std::string transfers;
  std::string details;  // streams, sizes and times
  std::string calls;
  std::string allocations;
  std::string attribution;  // the scope may have been credited with another scope's work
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
  /// Returns the facts about a single call of the scope.
  std::function<Facts(std::size_t pass)> of_pass;
};

/// The facts about the scope with this path, or about the whole timeline if there is no path.
Facts facts_about(const analysis::Timeline& timeline, const std::optional<ScopePath>& path);

}  // namespace gpuprof::expect
